import type { Column } from "../../database/relation.js";
import { isTest, type Node, type Settings } from "../node.js";
import type { Project } from "../project/project.js";
import type { Session } from "../run/connections.js";

const TABLE_TYPES = { table: "BASE TABLE", view: "VIEW", materialized_view: "MATERIALIZED VIEW" };
const NO_STATS = {
  has_stats: {
    id: "has_stats",
    label: "Has Stats?",
    value: false,
    include: false,
    description: "Whether the table has statistics",
  },
};

/** All of catalog.json but its metadata. A node that is not built is left out. */
export async function readCatalog(
  nodes: readonly Node[],
  { environment }: Project,
  session: Session,
): Promise<Settings> {
  const schemas = new Map<string, Map<string, Settings>>();
  const entries = { nodes: {} as Settings, sources: {} as Settings };
  for (const node of nodes.filter((each) => each.relation_name && !isTest(each))) {
    const {
      database = session.adapter.database,
      schema = "",
      name,
    } = session.nameOf(environment.relationOf(node));
    const key = `${database}\0${schema}`;
    const tables = schemas.get(key) ?? (await tablesIn(database, schema, session));
    schemas.set(key, tables);
    const table = tables.get(session.adapter.nameKey(name, true));
    if (table)
      entries[node.resource_type === "source" ? "sources" : "nodes"][node.unique_id] = {
        ...table,
        unique_id: node.unique_id,
      };
  }
  return { ...entries, errors: null };
}

async function tablesIn(database: string, schema: string, session: Session): Promise<Map<string, Settings>> {
  const { adapter } = session;
  const connection = await session.database();
  const filter = { database, schemas: [schema] };
  const columns = new Map<string, Column[]>();
  for (const column of await connection.columns(filter))
    columns.set(column.table, [...(columns.get(column.table) ?? []), column]);
  const { rows = [] } = adapter.comments
    ? await connection.engine.query(adapter.comments(database, schema))
    : {};
  const notes = new Map(
    rows.map(([table, column, comment, owner]) => [`${table}\0${column}`, { comment, owner }]),
  );
  const noteOn = (table: string, column = ""): Settings =>
    notes.get(`${table}\0${column}`) ?? { comment: null, owner: null };
  return new Map(
    (await connection.relations(filter)).map(({ name: table, kind }) => {
      const own = (columns.get(table) ?? []).map(({ name, type }, index) => [
        name,
        { type, index: index + 1, name, comment: noteOn(table, name).comment },
      ]);
      const metadata = { type: TABLE_TYPES[kind], schema, name: table, database, ...noteOn(table) };
      return [adapter.nameKey(table, true), { metadata, columns: Object.fromEntries(own), stats: NO_STATS }];
    }),
  );
}
