import { selectValue } from "../runtime/engine.js";
import { type Sql, sql } from "../sql/sql.js";
import type { Executor } from "./executor.js";

/** Digests whose first so many ascend are likely to go on so. */
const PROBED_ROWS = 2000;

/** `Executor.repeatedRows` for the embedded DuckDB, where a sort is faster than grouping and spills better. */
export async function repeatedRows(
  { engine, keep }: Executor,
  digests: Sql,
  rowCount: number,
): Promise<Sql | undefined> {
  const hasRows = async (rows: Sql): Promise<boolean> =>
    !!(await selectValue(engine, sql`select 1 from ${rows} limit 1`));

  // Where the digests ascend, as ids often do, the copies of each already stand together.
  const start = sql`from (${digests}) limit ${PROBED_ROWS}`;
  if (rowCount > PROBED_ROWS && !(await hasRows(sql`(${notAscending(start)}) where is_lower`))) {
    const pairs = await keep(notAscending(digests));
    if (!(await hasRows(sql`${pairs} where is_lower`)))
      return (await hasRows(pairs)) ? sql`select unnest([dq_n, dq_before]) as dq_n from ${pairs}` : undefined;
  }

  // Without their rows' numbers the digests sort in half the time, which pays for a second scan.
  const repeated = await keep(sql`select distinct digest from (
      select digest, lag(digest) over () as digest_before from (select digest from (${digests}) order by digest)
    ) where digest = digest_before`);
  if (!(await hasRows(repeated))) return undefined;
  return sql`from ${await keep(sql`select dq_n from (${digests}) semi join ${repeated} using (digest)`)}`;
}

/** The rows whose digest is not above that of the row before. A window with no order of its own holds no rows. */
function notAscending(digests: Sql): Sql {
  return sql`select dq_n, dq_before, digest < digest_before as is_lower from (
      select dq_n, digest, lag(dq_n) over () as dq_before, lag(digest) over () as digest_before
      from (${digests}) where digest is not null
    ) where digest <= digest_before`;
}
