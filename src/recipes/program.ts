import { createHash } from "node:crypto";
import { STATE_SCHEMA } from "../database/catalog.js";
import type { Database } from "../database/database.js";
import type { Destination } from "../destination/destination.js";
import { withPrevious } from "../destination/previous.js";
import { UsageError } from "../errors.js";
import { displayName, type TableName } from "../sql/column-type.js";
import { splitScript } from "../sql/script.js";
import { filesOf, type Recipe } from "./files.js";
import { type Creation, type Step, stepOf } from "./steps.js";

/** A recipe as it runs on one engine, known to write only tables that it creates. */
export interface Program {
  recipe: Recipe;
  /** Changes with the statements, and not with their comments or spacing. */
  fingerprint: string;
  steps: Step[];
  /** The steps that create what is still there at the end. */
  outputs: (Step & Creation)[];
}

/** Whether the table lies among the quarantines or crivo's own state. */
export function isReserved({ schema = "" }: TableName): boolean {
  return [STATE_SCHEMA, "quarantine"].includes(schema.toLowerCase());
}

/** A key that ignores letter case, as DuckDB and some file systems do. */
export function keyOf({ schema, name }: TableName, { defaultSchema }: Database): string {
  return JSON.stringify([schema ?? defaultSchema, name]).toLowerCase();
}

export async function compile(recipe: Recipe, { database, tables }: Destination): Promise<Program> {
  const statements = (await filesOf(recipe, database.traits.dialect)).flatMap(({ text, path }) =>
    splitScript(text, path),
  );
  const written = statements.flatMap(({ at, tokens }) => {
    const resolved = withPrevious(tokens, tables, at);
    const step = stepOf({ at, tokens: resolved });
    if (
      step?.kind === "create" &&
      step.relation === "view" &&
      resolved.some((token) => !tokens.includes(token))
    )
      throw new UsageError(
        `${at}: a view cannot read previous.TABLE, which the next load drops. Make it a table.`,
      );
    return step ?? [];
  });
  const creations = written.filter((step) => step.kind === "create");
  const key = (table: TableName): string => keyOf(table, database);
  const live = new Map<string, Step & Creation>();
  const dropped = new Set<string>();
  const steps: Step[] = [];
  /** A name with a schema never refers to a temporary table. */
  const own = (table: TableName): Creation | undefined => {
    const creation = live.get(key(table));
    return creation?.isTemporary && table.schema !== undefined ? undefined : creation;
  };

  for (const step of written) {
    for (const table of step.changes) {
      const relation = own(table)?.relation;
      if (!relation || (relation === "view" && step.kind !== "comment")) throw foreign(step, table);
    }
    if (step.kind === "drop") {
      for (const table of step.tables) {
        if (!creations.some((creation) => key(creation.table) === key(table))) throw foreign(step, table);
        dropped.add(key(table));
      }
      // Tables from the last run are replaced only at the commit, so only this run's own are dropped here.
      const tables = step.tables.filter((table) => own(table));
      for (const table of tables) live.delete(key(table));
      if (tables.length > 0) steps.push({ ...step, tables });
      continue;
    }
    if (step.kind === "create") {
      if (step.isConditional && !step.isTemporary && !dropped.has(key(step.table))) {
        throw new UsageError(
          `${step.at}: "if not exists" would keep the last run's ${displayName(step.table)}, but a recipe rebuilds its tables. Drop the table first, or leave these words out.`,
        );
      }
      const earlier = live.get(key(step.table));
      if (earlier && (earlier.isTemporary !== step.isTemporary || earlier.relation !== step.relation))
        throw new UsageError(
          `${step.at}: ${earlier.at} already creates ${displayName(step.table)}. Rename one.`,
        );
      if (!earlier) live.set(key(step.table), step);
      // Creating it a second time, as with `or replace`, changes the first one.
      steps.push(earlier ? { at: step.at, tokens: step.tokens, kind: "other", changes: [step.table] } : step);
    } else if (database.traits.supportsIndexes || !["index", "analyze", "comment"].includes(step.kind))
      steps.push(step);
  }

  const outputs = [...live.values()];
  if (outputs.every((output) => output.isTemporary)) {
    throw new UsageError(
      `${recipe.path} creates no table. Write it as "create table NAME as select ...", or use "crivo sql" for a query.`,
    );
  }
  const words = statements.map(({ tokens }) => tokens.map(({ text }) => text));
  const fingerprint = createHash("sha256").update(JSON.stringify(words)).digest("hex").slice(0, 16);
  return { recipe, fingerprint, steps, outputs };
}

function foreign({ at }: Step, table: TableName): UsageError {
  return new UsageError(
    `${at}: this would change ${displayName(table)}, and a recipe changes only tables that it has created. Write the result to a table of its own.`,
  );
}
