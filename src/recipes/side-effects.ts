import type { Destination } from "../destination/destination.js";
import { UsageError } from "../errors.js";
import { type Engine, selectValue } from "../runtime/engine.js";
import { wordOf } from "../sql/script.js";
import { id, raw, type Sql, sql } from "../sql/sql.js";
import type { Program } from "./program.js";

const SETTINGS: Record<string, Sql> = {
  postgres: sql`select name, setting from pg_settings where context in ('user', 'superuser') and name <> 'search_path'`,
  duckdb: sql`select name, value from duckdb_settings()`,
};

/** Returns the step that undoes a recipe's `set` statements, lest the next one's result depend on whether this one ran. */
export async function rememberSettings(
  engine: Engine,
  engineName: string,
  { steps }: Program,
): Promise<() => Promise<void>> {
  const query = SETTINGS[engineName];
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

/** A PostgreSQL function may write where no statement shows it, but its locks do. */
export async function checkLoadedTables(
  engine: Engine,
  { tables, drafts }: Destination,
  { recipe }: Program,
): Promise<void> {
  const loaded = tables.filter((table) => !table.recipe);
  if (drafts.engineName !== "postgres" || loaded.length === 0) return;
  const oids = loaded.map(
    ({ schema, name }) => sql`to_regclass(${id(schema ?? drafts.defaultSchema, name).text})`,
  );
  const written = await selectValue<string | null>(
    engine,
    sql`select relation::regclass::text from pg_locks
        where pid = pg_backend_pid() and mode in ('RowExclusiveLock', 'AccessExclusiveLock') and relation in (${oids})`,
  );
  if (written)
    throw new UsageError(
      `${recipe.path}: a function that it calls writes to ${written}, which belongs to the loads. Call that function in the database's own client.`,
    );
}
