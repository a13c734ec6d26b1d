import type { Database } from "../../../database/database.js";
import { dropStatement, type RelationName } from "../../../database/relation.js";
import { UsageError } from "../../../errors.js";
import { allOf, id, raw, type Sql, sql } from "../../../sql/sql.js";
import { quotedList } from "../../../text.js";
import type { Outcome } from "../../result.js";
import { bracketed, type Context } from "./materialization.js";
import { type Built, materialize } from "./materialize.js";
import { alignColumns } from "./schema-change.js";
import {
  hardDeletesOf,
  hashOf,
  metaColumnsOf,
  NEW,
  OLD,
  snapshotTime,
  strategyOf,
} from "./snapshot-strategy.js";
import { rebuildTable } from "./table.js";

const ROUNDS = /^(u?(tiny|small|big|huge)?int(eger)?\b|numeric|decimal|real|float|double|date|timestamp)/i;

/** Keeps each version of the query's rows, in the columns and with the ids that dbt gives them. */
export async function takeSnapshot(context: Context): Promise<Outcome> {
  const query = bracketed(await context.compile());
  return materialize(context, "table", async (database, target) => {
    if (!target.existing) return rebuildTable(context, database, target, await firstVersions(context, query));
    if (target.existing !== "table")
      throw new UsageError(`${target.table.name} is a view, and a snapshot needs a table. Drop the view.`);
    return addVersions(context, database, target.table, query);
  });
}

async function firstVersions(context: Context, query: Sql): Promise<Sql> {
  const { scdId, updatedAt } = await strategyOf(context);
  const meta = newVersion(context, scdId, updatedAt, false).map(([name, value]) => sql`${value} as ${name}`);
  return bracketed(sql`select *, ${meta} from ${query} as ${NEW}`.text);
}

/** The meta columns of a version that begins at `since`, with their values. */
function newVersion({ node: { config } }: Context, scdId: Sql, since: Sql, isDeleted: boolean): [Sql, Sql][] {
  const meta = metaColumnsOf(config);
  const columns: [Sql, Sql][] = [
    [meta.dbt_scd_id, scdId],
    [meta.dbt_updated_at, since],
    [meta.dbt_valid_from, since],
    // `nullif` gives a null of the right type.
    [
      meta.dbt_valid_to,
      sql`coalesce(nullif(${since}, ${since}), ${raw(String(config.dbt_valid_to_current ?? null))})`,
    ],
  ];
  if (hardDeletesOf(config) === "new_record")
    columns.push([meta.dbt_is_deleted, sql`${isDeleted ? "True" : "False"}`]);
  return columns;
}

