import { CrivoError, codeOf } from "../errors.js";
import { type Sql, sql } from "../sql/sql.js";
import { type Engine, QueryError } from "./engine.js";

/** Faults in the SQL or the server, which come from no row: PostgreSQL's classes, then DuckDB's and Trino's openings. */
const STATES_WITHOUT_VALUES = /^(08|0A|25|2B|3F|40|42|5[3-8])/;
const MESSAGES_WITHOUT_VALUES =
  /^((Parser|Binder|Catalog|Dependency|IO|Out of Memory) Error:|line \d+:\d+:|The connection )/;
/** PostgreSQL's first line names the broken constraint, and its DETAIL has the values. */
const CONSTRAINT_STATES = /^23/;
/** Faults in a row whose wording is the engine's own, so that a value comes only after a digit or a mark. */
const STATES_WITH_OPENING = /^2[12]/;
const OPENING = /^(Conversion|Constraint|Out of Range) Error: [A-Za-z -]*|^[A-Za-z ]+ Error:/;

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
  if (!fault) return undefined;
  // A user's function may raise any text under any state.
  const isRaised = (fault.cause as { routine?: string } | undefined)?.routine === "exec_stmt_raise";
  const state = isRaised ? "" : (codeOf(fault.cause) ?? "");
  if (STATES_WITHOUT_VALUES.test(state) || (!isRaised && MESSAGES_WITHOUT_VALUES.test(fault.message)))
    return undefined;
  const [firstLine = ""] = fault.message.split("\n");
  const opening = CONSTRAINT_STATES.test(state)
    ? firstLine
    : (STATES_WITH_OPENING.test(state) ? /^[A-Za-z -]*/ : OPENING).exec(fault.message)?.[0];
  const start = error.message.indexOf(firstLine);
  if (start < 0) return undefined;
  return (
    `${error.message.slice(0, start)}${opening?.trim() ?? "The database refused a value"} …\n` +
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
