import { CrivoError } from "../errors.js";
import { type Sql, sql } from "../sql/sql.js";
import { type Engine, failedWith, QueryError } from "./engine.js";

/** Each load leaves its sensitive columns in the history. Only a later load that is published lifts the mark. */
export async function wasLoadedSensitive(engine: Engine, history: Sql): Promise<boolean> {
  const { rows } = await engine.query(
    sql`select table_name from ${history} group by table_name
        having max(case when detail like '%"sensitive":["%' then run end)
          > max(case when detail like '%"sensitive":[]%' and status = 'published' then run else '' end)`,
  );
  return rows.length > 0;
}

/** The error's message, with the database's part of it cut short of any value. Nothing if it can hold none. */
export function withoutValues(error: Error): string | undefined {
  const fault = databaseFault(error);
  if (!fault || !failedWith(fault, "data", "constraint", "other")) return undefined;
  const [firstLine = ""] = fault.message.split("\n");
  const start = error.message.indexOf(firstLine);
  if (start < 0) return undefined;
  return (
    `${error.message.slice(0, start)}${fault.opening?.trim() ?? "The database refused a value"} …\n` +
    "The rest may quote a sensitive column. Run the SQL yourself to see it."
  );
}

/** For `.catch`: throws the error again, cut short of any value if `isSensitive`, and then without its `cause`. */
export function hidingValues(
  isSensitive: () => boolean | Promise<boolean>,
): (error: unknown) => Promise<never> {
  return async (error) => {
    const masked = error instanceof CrivoError ? withoutValues(error) : undefined;
    throw masked && (await isSensitive()) ? new QueryError(masked) : error;
  };
}

/** The engine's own error, which others may wrap. */
function databaseFault(error: unknown): QueryError | undefined {
  if (!(error instanceof Error)) return undefined;
  return databaseFault(error.cause) ?? (error instanceof QueryError ? error : undefined);
}
