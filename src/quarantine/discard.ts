import { rowsOf } from "../database/catalog.js";
import { inDestination } from "../destination/open.js";
import { UsageError } from "../errors.js";
import { selectValue } from "../runtime/engine.js";
import { type Sql, sql } from "../sql/sql.js";
import { takeFromQuarantine } from "./archive.js";
import { addressOf, findQuarantine, isSelected, type QuarantineOptions } from "./selection.js";

export interface DiscardOptions extends QuarantineOptions {
  /** Needed to discard every row. */
  all?: boolean;
  /** Why the rows are given up, for the history. */
  reason?: string;
}

export interface DiscardResult {
  table: string;
  discarded: number;
  /** The rows left in the quarantine. */
  remaining: number;
}

/** Gives up quarantined rows. They move to `_crivo.quarantine_history`, and the history records the run. */
export async function discardQuarantine(options: DiscardOptions): Promise<DiscardResult> {
  const address = addressOf(options);
  const { batch, rule, ids, all, reason } = options;
  if (!all && (batch ?? rule ?? ids) === undefined)
    throw new UsageError("Say which rows to give up with --id, --rule or --batch, or pass --all.");
  return inDestination(address, { access: "write" }, options, async (destination) => {
    const { executor } = destination;
    const stored = await findQuarantine(destination, options);
    const quarantined =
      await executor.keep(sql`select *, row_number() over (order by dq_source, dq_line, dq_id) as dq_n
        from (${(await destination.read(stored)) as Sql}) as dq_old`);
    const leaving = await executor.keep(
      sql`select dq_n, dq_batch, cast(null as varchar) as dq_corrected from ${quarantined} where ${isSelected(options, executor.dialect)}`,
    );
    const discarded = await selectValue<number>(executor.engine, sql`select count(*) from ${leaving}`);
    const result = { table: stored.name, discarded, remaining: rowsOf(stored) - discarded };
    if (discarded === 0) return result;
    await takeFromQuarantine(destination, stored, { quarantined, leaving, reason: "discarded" }, executor);
    await destination.commit([
      { table: stored.name, status: "discarded", detail: { ...result, batch, rule, reason } },
    ]);
    return result;
  });
}
