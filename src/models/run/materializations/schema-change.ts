import type { Database } from "../../../database/database.js";
import type { RelationName } from "../../../database/relation.js";
import { UsageError } from "../../../errors.js";
import { id, raw, type Sql, sql } from "../../../sql/sql.js";
import { quotedList } from "../../../text.js";
import type { Adapter } from "../../adapters/adapter.js";
import type { Column } from "../../builtins/index.js";
import type { Context } from "./materialization.js";

const MODES = ["ignore", "fail", "append_new_columns", "sync_all_columns"];

type Differences = Record<"added" | "removed" | "retyped" | "widened", Column[]>;

/** Changes an incremental model's table as `on_schema_change` says, and returns the columns to write. */
export async function alignColumns(
  { node, session }: Context,
  database: Database,
  table: RelationName,
  staged: RelationName,
  mode: string = String(node.config.on_schema_change ?? "ignore"),
): Promise<string[]> {
  const { adapter } = session;
  if (!MODES.includes(mode))
    throw new UsageError(`on_schema_change is one of ${quotedList(MODES)}, not "${mode}".`);
  const old = await session.columnsOf(table);
  const fresh = await session.columnsOf(staged);
  const { added, removed, retyped, widened } = compare(old, fresh, adapter);
  if (mode === "fail") refuseAny({ new: added, missing: removed, "of another type": retyped });

  const changes = widened.map(retype);
  if (mode !== "ignore")
    changes.push(...added.map(({ name, dataType }) => sql`add column ${id(name)} ${raw(dataType)}`));
  if (mode === "sync_all_columns")
    changes.push(...removed.map(({ name }) => sql`drop column ${id(name)}`), ...retyped.map(retype));
  for (const change of changes)
    await database.engine.query(sql`alter table ${database.nameOf(table)} ${change}`);
  return (mode === "ignore" ? old : fresh).map(({ name }) => name);
}

function compare(old: Column[], fresh: Column[], adapter: Adapter): Differences {
  const unmatched = new Map(old.map((column) => [adapter.nameKey(column.name, true), column]));
  const found: Differences = { added: [], removed: [], retyped: [], widened: [] };
  for (const column of fresh) {
    const key = adapter.nameKey(column.name, true);
    const before = unmatched.get(key);
    unmatched.delete(key);
    if (!before) found.added.push(column);
    else if (lengthOf(column) && lengthOf(before)) {
      // Text of another length is no change of type: the column grows if it must, and never shrinks.
      if (lengthOf(column) > lengthOf(before)) found.widened.push(column);
    } else if (column.dataType !== before.dataType) found.retyped.push(column);
  }
  return { ...found, removed: [...unmatched.values()] };
}

/** The most characters that a column of text takes; 0 for any other. */
function lengthOf({ dtype, charSize }: Column): number {
  return /^(text|character varying)$/.test(dtype) ? (charSize ?? Number.POSITIVE_INFINITY) : 0;
}

function retype({ name, dataType }: Column): Sql {
  return sql`alter column ${id(name)} type ${raw(dataType)} using cast(${id(name)} as ${raw(dataType)})`;
}

function refuseAny(differences: Record<string, Column[]>): void {
  const found = Object.entries(differences)
    .filter(([, columns]) => columns.length > 0)
    .map(([what, columns]) => `${what}: ${quotedList(columns.map(({ name }) => name))}`);
  if (found.length === 0) return;
  throw new UsageError(
    `The model's columns are not its table's (${found.join("; ")}). Run with --full-refresh, or change on_schema_change.`,
  );
}
