import type { RecipeRun, StoredTable } from "../database/catalog.js";
import type { Database } from "../database/database.js";
import type { Destination } from "../destination/destination.js";
import { displayName, type TableName } from "../sql/column-type.js";
import { type Token, wordOf } from "../sql/script.js";
import { isReserved, keyOf, type Program } from "./program.js";

/** What makes a result depend on more than tables: files, other databases, the clock, chance. */
const OUTSIDE_SOURCES =
  / (from|join) ' | (read_\w+|\w+_scan|glob|query(_table)?|dblink|now|today|age|(clock|statement|transaction|get_current)_time\w*|random|\w*uuid\w*) \( | (current_(date|\w*time|\w*timestamp)|localtime(stamp)?) /;

/** DuckDB accepts a file name, quoted or not, wherever it accepts a table. A URL in a list is only a value. */
const FILE_AS_TABLE =
  /^(from|join|,) (?!'https?:).*\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx)(\.gz|\.zst)?['"]?$/i;

/** PostgreSQL reads these as dates. */
const CLOCK_WORD = /^'(now|today|yesterday|tomorrow)'$/i;

export interface Inputs {
  /** The revision of each of crivo's tables that the recipe reads. */
  revisions: Record<string, string>;
  /** Whether it also reads something whose changes crivo cannot see. */
  isOpen: boolean;
}

/** The user's functions that may read any table, by their names in lower case. */
export async function functionsOf({ engine, traits: { readingFunctions } }: Database): Promise<Set<unknown>> {
  return new Set(readingFunctions ? (await engine.query(readingFunctions)).rows.flat() : []);
}

/** Counts every name that might be a table as an input: an extra one costs a rebuild, a missed one a wrong result. */
export function inputsOf(
  { steps }: Program,
  destination: Destination,
  relations: readonly TableName[],
  functions: ReadonlySet<unknown>,
): Inputs {
  const { database, tables } = destination;
  const own = new Set(steps.flatMap((step) => (step.kind === "create" ? keyOf(step.table, database) : [])));
  const names = steps.flatMap(({ tokens }) => namesIn(tokens));
  const isRead = (table: TableName): boolean => {
    const [name, schema] = [table.name.toLowerCase(), (table.schema ?? database.defaultSchema).toLowerCase()];
    const isMeant = (parts: string[]): boolean =>
      parts.at(-1) === name && (parts.length === 1 ? !isReserved(table) : parts.at(-2) === schema);
    return !own.has(keyOf(table, database)) && names.some(isMeant);
  };
  const read = new Set(tables.filter(isRead));
  // A view shows the present rows of the tables under it.
  for (const { recipe, isView } of read) {
    if (!isView) continue;
    for (const table of tables) if (recipe?.inputs[displayName(table)]) read.add(table);
  }
  const known = new Set(tables.map((table) => keyOf(table, database)));
  return {
    revisions: Object.fromEntries([...read].map((table) => [displayName(table), table.revision])),
    isOpen:
      relations.some((relation) => isRead(relation) && !known.has(keyOf(relation, database))) ||
      names.some((parts) => functions.has(parts.at(-1))) ||
      steps.some(({ tokens }) => readsOutside(tokens)),
  };
}

/** The dotted parts of each name, in lower case. An alias is no name of a table. */
function namesIn(tokens: readonly Token[]): string[][] {
  return tokens
    .filter((_, index) => tokens[index - 1]?.text.toLowerCase() !== "as")
    .flatMap(({ parts }) => (parts ? [parts.map((part) => part.toLowerCase())] : []));
}

function readsOutside(tokens: readonly Token[]): boolean {
  return (
    OUTSIDE_SOURCES.test(` ${tokens.map(wordOf).join(" ")} `) ||
    tokens.some(
      ({ text }, index) => CLOCK_WORD.test(text) || FILE_AS_TABLE.test(`${tokens[index - 1]?.text} ${text}`),
    )
  );
}

/** Whether the tables that a run read are as they were, and those that it made are still there. */
export function stillHolds({ inputs, outputs }: RecipeRun, tables: readonly StoredTable[]): boolean {
  const present = new Map(
    tables.filter(({ parts }) => parts.length > 0).map((table) => [displayName(table), table.revision]),
  );
  return (
    outputs.every((name) => present.has(name)) &&
    Object.entries(inputs).every(([name, revision]) => present.get(name) === revision)
  );
}
