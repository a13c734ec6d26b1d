import { NEW, OLD } from "../../database/staged.js";
import type { RowEdit } from "../../database/write.js";
import { messageOf, UsageError } from "../../errors.js";
import { type Engine, select, selectValue } from "../../runtime/engine.js";
import { allOf, id, raw, type Sql, sql } from "../../sql/sql.js";
import { ensureReplicaIdentity } from "./replication.js";
import { namesOf, oidOf } from "./system-catalog.js";

/** Some or all of a table's rows. The rows of tables that inherit from it are never among them. */
export interface OldRows {
  table: Sql;
  /** Default: every row. It may name the table as DBT_INTERNAL_DEST, as a model's predicates do. */
  where?: Sql;
}

export interface RowReplacement extends OldRows {
  /** The table that holds the new rows. */
  source: Sql;
  columns: readonly string[];
}

/** A foreign key that points at the table. */
interface Reference {
  name: string;
  referrer: string;
  isSelf: boolean;
  referrerColumns: string[];
  key: string[];
}

/** The table without its inheriting children. A partitioned table's rows are all in its partitions. */
export async function ownRows(engine: Engine, table: Sql): Promise<Sql> {
  const kind = await selectValue(engine, sql`select relkind from pg_class where oid = ${oidOf(table)}`);
  return kind === "p" ? table : sql`only ${table}`;
}

/** Whether deleting a row may reach other tables: through a foreign key or a trigger. */
export async function isReferenced(engine: Engine, table: Sql): Promise<boolean> {
  return (await referencesTo(engine, table)).length > 0 || (await hasDeleteTrigger(engine, table));
}

function hasDeleteTrigger(engine: Engine, table: Sql): Promise<boolean> {
  const onDelete = 1 << 3;
  return selectValue(
    engine,
    sql`select exists (select from pg_trigger where not tgisinternal and tgtype::integer & ${onDelete} <> 0
          and (tgrelid = ${oidOf(table)} or tgrelid in (select relid from pg_partition_tree(${oidOf(table)}))))`,
  );
}

/** For a table that is not `isReferenced`. */
export async function deleteRows(engine: Engine, { table, where = sql`true` }: OldRows): Promise<void> {
  const rows = await ownRows(engine, table);
  await ensureReplicaIdentity(engine, table);
  await seeingAllRows(engine, sql`delete from ${rows} as ${OLD} where ${where}`);
}

/** Deletes or updates rows, unless another table refers to one that would go. */
export async function editRows(engine: Engine, table: Sql, { where, set }: RowEdit): Promise<void> {
  const rows = await ownRows(engine, table);
  if (set) {
    const values = Object.entries(set).map(([column, value]) => sql`${id(column)} = ${value}`);
    await ensureReplicaIdentity(engine, table);
    await seeingAllRows(engine, sql`update ${rows} set ${values} where ${where}`);
  } else {
    const references = await referencesTo(engine, table);
    if (references.length > 0) await engine.query(sql`lock table only ${table} in exclusive mode`);
    for (const reference of references) {
      const leaving = sql`select ${reference.key.map((name) => id(name))} from ${rows} where ${where}`;
      const staying = sql`(select * from ${rows} where (${where}) is not true) as remaining`;
      await checkLeaving(engine, table, reference, leaving, reference.isSelf ? staying : undefined);
    }
    await deleteRows(engine, { table, where });
  }
  // The planner's statistics hold sample values.
  await engine.query(sql`analyze ${table}`);
}

/**
 * Replaces rows in place and changes no other table: a row whose key stays is updated, so that no cascade or delete trigger fires,
 * and a key that would leave while another row refers to it is refused. With no key, a row stays if it comes again as it is.
 */
export async function replaceRows(engine: Engine, replacement: RowReplacement): Promise<void> {
  const { table, source, columns, where = sql`true` } = replacement;
  const names = columns.map((name) => id(name));
  const insert = sql`insert into ${table} (${names}) overriding system value select ${names} from ${source} as ${NEW}`;
  const references = await referencesTo(engine, table);
  if (references.length === 0 && !(await hasDeleteTrigger(engine, table))) {
    await deleteRows(engine, replacement);
    await engine.query(insert);
    return;
  }
  const rows = sql`${await ownRows(engine, table)} as ${OLD}`;
  await ensureReplicaIdentity(engine, table);
  // Readers go on, but no new reference can come between the check and the change.
  await engine.query(sql`lock table only ${table} in exclusive mode`);
  const key = await matchingKey(engine, replacement, references);
  for (const reference of references) await checkReference(engine, replacement, rows, key, reference);
  if (key.length === 0) return void (await seeingAllRows(engine, replacementByValue(replacement, rows)));
  const isSame = sameIn(key);
  const changing = columns.filter((name) => !key.includes(name));
  const textOf = (alias: Sql): Sql => sql`row(${qualified(alias, changing)})::text`;
  // A subquery, since beside the new rows a bare column in `where` would be ambiguous.
  const isOld = sql`(${OLD}.tableoid, ${OLD}.ctid) in (select tableoid, ctid from ${rows} where ${where})`;
  const update =
    changing.length === 0
      ? sql`select`
      : sql`update ${rows} set (${changing.map((name) => id(name))}) = row(${qualified(NEW, changing)})
            from ${source} as ${NEW}
            where ${isSame} and ${isOld} and ${textOf(OLD)} <> ${textOf(NEW)} and (select count(*) from crivo_deleted) >= 0
            returning 1`;
  // In one statement, a table's references to itself are checked only at the end. The counts order its steps.
  await seeingAllRows(
    engine,
    sql`with crivo_deleted as (
          delete from ${rows} where (${where}) and not exists (select from ${source} as ${NEW} where ${isSame}) returning 1),
        crivo_updated as (${update})
        ${insert} where not exists (select from ${rows} where ${isSame} and (${where}))
          and (select count(*) from crivo_deleted) + (select count(*) from crivo_updated) >= 0`,
  );
}

