import type { Database } from "../database/database.js";
import type { Destination } from "../destination/destination.js";
import { UsageError } from "../errors.js";
import { selectValue } from "../runtime/engine.js";
import { wordOf } from "../sql/script.js";
import { raw, sql } from "../sql/sql.js";
import type { Program } from "./program.js";

/** Returns a function that undoes a recipe's `set` statements, so that they do not affect the next recipe. */
export async function rememberSettings(
  { engine, traits: { settings: query } }: Database,
  { steps }: Program,
): Promise<() => Promise<void>> {
  const sets = steps.some(({ tokens: [first] }) => first && wordOf(first) === "set");
  const read = async (): Promise<Map<string, string | null>> =>
    new Map(query && sets ? ((await engine.query(query)).rows as [string, string | null][]) : []);
  const before = await read();
  return async () => {
    for (const [name, value] of await read()) {
      const old = before.get(name) ?? null;
      if (old !== value)
        await engine.query(old === null ? sql`reset ${raw(name)}` : sql`set ${raw(name)} = ${old}`);
    }
  };
}

/** A function may write where no statement shows it. */
export async function checkLoadedTables(
  { tables, database }: Destination,
  { recipe }: Program,
): Promise<void> {
  const loaded = tables.filter((table) => !table.recipe).map((table) => database.nameOf(table));
  const query = loaded.length > 0 && database.traits.writtenAmong?.(loaded);
  const written = query && (await selectValue<string | null>(database.engine, query));
  if (written)
    throw new UsageError(
      `${recipe.path}: a function that it calls writes to ${written}, which belongs to the loads. Call that function in the database's own client.`,
    );
}
