import type { RecipeRun } from "../database/catalog.js";
import type { Destination } from "../destination/destination.js";
import { recipeRuns, withDependents } from "../destination/lineage.js";
import { inDestination } from "../destination/open.js";
import { messageOf, UsageError } from "../errors.js";
import type { RunOptions } from "../options.js";
import { packRecipes, type Recipe, readRecipe } from "./files.js";
import { HandEdits } from "./hand-edits.js";
import { stillHolds } from "./inputs.js";
import { compile } from "./program.js";

export interface ListRecipesOptions extends RunOptions {
  /** A destination, for the state of each recipe there. */
  on?: string;
}

export interface ListedRecipe {
  name: string;
  description: string;
  needs: string[];
  path: string;
  /** Only for a destination. */
  state?: "current" | "stale" | "not built";
}

/** The recipes that ship with crivo and, for a destination, the user's that have run on it. */
export async function listRecipes(options: ListRecipesOptions = {}): Promise<ListedRecipe[]> {
  const { on } = options;
  const shipped = await Promise.all([...(await packRecipes()).keys()].map((name) => readRecipe(name)));
  if (!on) return shipped.map(listed);
  return inDestination(on, { access: "read" }, options, async (destination) => {
    const stale = await staleRuns(destination, new HandEdits(destination));
    const recipes = new Map<string, ListedRecipe>();
    for (const each of shipped) recipes.set(each.name, { ...listed(each), state: "not built" });
    for (const run of recipeRuns(destination.tables)) {
      const source = await sourceOf(run).then(listed, () => unreadable(run));
      recipes.set(run.name, { ...source, state: stale.includes(run) ? "stale" : "current" });
    }
    return [...recipes.values()];
  });
}

/** The recipes whose tables no longer follow from their SQL and inputs, in the order in which to run them. */
export async function staleRuns(destination: Destination, handEdits?: HandEdits): Promise<RecipeRun[]> {
  const { tables } = destination;
  const edited = new Set<RecipeRun>();
  for (const run of recipeRuns(tables)) {
    // A missing recipe file, as on another machine, does not make its tables stale.
    const source = await sourceOf(run).catch(() => undefined);
    const program = source && (await compile(source, destination).catch(() => undefined));
    if (source && program?.fingerprint !== run.fingerprint) edited.add(run);
    else if (stillHolds(run, tables) && (await handEdits?.affect(run))) edited.add(run);
  }
  return withDependents(tables, (run) => edited.has(run) || !stillHolds(run, tables));
}

export function sourceOf({ name, file, outputs }: RecipeRun): Promise<Recipe> {
  return readRecipe(file ?? name).catch((error) => {
    throw new UsageError(
      `Cannot run ${name} again. ${messageOf(error)}\nRun the recipe from where it is now, or drop ${outputs.join(", ")}.`,
    );
  });
}

function listed({ name, description, needs, path }: Recipe): ListedRecipe {
  return { name, description, needs, path };
}

function unreadable({ name, file = "" }: RecipeRun): ListedRecipe {
  return { name, description: "Its file cannot be read.", needs: [], path: file };
}
