import { type PartKey, STATE_SCHEMA } from "../../database/catalog.js";
import { definitions, within } from "../../database/write.js";
import { columnNames, type TypedColumn } from "../../sql/column-type.js";
import { type ChangeCounts, deleteAndInsert, haveSameKey, isEmpty, mergeStatement } from "../../sql/merge.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import type { Reshape } from "./reshape.js";

/** One table's change, from rows that wait in a scratch table. It is atomic, and applying it twice has the same effect as once. */
export interface Step {
  schema: string;
  name: string;
  staged: string;
  columns: TypedColumn[];
  reshape?: Reshape;
  /** The columns that the table lacks, in a commit that format 1 left incomplete. */
  added?: TypedColumn[];
  part: PartKey;
  replaces: "table" | "part" | "keys" | "nothing";
  /** Set where it replaces keys. The staged rows then also have `dq_action`. */
  merge?: ChangeCounts & { key: string[] };
  /** The part's earlier row count. If the part has more, a step that only adds rows was applied already. */
  before: number;
  /** Set for a view, which has no staged rows. */
  view?: ViewDefinition;
  /** Set for a step that only deletes the rows which meet this condition. */
  deletes?: string;
  /** Set for a step that only drops what it `displaces`. */
  isDrop?: boolean;
  /** Set when a view replaces a table, or a table a view: the old one must be dropped first. */
  displaces?: "table" | "view";
}

export interface ViewDefinition {
  /** What follows `create view`. */
  text: string;
  defaultSchema: string;
}

/** The step that puts the staged rows in the place of all the table's. */
export function replacing(schema: string, name: string, staged: string): Step {
  return { schema, name, staged, columns: [], part: {}, replaces: "table", before: 0 };
}

export function statementsFor(step: Step, catalog: string): Sql[] {
  const [table, staged] = [id(catalog, step.schema, step.name), id(catalog, STATE_SCHEMA, step.staged)];
  if (step.isDrop) return [];
  if (step.deletes) return [sql`delete from ${table} where ${raw(step.deletes)}`];
  if (step.view) return [raw(`create or replace view ${step.view.text}`)];
  if (step.replaces === "table") return [sql`create or replace table ${table} as select * from ${staged}`];
  const names = columnNames(step.columns);
  const widening = [
    ...(step.reshape?.statements.map(raw) ?? []),
    ...(step.added ?? []).map(
      (column) => sql`alter table ${table} add column if not exists ${definitions([column])}`,
    ),
  ];
  if (step.merge) {
    if (isEmpty(step.merge)) return widening;
    const columns = step.columns.map(({ name }) => name);
    return [...widening, mergeStatement(table, step.merge.key, columns, { ...step.merge, rows: staged })];
  }
  if (step.replaces === "nothing") {
    const isPending = sql`(select count(*) from ${table} where ${within(step.part)}) <= ${step.before}`;
    return [
      ...widening,
      sql`insert into ${table} (${names}) select ${names} from ${staged} where ${isPending}`,
    ];
  }
  const keys = Object.keys(step.part).map((name) => id(name));
  const deletedKeys = sql`values row(${Object.values(step.part)})`;
  return [...widening, deleteAndInsert({ table, source: staged, columns: names, keys, deletedKeys })];
}

/** The table's rows as they will be after the step, from its rows before it. */
export function rowsAfter(step: Step, before: Sql | undefined, catalog: string): Sql {
  if (step.deletes && before)
    return sql`select * from (${before}) as dq_before where not coalesce(${raw(step.deletes)}, false)`;
  const staged = sql`select * from ${id(catalog, STATE_SCHEMA, step.staged)}`;
  if (step.replaces === "table" || !before) return staged;
  const old = sql`select ${step.reshape?.values.map(raw) ?? columnNames(step.columns)} from (${before}) as dq_stored`;
  if (step.merge) {
    return sql`select ${columnNames(step.columns)} from (${staged}) as dq_new where dq_action <> 'delete'
      union all select * from (${old}) as dq_old
        where not exists (select 1 from (${staged}) as dq_new where ${haveSameKey(step.merge.key)})`;
  }
  const stays = step.replaces === "part" ? sql`not coalesce(${within(step.part)}, false)` : sql`true`;
  return sql`${staged} union all select * from (${old}) as dq_before where ${stays}`;
}