/** Ends the versions that the query has changed or lost, and adds the new ones. */
async function addVersions(
  context: Context,
  database: Database,
  table: RelationName,
  query: Sql,
): Promise<Built> {
  const { config } = context.node;
  const meta = metaColumnsOf(config);
  const hardDeletes = hardDeletesOf(config);
  const history = database.nameOf(table);
  const temporaries: RelationName[] = [];
  const store = async (name: string, rows: Sql): Promise<Sql> => {
    temporaries.push(await database.stageTemporary({ ...table, name }, rows));
    return database.nameOf(temporaries.at(-1) as RelationName);
  };

  const columns = await snapshotColumns(context, table);
  const source = await store("snapshot_source", query);
  const { keys, updatedAt, scdId, hasChanged } = await strategyOf(context, { columns, source });
  const names = await alignColumns(
    context,
    database,
    table,
    temporaries[0] as RelationName,
    "append_new_columns",
  );
  await refuseRounding(context, database, table, temporaries[0] as RelationName);
  const cells = names.map((name) => id(name));

  const until = meta.dbt_valid_to;
  const isCurrent = sql`(${until} is null or ${until} = ${raw(String(config.dbt_valid_to_current ?? null))})`;
  const keyColumns = keys.map((key, index) => sql`${key} as ${id(`dbt_key_${index}`)}`);
  const isSameKey = allOf(
    keys.map((_, index) => id(`dbt_key_${index}`)).map((key) => sql`${OLD}.${key} = ${NEW}.${key}`),
  );
  const oldRows = sql`(select *, ${keyColumns} from ${history} where ${isCurrent}) as ${OLD}`;
  const newRows = sql`(select *, ${keyColumns}, ${scdId} as dbt_new_id, ${updatedAt} as dbt_changed_at from ${source}) as ${NEW}`;
  const wasDeleted =
    hardDeletes === "new_record" ? sql`coalesce(${OLD}.${meta.dbt_is_deleted} = 'True', false)` : sql`false`;

  let rowsAffected = 0;
  const end = (rows: Sql): Promise<unknown> =>
    database.engine.query(
      sql`update ${history} as dbt_history set ${until} = dbt_ended.dbt_changed_at
          from (select dbt_old_id, dbt_changed_at from ${rows}) as dbt_ended
          where dbt_history.${meta.dbt_scd_id} = dbt_ended.dbt_old_id and ${isCurrent}`,
    );
  const add = async (rows: Sql, isDeleted: boolean): Promise<void> => {
    const version = newVersion(context, sql`dbt_new_id`, sql`dbt_changed_at`, isDeleted);
    const { changed } = await database.engine.query(
      sql`insert into ${history} (${cells}, ${version.map(([name]) => name)})
          select ${cells}, ${version.map(([, value]) => value)} from ${rows}`,
    );
    rowsAffected += changed;
  };

  const changes = await store(
    "snapshot_changes",
    sql`select ${NEW}.*, ${OLD}.${meta.dbt_scd_id} as dbt_old_id from ${newRows} left join ${oldRows} on ${isSameKey}
        where ${OLD}.dbt_key_0 is null or (${hasChanged}) or ${wasDeleted}`,
  );
  if (hardDeletes !== "ignore") {
    const now = await snapshotTime(context);
    const deletes = await store(
      "snapshot_deletes",
      sql`select ${cells}, ${meta.dbt_scd_id} as dbt_old_id, ${now} as dbt_changed_at,
            ${await hashOf(context, [meta.dbt_scd_id, now])} as dbt_new_id
          from ${oldRows} where not ${wasDeleted} and not exists (select 1 from ${newRows} where ${isSameKey})`,
    );
    await end(deletes);
    if (hardDeletes === "new_record") await add(deletes, true);
  }
  await end(changes);
  await add(changes, false);
  for (const each of temporaries) await database.engine.query(dropStatement(database.nameOf(each), "table"));
  return { message: `INSERT 0 ${rowsAffected}`, rowsAffected };
}

/** The database would round a value into a narrower column, and a version cannot be taken again later. */
async function refuseRounding(
  { session }: Context,
  database: Database,
  table: RelationName,
  source: RelationName,
): Promise<void> {
  const keyOf = (name: string): string => session.adapter.nameKey(name, true);
  const stored = new Map(
    (await session.columnsOf(table)).map(({ name, dataType }) => [keyOf(name), dataType]),
  );
  for (const { name, dataType } of await session.columnsOf(source)) {
    const old = stored.get(keyOf(name)) ?? dataType;
    if (old === dataType || !ROUNDS.test(old) || !ROUNDS.test(dataType)) continue;
    const { rows } = await database.engine.query(
      sql`select 1 from ${database.nameOf(source)}
          where cast(cast(${id(name)} as ${raw(old)}) as ${raw(dataType)}) <> ${id(name)} limit 1`,
    );
    if (rows.length === 0) continue;
    throw new UsageError(
      `The column "${name}" of ${table.name} is ${old}, which would round the query's ${dataType} values. ` +
        `Widen it with "alter table", or cast it to ${old} in the query.`,
    );
  }
}

/** The names of the table's columns, if it is a snapshot's. */
async function snapshotColumns(context: Context, table: RelationName): Promise<string[]> {
  const { session } = context;
  const names = (await session.columnsOf(table)).map(({ name }) => name);
  const keyOf = (name: string): string => session.adapter.nameKey(name, true);
  const missing = newVersion(context, sql``, sql``, false)
    .map(([name]) => session.storedName(name.text, false))
    .filter((wanted) => !names.some((name) => keyOf(name) === keyOf(wanted)));
  if (missing.length === 0) return names;
  throw new UsageError(
    `The table ${table.name} lacks the snapshot's ${quotedList(missing)}. ` +
      "Add these columns, or name those that it has in snapshot_meta_column_names.",
  );
}
