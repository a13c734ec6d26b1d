import { UsageError } from "../errors.js";
import { sql } from "../sql/sql.js";
import type { BatchPlan } from "./batch.js";
import { blamedName, blamedValue, type Flagged, shownRecord, shownValue, storable } from "./flags.js";
import type { RowError } from "./result.js";

/** Every error is held in memory. A load's quarantine has no such limit. */
const MAX_ROWS = 100_000;

interface BadRow {
  file: number;
  line: number | null;
  errors: Omit<RowError, "source" | "line">[];
}

export function checkRowLimit(rows: number | undefined): void {
  if (rows === undefined || (Number.isInteger(rows) && rows >= 0 && rows <= MAX_ROWS)) return;
  throw new UsageError(
    "--rows takes a whole number up to 100,000. For more, load the file and export its quarantine.",
  );
}

/** Every reason of the first `limit` rows that a load would quarantine, in the order of their files and lines. */
export async function rowErrors(plan: BatchPlan, flagged: Flagged, limit: number): Promise<RowError[]> {
  const rows = [...(await failingRows(plan, flagged, limit)), ...(await brokenRecords(plan, limit))];
  return rows
    .sort((a, b) => a.file - b.file || (a.line ?? 0) - (b.line ?? 0))
    .slice(0, limit)
    .flatMap(({ file, line, errors }) =>
      errors.map((error) => ({ source: plan.batch.sources[file]?.name ?? "", line, ...error })),
    );
}

async function failingRows(
  { batch, context: { contract, executor } }: BatchPlan,
  { relation, rules }: Flagged,
  limit: number,
): Promise<BadRow[]> {
  if (rules.length === 0) return [];
  const cells = rules.flatMap((rule) => [
    rule.flag,
    sql`case when ${rule.flag} then substr(${blamedValue(rule, contract)}, 1, 201) end`,
  ]);
  const { rows } = await executor.engine.query(
    sql`select dq_file, dq_line, ${cells} from ${relation} where dq_rejected order by dq_file, dq_line, dq_n limit ${limit}`,
  );
  return (rows as [number, number | null, ...unknown[]][]).map(([file, line, ...results]) => ({
    file,
    line,
    errors: rules.flatMap((rule, index) => {
      if (!results[2 * index]) return [];
      const value = shownValue(results[2 * index + 1] as string | null, rule, contract, batch.sources[file]);
      return { column: blamedName(rule), check: rule.name, value, message: rule.message };
    }),
  }));
}

async function brokenRecords({ batch, context }: BatchPlan, limit: number): Promise<BadRow[]> {
  if (batch.sources.every((source) => source.tally.broken === 0)) return [];
  const { rows } = await context.executor.engine.query(
    sql`select dq_file, dq_line, dq_check, substr(${storable(sql`dq_raw`)}, 1, 201), dq_message
      from (${batch.broken}) as dq_broken order by dq_file, dq_line, dq_n limit ${limit}`,
  );
  return (rows as [number, number, string, string, string][]).map(([file, line, check, text, message]) => ({
    file,
    line,
    errors: [{ column: null, check, value: shownRecord(text, context.contract), message }],
  }));
}
