import type { Column, Contract } from "../../contract/model.js";
import type { Executor } from "../../database/executor.js";
import type { Destination } from "../../destination/destination.js";
import { RefusedError } from "../../errors.js";
import { select, selectValue } from "../../runtime/engine.js";
import { columnNames, displayName, type TypedColumn } from "../../sql/column-type.js";
import { type Sql, sql } from "../../sql/sql.js";
import { plural, quotedList } from "../../text.js";
import type { Objection } from "../result.js";
import { freshnessRule } from "../rules/batch.js";
import { hasValues, uniquenessRules } from "../rules/duplicates.js";

const BATCH: TypedColumn = { name: "dq_batch", type: "text" };

/** The `freshness` rules that the stored rows fail: those of the named batches under `append`, else all. */
export async function staleObjections(
  contract: Contract,
  batches: readonly string[],
  destination: Destination,
  { engine, dialect }: Executor,
): Promise<Objection[]> {
  const stored = destination.table(contract)?.columns ?? [];
  const isAppend = contract.mode === "append";
  const given = sql`select dq_batch from unnest(array[${[...batches]}]) as dq_given (dq_batch)`;
  const objections: Objection[] = [];
  for (const column of contract.columns) {
    const rule = freshnessRule(column, contract, dialect);
    if (!rule || !stored.some(({ name, type }) => name === column.name && type === column.type)) continue;
    const rows = isAppend
      ? await destination.read(contract, [column, BATCH], { columns: [BATCH], rows: given })
      : await destination.read(contract, [column]);
    if (!rows) continue;
    const { holds, ...objection } = rule;
    const isGiven = isAppend ? sql`dq_batch in (${given})` : true;
    if (!(await selectValue(engine, sql`select ${holds} from (${rows}) as dq_table where ${isGiven}`)))
      objections.push(objection);
  }
  return objections;
}

/** Refuses a `key` or `unique` that the table repeats. `read` gives the columns with `dq_batch`, if it has rows in them. */
export async function checkStoredUniqueness(
  contract: Contract,
  read: (columns: Column[]) => Promise<Sql | undefined>,
  { engine }: Executor,
): Promise<void> {
  for (const { name, columns, onFail } of uniquenessRules(contract)) {
    const rows = onFail === "warn" ? undefined : await read(columns);
    if (!rows) continue;
    const [repeated] = await select<{ total: number; earliest: string; latest: string }>(
      engine,
      sql`select count(*) over () as total, min(dq_batch) as earliest, max(dq_batch) as latest
          from (${rows}) as dq_table where ${hasValues(columns)} group by ${columnNames(columns)} having count(*) > 1
          order by 2, 3 limit 1`,
    );
    if (!repeated) continue;
    const batches = [...new Set([repeated.earliest, repeated.latest])];
    throw new RefusedError(
      `${displayName(contract)} already repeats ${plural(repeated.total, "value")} of ${quotedList(columns.map((column) => column.name))}, ` +
        `so the rule "${name}" would not hold. One is in the ${batches.length > 1 ? "batches" : "batch"} ${quotedList(batches)}. ` +
        "Take the rule out until you have replaced the repeats with --batch NAME, or give the contract a new name.",
    );
  }
}
