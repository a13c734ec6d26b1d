import { relative, resolve } from "node:path";
import { HISTORY } from "../../destination/database-state.js";
import { QueryError } from "../../engine/engine.js";
import { CrivoError, codeOf } from "../../errors.js";
import { id, sql } from "../../sql/sql.js";
import { Relation } from "../builtins/index.js";
import { type Node, settingsOf } from "../node.js";
import type { Project } from "../project/project.js";
import type { Connections, Session } from "../run/connections.js";

/** Faults in the SQL or the server, which come from no row: PostgreSQL's classes, then DuckDB's and Trino's openings. */
const STATES_WITHOUT_VALUES = /^(08|0A|25|2B|3F|40|42|5[3-8])/;
const MESSAGES_WITHOUT_VALUES =
  /^((Parser|Binder|Catalog|Dependency|IO|Out of Memory) Error:|line \d+:\d+:|The connection )/;
/** Faults in a row whose wording is the engine's own, so that a value comes only after a digit or a mark. */
const STATES_WITH_OPENING = /^2[123]/;
const OPENING = /^(Conversion|Constraint|Out of Range) Error: [A-Za-z -]*|^[A-Za-z ]+ Error:/;

/**
 * Whether the project can reach a column that a contract marks sensitive. SQL may carry one anywhere under any name,
 * through views and macros that the graph does not show, so the answer holds for every node. In doubt it is yes.
 */
export async function reachesSensitive(project: Project, connections: Connections): Promise<boolean> {
  const sources = project.graph.nodes.filter((node) => node.resource_type === "source");
  const databases = new Set([
    connections.adapter.database,
    ...sources.map(({ database }) => String(database)),
  ]);
  try {
    for (const source of sources) if (await isDeclaredSensitive(source, project)) return true;
    for (const database of databases)
      if (await connections.use((session) => wasLoadedSensitive(database, session))) return true;
    return false;
  } catch (error) {
    if (error instanceof CrivoError) return true;
    throw error;
  }
}

async function isDeclaredSensitive(source: Node, { environment }: Project): Promise<boolean> {
  const { contract } = settingsOf(source.meta.crivo);
  if (typeof contract !== "string") return false;
  const { readContract } = await import("../../contract/yaml.js");
  const { columns } = await readContract(relative("", resolve(environment.packageOf(source).dir, contract)));
  return columns.some((column) => column.sensitive);
}

/** Each load leaves its sensitive columns in the history. Only a later load that is published lifts the mark. */
async function wasLoadedSensitive(database: string, session: Session): Promise<boolean> {
  if (!(await session.kindOf(new Relation({ database, schema: HISTORY.schema, identifier: HISTORY.name }))))
    return false;
  const history = id(database, HISTORY.schema, HISTORY.name);
  const engine = await session.engine();
  const { rows } = await engine.query(
    sql`select table_name from ${history} group by table_name
        having max(case when detail like '%"sensitive":["%' then run end)
          > max(case when detail like '%"sensitive":[]%' and status = 'published' then run else '' end)`,
  );
  return rows.length > 0;
}

/** The error's message, with the database's part of it cut short of any value. Nothing if it can hold none. */
export function withoutValues(error: Error): string | undefined {
  // A template's error wraps that of the query which it ran.
  const fault = [error, error.cause].find((each) => each instanceof QueryError);
  if (!fault) return undefined;
  const state = codeOf(fault.cause) ?? "";
  if (STATES_WITHOUT_VALUES.test(state) || MESSAGES_WITHOUT_VALUES.test(fault.message)) return undefined;
  const opening = (STATES_WITH_OPENING.test(state) ? /^[A-Za-z -]*/ : OPENING).exec(fault.message)?.[0];
  return error.message.replace(
    fault.message,
    `${opening?.trim() ?? "The database refused a value"} …\n` +
      "The rest may quote a sensitive column. Run the SQL yourself to see it.",
  );
}
