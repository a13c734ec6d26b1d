import { readFile, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { glob } from "tinyglobby";
import { authoredText } from "../authored-file.js";
import { codeOf, ifMissing, UsageError } from "../errors.js";
import { PACKS_DIR } from "../package.js";
import { significant } from "../sql/script.js";

export interface SqlFile {
  /** As the user would name it. */
  path: string;
  text: string;
}

export interface Recipe extends SqlFile {
  name: string;
  /** The whole path, unless the recipe ships with crivo and is found by its name. */
  file: string | undefined;
  /** The first sentence of the header comment. */
  description: string;
  needs: string[];
}

const NEEDS = /^needs\s*:/i;
const COMMENT_MARKS = /^\s*(-{2,}|\/?\*+(?!\/))?|\*\/\s*$/g;

/** The files of the recipes that ship with crivo, by name. A dot marks an engine's companion file. */
export async function packRecipes(): Promise<Map<string, string>> {
  const files = await glob("*/recipes/*.sql", { cwd: PACKS_DIR, ignore: "**/*.*.sql" });
  return new Map(files.sort().map((file) => [basename(file, ".sql"), join(PACKS_DIR, file)]));
}

/** A path is a file. A bare name is one of crivo's recipes, unless the recipe that needs it has one beside it. */
export async function readRecipe(nameOrPath: string, neededBy?: Recipe): Promise<Recipe> {
  const isPath = /\.sql$|[/\\]/i.test(nameOrPath);
  const local = isPath ? nameOrPath : `${nameOrPath}.sql`;
  const beside = neededBy && !isAbsolute(local) ? join(dirname(neededBy.path), local) : local;
  const packs = await packRecipes();
  const isLocal = isPath || (neededBy && (await stat(beside).catch(ifMissing)));
  const path = isLocal ? beside : (packs.get(nameOrPath) ?? beside);
  const text = (await readSql(path))?.text;
  if (text === undefined) {
    const wanted = neededBy ? `${neededBy.path} needs "${nameOrPath}", but there` : "There";
    throw new UsageError(
      isPath
        ? `${wanted} is no file ${path}. Check the path.`
        : `${wanted} is no recipe "${nameOrPath}". Give the path of a .sql file, or a name that "crivo recipe --list" shows.`,
    );
  }
  const name = basename(path).replace(/\.sql$/i, "");
  return {
    name,
    path,
    text,
    file: resolve(path) === packs.get(name) ? undefined : resolve(path),
    ...readHeader(text),
  };
}

/** The recipes with all that they need, each once and after its prerequisites. */
export async function withPrerequisites(recipes: readonly Recipe[]): Promise<Recipe[]> {
  const ordered: Recipe[] = [];
  const visit = async (recipe: Recipe, chain: readonly Recipe[]): Promise<void> => {
    const isSame = (other: Recipe): boolean => resolve(other.path) === resolve(recipe.path);
    if (ordered.some(isSame)) return;
    if (chain.some(isSame)) {
      const cycle = [...chain.slice(chain.findIndex(isSame)), recipe].map(({ name }) => name);
      throw new UsageError(`Recipes need each other: ${cycle.join(" > ")}. Remove one of their "needs".`);
    }
    for (const need of recipe.needs) await visit(await readRecipe(need, recipe), [...chain, recipe]);
    ordered.push(recipe);
  };
  for (const recipe of recipes) await visit(recipe, []);
  return ordered;
}

/** All that runs for a recipe on an engine: its file, then the engine's companion, such as `NAME.postgres.sql`. */
export async function filesOf(recipe: Recipe, dialect: string): Promise<SqlFile[]> {
  const companion = await readSql(join(dirname(recipe.path), `${recipe.name}.${dialect}.sql`));
  return companion ? [recipe, companion] : [recipe];
}

async function readSql(path: string): Promise<SqlFile | undefined> {
  const bytes = await readFile(path).catch((error) => {
    if (codeOf(error) !== "EISDIR") return ifMissing(error);
    throw new UsageError(`${path} is a folder. Name the .sql files in it, as in ${join(path, "*.sql")}.`);
  });
  return bytes && { path, text: authoredText(bytes, path) };
}

/** What the comments that open a file say. */
function readHeader(text: string): Pick<Recipe, "description" | "needs"> {
  const comments = text.slice(0, significant(text).next().value?.start);
  const lines = comments.split("\n").map((line) => line.replace(COMMENT_MARKS, "").trim());
  const prose = lines.filter((line) => line !== "" && !NEEDS.test(line));
  const needs = lines.filter((line) => NEEDS.test(line)).map((line) => line.replace(NEEDS, ""));
  return {
    description: prose.join(" ").replace(/\. .*/, "."),
    needs: needs.join(" ").match(/[^\s,]+/g) ?? [],
  };
}