/** Deletes and inserts only the rows that differ. Equal rows are paired one to one, and by their text, since `json` has no `=`. */
function replacementByValue({ table, source, columns, where = sql`true` }: RowReplacement, rows: Sql): Sql {
  const names = columns.map((name) => id(name));
  const text = sql`row(${names})::text collate "C"`;
  const pairing = sql`${text} as dq_text, row_number() over (partition by ${text}) as dq_copy`;
  const unpaired = (own: Sql, other: Sql): Sql => sql`from ${own} where not exists
    (select from ${other} where ${other}.dq_text = ${own}.dq_text and ${other}.dq_copy = ${own}.dq_copy)`;
  return sql`with crivo_old as (select tableoid as dq_table, ctid as dq_place, ${pairing} from ${rows} where ${where}),
      crivo_new as (select ${names}, ${pairing} from ${source}),
      crivo_deleted as (
        delete from ${rows} where (tableoid, ctid) in (select dq_table, dq_place ${unpaired(sql`crivo_old`, sql`crivo_new`)}) returning 1)
    insert into ${table} (${names}) overriding system value
    select ${names} ${unpaired(sql`crivo_new`, sql`crivo_old`)} and (select count(*) from crivo_deleted) >= 0`;
}

/** A merge's matched rows: `on` names the two tables DBT_INTERNAL_DEST and DBT_INTERNAL_SOURCE. */
export interface Merge {
  table: Sql;
  source: Sql;
  on: Sql;
  updated: readonly string[];
}

/** Refuses a merge that would change a key which other rows refer to. Returns the table as the merge must name it. */
export async function guardMerge(engine: Engine, { table, source, on, updated }: Merge): Promise<Sql> {
  const rows = await ownRows(engine, table);
  await ensureReplicaIdentity(engine, table);
  for (const reference of await referencesTo(engine, table)) {
    const changing = reference.key.filter((name) => updated.includes(name));
    if (changing.length === 0) continue;
    const leaving = sql`select ${qualified(OLD, reference.key)} from ${rows} as ${OLD} join ${source} as ${NEW} on ${on}
      where ${sameIn(changing)} is not true`;
    await checkLeaving(engine, table, reference, leaving);
  }
  return rows;
}

/** Gives a table the rows of its successor, for the sake of what a swap would lose. Refuses other columns. */
export async function refill(
  engine: Engine,
  table: Sql,
  source: Sql,
  kept: readonly string[],
  hasSameColumns = false,
): Promise<void> {
  if (!hasSameColumns && !(await haveSameColumns(engine, table, source))) {
    throw new UsageError(
      `The columns of ${await labelOf(engine, table)} change, which would lose its ${kept.join(", ")}. Drop these first.`,
    );
  }
  const written = (await columnsOf(engine, source))
    .filter(({ isGenerated }) => !isGenerated)
    .map(({ name }) => name);
  await replaceRows(engine, { table, source, columns: written });
}

export async function haveSameColumns(engine: Engine, one: Sql, other: Sql): Promise<boolean> {
  return JSON.stringify(await columnsOf(engine, one)) === JSON.stringify(await columnsOf(engine, other));
}

function columnsOf(
  engine: Engine,
  table: Sql,
): Promise<{ name: string; type: string; isGenerated: boolean }[]> {
  return select(
    engine,
    sql`select attname as name, format_type(atttypid, atttypmod) as type, attgenerated <> '' as "isGenerated"
        from pg_attribute where attrelid = ${oidOf(table)} and attnum > 0 and not attisdropped order by attname`,
  );
}

