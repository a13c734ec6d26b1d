import type { Command } from "commander";
import type { RecipeOptions } from "../recipes/run.js";
import { painterFor } from "../report/terminal.js";
import { type CommonFlags, destinationFlag, print, withProgress, withWorkspaceFlags } from "./common.js";

type Flags = RecipeOptions & CommonFlags & { list?: boolean };

export function addRecipe(program: Command): void {
  const command = program
    .command("recipe")
    .description("run SQL recipes, prerequisites first; with no name, list them")
    .argument("[recipe...]", "names of crivo's recipes, or .sql files")
    .addOption(destinationFlag("on"))
    .option("--list", "list the recipes and, for a destination, which are current or stale")
    .option("--stale", "run again each recipe whose SQL or inputs have changed")
    .option("--force", "run even if unchanged, and replace a table that crivo did not create");
  withWorkspaceFlags(command).action(async (names: string[], flags: Flags) => {
    const { recipeList, recipeSummary } = await import("../report/recipes.js");
    const paint = painterFor(process.stdout);
    if (flags.list || (names.length === 0 && !flags.stale)) {
      const { listRecipes } = await import("../recipes/status.js");
      const recipes = await withProgress(flags, listRecipes);
      print(recipes, flags, () => recipeList(recipes, paint));
    } else {
      const { recipe } = await import("../recipes/run.js");
      const result = await withProgress(flags, (options) => recipe(names, options));
      print(result, flags, () => recipeSummary(result, paint));
    }
  });
}
