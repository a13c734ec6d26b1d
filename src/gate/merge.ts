import { columnsNamed } from "../contract/row-rules.js";
import { rowsOf, type StoredTable } from "../database/catalog.js";
import { withClause } from "../database/write.js";
import { countWhere, type Engine } from "../runtime/engine.js";
import { columnNames, noRows } from "../sql/column-type.js";
import { haveSameKey, type KeyedChanges } from "../sql/merge.js";
import { allOf, id, raw, type Sql, sql, unionAll } from "../sql/sql.js";
import { explainFailure } from "./dry-run.js";
import { withAddedValues } from "./history/added-columns.js";
import { keyLogFor, loggedVersions } from "./history/logged-versions.js";
import type { Plan } from "./plan.js";
import type { MergeCounts } from "./result.js";
import { isDeletion } from "./rules/deletions.js";
import type { LoadRun, TableRun } from "./run.js";
import { changesOf, tableColumns } from "./table-changes.js";
import { runPlan } from "./validate.js";

/** What some good rows do to a merged table. It reads only scratch copies, so staging does not change it. */
export interface Merge {
  published: number;
  counts: MergeCounts;
  changes: KeyedChanges;
  /** A query shaped as `changes.rows`, which takes the merge back. */
  inverse: Sql;
  /** The good rows that no other version of their key outranks, with `dq_deletes`. */
  winners: Sql;
  /** The key log as the merge found it. */
  keyLog: StoredTable | undefined;
  /** Under `order_by`, its versions of the good rows' keys. */
  logged: Sql | undefined;
}

/** Runs a batch's plan, and sets its good rows against the stored ones. */
export async function planBatchMerge(run: TableRun, plan: Plan, batchName: string): Promise<Merge> {
  const good = await runPlan(plan, (rows) => run.executor.keep(sql`${withClause(rows)}${rows.select}`));
  return planMerge(run, sql`select *, cast(${batchName} as varchar) as dq_batch from ${good}`);
}

/**
 * `good` is a query with the table's columns, `dq_file` and `dq_n`. Of the stored rows, only those with its keys are read.
 * `batchOrder` ranks a row by its `dq_batch`, where the stored row may be the later one.
 */
export async function planMerge(run: TableRun, good: Sql, batchOrder?: Sql): Promise<Merge> {
  const { contract, executor } = run;
  const key = contract.key?.value ?? [];
  const columns = tableColumns(run);
  const matched = await storedMatches(run, good);
  const stored = matched ?? noRows(columns);
  const isSame = allOf(
    columnNames(contract.columns).map((name) => sql`dq_old.${name} is not distinct from dq_new.${name}`),
  );
  const keep = (query: Sql): Promise<Sql> => executor.keep(query).catch(explainFailure(run));
  const logged = typeof contract.keep === "object" ? await loggedVersions(run, good) : undefined;
  const earlier = logged ? unionAll([stored, logged]) : stored;
  // Under `keep: none`, the gate has quarantined every key that the batch repeats.
  const losers = contract.keep !== "none" && (await keep(losingRows(run, good, earlier, batchOrder)));
  const winners = sql`select *, ${isDeletion(contract)} as dq_deletes from (${good}) as dq_good
      where ${losers ? sql`dq_n not in (select dq_n from ${losers})` : true}`;
  const changed = sql`select * from (
        select dq_new.dq_n, ${columnNames(columns).map((name) => sql`dq_new.${name}`)},
          case when dq_old.${id(key[0])} is null then case when not dq_deletes then 'insert' end
            when dq_deletes then 'delete' when not ${isSame} then 'update' end as dq_action
        from (${winners}) as dq_new left join (${stored}) as dq_old on ${haveSameKey(key)}
      ) as dq_compared where dq_action is not null`;
  // A first load may be large, and is not worth a second copy.
  const rows = matched ? await keep(changed) : sql`(${changed})`;
  const { inserted, updated, deleted } = await countChanges(rows, executor.engine).catch(explainFailure(run));
  const [published = 0] = await countWhere(executor.engine, [sql`true`], good);
  const before = columns.map(({ name }) => sql`${id(key.includes(name) ? "dq_new" : "dq_old", name)}`);
  return {
    published,
    counts: { inserted, updated, deleted, unchanged: published - inserted - updated - deleted },
    changes: { rows, inserted, updated, deleted },
    winners,
    keyLog: keyLogFor(run),
    logged,
    inverse: sql`select dq_n, ${before},
        case dq_action when 'insert' then 'delete' when 'delete' then 'insert' else 'update' end as dq_action
      from ${rows} as dq_new left join (${stored}) as dq_old on ${haveSameKey(key)}`,
  };
}

/** Returns the rows to keep for `undo`. */
export async function stageMerge(run: LoadRun, merge: Merge): Promise<Sql> {
  const inverse = await withAddedValues(run, merge);
  await run.destination.merge(changesOf(run, "new").table, merge.changes);
  return inverse;
}

/** A copy of the stored rows that have the good rows' keys. Nothing if the table has no rows. */
async function storedMatches(run: TableRun, good: Sql): Promise<Sql | undefined> {
  const { contract, destination, executor } = run;
  if (rowsOf(destination?.table(contract)) === 0) return undefined;
  const key = contract.key?.value ?? [];
  const among = { columns: columnsNamed(contract, key), rows: good };
  const rows = await destination?.readAs(contract, tableColumns(run), among);
  if (!rows) return undefined;
  const matched = await executor.keep(sql`select * from (${rows}) as dq_old
    where exists (select 1 from (${good}) as dq_new where ${haveSameKey(key)})`);
  return sql`select * from ${matched}`;
}

/** The `dq_n` of the good rows that `keep` ranks below another version of their key. A stored or logged one counts as the earliest. */
function losingRows(run: TableRun, good: Sql, stored: Sql, batchOrder: Sql | undefined): Sql {
  const { keep, key } = run.contract;
  const names = columnNames(tableColumns(run));
  const keys = (key?.value ?? []).map((name) => id(name));
  const order =
    keep === "first"
      ? [sql`dq_file, dq_n`]
      : [
          ...(typeof keep === "object" ? [raw(`${keep.order_by}\n`)] : []),
          ...(batchOrder ? [sql`${batchOrder} desc`] : []),
          sql`dq_file desc, dq_n desc`,
        ];
  const versions = unionAll([
    sql`select dq_file, dq_n, ${names} from (${good}) as dq_good`,
    sql`select -1, -1, ${names} from (${stored}) as dq_stored`,
  ]);
  const contested = sql`select ${keys} from (${versions}) as dq_versions group by ${keys} having count(*) > 1`;
  return sql`select dq_n from (
      select dq_n, row_number() over (partition by ${keys} order by ${order}) as dq_rank from (${versions}) as dq_new
      where exists (select 1 from (${contested}) as dq_old where ${haveSameKey(key?.value ?? [])})
    ) as dq_ranked where dq_rank > 1 and dq_n >= 0`;
}

/** `rows` is a relation with a `dq_action`. */
export async function countChanges(rows: Sql, engine: Engine): Promise<KeyedChanges> {
  const actions = ["insert", "update", "delete"].map((action) => sql`dq_action = ${action}`);
  const query = sql`select * from ${rows} as dq_changes`;
  const [inserted = 0, updated = 0, deleted = 0] = await countWhere(engine, actions, query);
  return { rows, inserted, updated, deleted };
}
