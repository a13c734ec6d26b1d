import type { RecipeRun, StoredTable } from "../database/catalog.js";
import { displayName } from "../sql/column-type.js";

/** The last run of each recipe that has a table here, each after those whose tables it read. */
export function recipeRuns(tables: readonly StoredTable[]): RecipeRun[] {
  const newest = new Map<string, RecipeRun>();
  for (const { recipe } of tables.toSorted((a, b) => (a.revision < b.revision ? -1 : 1)))
    if (recipe) newest.set(recipe.file ?? recipe.name, recipe);
  const ordered: RecipeRun[] = [];
  const seen = new Set<RecipeRun>();
  const visit = (run: RecipeRun): void => {
    if (seen.has(run)) return;
    seen.add(run);
    for (const other of newest.values()) if (readsFrom(run, other)) visit(other);
    ordered.push(run);
  };
  for (const run of newest.values()) visit(run);
  return ordered;
}

/** The recipes that `isTouched` picks, and all that build on them, in the order in which to run them. */
export function withDependents(
  tables: readonly StoredTable[],
  isTouched: (run: RecipeRun) => boolean,
): RecipeRun[] {
  const touched: RecipeRun[] = [];
  for (const run of recipeRuns(tables))
    if (isTouched(run) || touched.some((other) => readsFrom(run, other))) touched.push(run);
  return touched;
}

/** The recipes that a run made stale by changing what they read. */
export function madeStaleBy(run: string, tables: readonly StoredTable[]): string[] {
  const changed = tables.filter((table) => table.revision === run).map(displayName);
  return withDependents(tables, ({ inputs }) => changed.some((name) => Object.hasOwn(inputs, name))).map(
    ({ name }) => name,
  );
}

function readsFrom(reader: RecipeRun, maker: RecipeRun): boolean {
  return maker.outputs.some((name) => Object.hasOwn(reader.inputs, name));
}
