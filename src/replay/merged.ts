import { columnsNamed, type Rule, ruleFrom } from "../contract/row-rules.js";
import { loadsOf } from "../database/catalog.js";
import { loggedVersions } from "../gate/history/logged-versions.js";
import { type Merge, planMerge } from "../gate/merge.js";
import type { RuleContext } from "../gate/rules/context.js";
import type { TableRun } from "../gate/run.js";
import { BATCH_COLUMN, mergesRows } from "../gate/write-modes.js";
import { columnNames } from "../sql/column-type.js";
import { haveSameKey } from "../sql/merge.js";
import { type Sql, sql, unionAll } from "../sql/sql.js";
import type { QuarantineSnapshot } from "./snapshot.js";

/** Sets the replayed rows that pass against the stored ones. Each keeps its batch. */
export function planReplayMerge(run: TableRun, snapshot: QuarantineSnapshot, good: Sql): Promise<Merge> {
  return planMerge(run, withBatch(sql`select * from ${good}`, snapshot), batchOrder(run, sql`dq_batch`));
}

/** Where only their order says which version is newer: keeps a quarantined row from undoing a later change to its key. */
export async function overtakenRules(context: RuleContext, snapshot: QuarantineSnapshot): Promise<Rule[]> {
  const { contract, destination, executor, rowCount } = context;
  const { key, keep } = contract;
  if (!mergesRows(contract) || !key || typeof keep === "object" || keep === "first") return [];
  const columns = columnsNamed(contract, key.value);
  const rows = context.values(columns);
  const read = [...columns, BATCH_COLUMN];
  const stored = await destination?.readAs(contract, read, { columns, rows });
  if (!stored) return [];
  const logged = await loggedVersions(context, rows);
  const versions = logged
    ? unionAll([stored, sql`select ${columnNames(read)} from (${logged}) as dq_logged`])
    : stored;
  const fails = await executor.rowSet(
    sql`select distinct dq_n from (${withBatch(rows, snapshot)}) as dq_new join (${versions}) as dq_old on ${haveSameKey(key.value)}
      where ${batchOrder(context, sql`dq_old.dq_batch`)} >= ${batchOrder(context, sql`dq_new.dq_batch`)}`,
    rowCount,
  );
  const message = "was changed by the same or a later batch. Discard this row, or load it in a new file";
  return fails ? [{ ...ruleFrom("key", key, columns), message, fails }] : [];
}

function withBatch(rows: Sql, { relation }: QuarantineSnapshot): Sql {
  return sql`select dq_row.*, dq_batch from (${rows}) as dq_row
    join (select dq_n, dq_batch from ${relation}) as dq_quarantined on dq_quarantined.dq_n = dq_row.dq_n`;
}

/** A batch's place among the table's loads. It is 0 for a row that no load wrote. */
function batchOrder({ contract, destination }: TableRun, batch: Sql): Sql {
  const names = loadsOf(destination?.table(contract)).map((load) => load.batch);
  return sql`coalesce(array_position(array[${["", ...names]}], ${batch}), 0)`;
}
