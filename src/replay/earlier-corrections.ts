import type { Contract } from "../contract/model.js";
import type { InputIdentity } from "../database/catalog.js";
import type { Executor } from "../database/executor.js";
import type { Destination } from "../destination/destination.js";
import { correctionName, type TextRows } from "../gate/convert/typed-rows.js";
import { readDecisions } from "../gate/history/decisions.js";
import { rawName } from "../read/batch.js";
import { allOf, id, type Sql, sql } from "../sql/sql.js";

/**
 * A later load may quarantine a corrected row again. Its corrected cells then hold values, not the file's text,
 * so they are marked as corrections, which no fix or format converts twice.
 */
export async function withEarlierCorrections(
  contract: Contract,
  rows: Sql,
  sources: readonly InputIdentity[],
  destination: Destination,
  executor: Executor,
): Promise<Pick<TextRows, "rows" | "corrected">> {
  const decisions = sources.length > 0 && (await readDecisions(contract, { sources }, destination, executor));
  if (!decisions) return { rows };
  const cellIn = (object: Sql, position: number): Sql =>
    executor.dialect.jsonText(object, contract.columns[position]?.name ?? "");
  const isSameRow = decisions.shared.map(
    (position) => sql`coalesce(${cellIn(sql`corrected`, position)}, ${cellIn(sql`cells`, position)}, '')
      = coalesce(dq_row.${id(rawName(position))}, '')`,
  );
  const corrections = decisions.shared.map(
    (position) => sql`${cellIn(sql`dq_corrected`, position)} as ${id(correctionName(position))}`,
  );
  const found = await executor.keep(sql`select dq_n as dq_corrected_n, max_by(corrected, run) as dq_corrected
    from (${rows}) as dq_row join ${decisions.relation} as dq_decision
      on dq_row.dq_file = dq_decision.dq_file and coalesce(dq_row.dq_line, 0) = coalesce(dq_decision.dq_line, 0)
    where ${allOf([sql`reason = 'released'`, ...isSameRow])} group by 1`);
  return {
    rows: sql`select ${[sql`dq_row.*`, ...corrections]} from (${rows}) as dq_row left join ${found} as dq_found on dq_n = dq_corrected_n`,
    corrected: new Set(decisions.shared),
  };
}