/** The columns by which a new row is the same as an old one: a referenced key, the primary key, or a unique one that every new row has. */
async function matchingKey(
  engine: Engine,
  { table, source, columns }: RowReplacement,
  references: readonly Reference[],
): Promise<string[]> {
  const unique = await select<{ key: string[]; isPrimary: boolean }>(
    engine,
    sql`select (${namesOf("indrelid", "indkey")})[:indnkeyatts] as key, indisprimary as "isPrimary" from pg_index
        where indrelid = ${oidOf(table)} and indisunique and indisvalid and indpred is null and indexprs is null
        order by indisprimary desc, indexrelid`,
  );
  const isWritten = ({ key }: { key: string[] }): boolean => key.every((name) => columns.includes(name));
  let key = references.find(isWritten)?.key;
  for (const each of unique.filter(isWritten)) {
    const lacking = sql`select 1 from ${source} as ${NEW} where not (${qualified(NEW, each.key)}) is not null limit 1`;
    if (!key && (each.isPrimary || !(await selectValue(engine, lacking)))) key = each.key;
  }
  if (!key) return [];
  const names = qualified(NEW, key);
  const repeated = sql`select 1 from ${source} as ${NEW} where (${names}) is not null group by ${names} having count(*) > 1 limit 1`;
  if (!(await selectValue(engine, repeated))) return key;
  throw new UsageError(
    `The new rows of ${await labelOf(engine, table)} repeat a value of its unique key (${key.join(", ")}). Remove the repeats.`,
  );
}

async function checkReference(
  engine: Engine,
  { table, source, columns, where = sql`true` }: RowReplacement,
  rows: Sql,
  matching: readonly string[],
  reference: Reference,
): Promise<void> {
  const { isSelf, referrerColumns, key } = reference;
  const compared = [...matching, ...key.filter((column) => columns.includes(column))];
  const stays = matching.length > 0 ? sameIn(compared) : sql`false`;
  const leaving = sql`select ${qualified(OLD, key)} from ${rows}
    where (${where}) and not exists (select from ${source} as ${NEW} where ${stays})`;
  const names = referrerColumns.map((column) => id(column));
  const remaining =
    isSelf && referrerColumns.every((column) => columns.includes(column))
      ? sql`(select ${names} from ${rows} where (${where}) is not true union all select ${names} from ${source}) as remaining`
      : undefined;
  await checkLeaving(engine, table, reference, leaving, remaining);
}

/** Refuses the keys of the query `leaving` if a row refers to one. `referringRows` defaults to the referrer's. */
export async function checkLeaving(
  engine: Engine,
  table: Sql,
  { name, referrer, referrerColumns, key }: Reference,
  leaving: Sql,
  referringRows?: Sql,
): Promise<void> {
  // Asked first, since the role may have no right to read the other table.
  if (!(await seeingAllRows(engine, sql`select exists (${leaving})`))) return;
  const referring = sql`select ${referrerColumns.map((column) => id(column))} from ${referringRows ?? (await ownRows(engine, raw(referrer)))}`;
  const label = await labelOf(engine, table);
  const count = await seeingAllRows(
    engine,
    sql`select count(*) from (${leaving}) as leaving where (${key.map((column) => id(column))}) in (${referring})`,
  ).catch((error) => {
    throw new UsageError(
      `Keys would leave ${label}, and this role cannot tell whether ${referrer} refers to them: ${messageOf(error)}`,
      { cause: error },
    );
  });
  if (count === 0) return;
  throw new UsageError(
    `${label} would lose ${count} of the keys (${key.join(", ")}) that rows of ${referrer} refer to, through ${name}. ` +
      `Keep those keys in the new rows, or first change the rows of ${referrer}.`,
  );
}

export function referencesTo(engine: Engine, table: Sql): Promise<Reference[]> {
  return select(
    engine,
    sql`select conname as name, conrelid::regclass::text as referrer, conrelid = confrelid as "isSelf",
          ${namesOf("conrelid", "conkey")} as "referrerColumns", ${namesOf("confrelid", "confkey")} as key
        from pg_constraint
        where confrelid = ${oidOf(table)} or confrelid in (select relid from pg_partition_tree(${oidOf(table)}))
        order by oid`,
  );
}

/** Row security would hide rows in silence. With it off, the server refuses such a statement instead. */
export async function seeingAllRows(engine: Engine, statement: Sql): Promise<unknown> {
  await engine.query(sql`set local row_security = off`);
  const value = await selectValue(engine, statement);
  await engine.query(sql`set local row_security to default`);
  return value;
}

function labelOf(engine: Engine, table: Sql): Promise<string> {
  return selectValue(engine, sql`select ${oidOf(table)}::text`);
}

function qualified(alias: Sql, columns: readonly string[]): Sql[] {
  return columns.map((name) => sql`${alias}.${id(name)}`);
}

function sameIn(columns: readonly string[]): Sql {
  return allOf(columns.map((name) => sql`${OLD}.${id(name)} = ${NEW}.${id(name)}`));
}
