import { isDeepStrictEqual } from "node:util";
import { type RecipeRun, rowsOf } from "../database/catalog.js";
import { HISTORY } from "../database/database-state.js";
import type { Destination } from "../destination/destination.js";
import { inDestination } from "../destination/open.js";
import { noDestination, UsageError } from "../errors.js";
import { secondsSince } from "../numbers.js";
import type { RunOptions } from "../options.js";
import { hidingValues, wasLoadedSensitive } from "../runtime/sensitive-errors.js";
import { displayName, type TableName } from "../sql/column-type.js";
import { id } from "../sql/sql.js";
import { Builder } from "./builder.js";
import { type Recipe, readRecipe, withPrerequisites } from "./files.js";
import { HandEdits } from "./hand-edits.js";
import { functionsOf, inputsOf, stillHolds } from "./inputs.js";
import { compile, type Program } from "./program.js";
import { sourceOf, staleRuns } from "./status.js";

export interface RecipeOptions extends RunOptions {
  /** A folder, a `.duckdb` file or a `postgres://` URL. */
  on: string;
  /** Also runs each recipe that ran here before, and whose SQL or inputs have changed since. */
  stale?: boolean;
  /** Runs recipes that are unchanged, and replaces tables that crivo did not create. Never a loaded table. */
  force?: boolean;
}

export interface RecipeOutcome {
  status: "built" | "unchanged";
  /** The rows of each table that the recipe makes. A view has no count. */
  tables: Record<string, number | null>;
  seconds: number;
}

export interface RecipeResult {
  status: "published" | "unchanged";
  /** In the order in which they ran, prerequisites included. */
  recipes: Record<string, RecipeOutcome>;
  /** The recipes that are stale after this run. */
  staleRecipes: string[];
  seconds: number;
}

/** Runs recipes, given by name or path, after their prerequisites. All their tables are published in one commit. */
export async function recipe(
  recipes: string | readonly string[],
  options: RecipeOptions,
): Promise<RecipeResult> {
  const start = performance.now();
  const names = [recipes].flat();
  if (!options?.on) throw noDestination("where to run", "--on");
  if (names.length === 0 && !options.stale) throw new UsageError("Name a recipe, or pass --stale.");
  const named = await withPrerequisites(await Promise.all(names.map((name) => readRecipe(name))));
  const outcome = await inDestination(
    options.on,
    { access: "write", force: options.force },
    options,
    async (destination) => {
      const handEdits = new HandEdits(destination);
      const stale = await Promise.all(
        (options.stale ? await staleRuns(destination, handEdits) : []).map(sourceOf),
      );
      const hide = hidingValues(() => holdsSensitive(destination));
      const outcomes = await runAll(
        await withPrerequisites([...stale, ...named]),
        destination,
        handEdits,
        options,
      ).catch(hide);
      const isChanged = Object.values(outcomes).some(({ status }) => status === "built");
      const staleRecipes = (await staleRuns(destination)).map(({ name }) => name);
      options.signal?.throwIfAborted();
      if (isChanged) await destination.commit([]).catch(hide);
      return { status: isChanged ? "published" : "unchanged", recipes: outcomes, staleRecipes } as const;
    },
  );
  return { ...outcome, seconds: secondsSince(start) };
}

async function runAll(
  recipes: readonly Recipe[],
  destination: Destination,
  handEdits: HandEdits,
  { force, onProgress }: RecipeOptions,
): Promise<Record<string, RecipeOutcome>> {
  const programs: Program[] = [];
  for (const each of recipes) {
    const namesake = programs.find((program) => program.recipe.name === each.name);
    if (namesake)
      throw new UsageError(
        `${namesake.recipe.path} and ${each.path} are both the recipe ${each.name}. Rename one.`,
      );
    programs.push(await compile(each, destination));
  }
  const engine = await destination.engine();
  const relations = await destination.database.relations({});
  const functions = await functionsOf(destination.database);
  const builder = new Builder(destination, engine);
  for (const program of programs) await builder.admit(program);

  const outcomes: Record<string, RecipeOutcome> = {};
  for (const [done, program] of programs.entries()) {
    const start = performance.now();
    const { name, file } = program.recipe;
    const outputs = program.outputs.flatMap((step) =>
      step.isTemporary ? [] : builder.nameInCatalog(step.table),
    );
    const { revisions, isOpen } = inputsOf(program, destination, relations, functions);
    const run: RecipeRun = {
      name,
      ...(file && { file }),
      fingerprint: program.fingerprint,
      inputs: revisions,
      checksums: await handEdits.checksums(Object.keys(revisions), (table) => builder.stagedName(table)),
      outputs: outputs.map(displayName),
    };
    const isUnchanged =
      !force &&
      !isOpen &&
      stillHolds(run, destination.tables) &&
      outputs.every((table) => isDeepStrictEqual({ checksums: {}, ...builder.stored(table)?.recipe }, run)) &&
      (await keepTheirRows(outputs, destination));
    if (!isUnchanged) {
      const task = { kind: "progress", task: `building ${name}`, total: programs.length } as const;
      onProgress?.({ ...task, done });
      await builder.build(program, run);
      onProgress?.({ ...task, done: task.total });
    }
    const tables = outputs.map((table) => {
      const stored = builder.stored(table);
      return [displayName(table), stored?.isView ? null : rowsOf(stored)];
    });
    outcomes[name] = {
      status: isUnchanged ? "unchanged" : "built",
      tables: Object.fromEntries(tables),
      seconds: secondsSince(start),
    };
  }
  return outcomes;
}

/** Whether errors must hide values. SQL can copy a sensitive column anywhere, so any one counts, as does doubt. */
async function holdsSensitive(destination: Destination): Promise<boolean> {
  try {
    await destination.rollback();
    if ((await destination.history({ limit: 1 })).length === 0) return false;
    return await wasLoadedSensitive(await destination.engine(), id(HISTORY.schema, HISTORY.name));
  } catch {
    return true;
  }
}

async function keepTheirRows(tables: readonly TableName[], destination: Destination): Promise<boolean> {
  for (const table of tables) if ((await destination.alteredParts(table)).length > 0) return false;
  return true;
}
