import type { RecipeResult } from "../recipes/run.js";
import type { ListedRecipe } from "../recipes/status.js";
import { plural } from "../text.js";
import { aligned, type Paint, printable, type Style } from "./terminal.js";

const STATE_STYLES: Record<string, Style> = { current: "green", stale: "yellow" };

/** A line for each recipe of a run, and under it one for each table. */
export function recipeSummary(
  { status, recipes, staleRecipes, seconds }: RecipeResult,
  paint: Paint,
): string {
  const blocks = Object.entries(recipes).flatMap(([name, recipe]) => {
    const outcome = recipe.status === "built" ? `built in ${recipe.seconds.toFixed(1)} s` : "unchanged";
    const tables = Object.entries(recipe.tables).map(([table, rows]) => [
      printable(table),
      rows === null ? "view" : plural(rows, "row"),
    ]);
    return [
      `${paint("bold", printable(name))}: ${outcome}`,
      ...aligned(tables, (column) => column === 1).map((cells) => paint("dim", `  ${cells.join("  ")}`)),
    ];
  });
  const unchanged =
    blocks.length > 0 ? "Unchanged: the SQL and its inputs are as they were." : "No recipe is stale.";
  const closing = status === "published" ? `Published in ${seconds.toFixed(1)} s.` : unchanged;
  return [blocks.join("\n"), ...staleNotice(staleRecipes, paint), paint("green", closing)]
    .join("\n\n")
    .trim();
}

export function staleNotice(recipes: readonly string[] | undefined, paint: Paint): string[] {
  if (!recipes?.length) return [];
  return [
    paint(
      "yellow",
      `Stale recipes: ${printable(recipes.join(", "))}. Rebuild them with crivo recipe --stale.`,
    ),
  ];
}

export function recipeList(recipes: readonly ListedRecipe[], paint: Paint): string {
  const rows = aligned(recipes.map(({ name, state = "" }) => [printable(name), state]));
  const lines = rows.map(([name = "", state = ""], index) => {
    const states = state ? [paint(STATE_STYLES[state.trimEnd()] ?? "dim", state)] : [];
    return [paint("bold", name), ...states, printable(recipes[index]?.description ?? "")]
      .join("  ")
      .trimEnd();
  });
  return lines.join("\n");
}
