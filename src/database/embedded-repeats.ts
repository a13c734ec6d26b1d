import { writeFile } from "node:fs/promises";
import { selectValue } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import { literalPath } from "../sql/duckdb-dialect.js";
import { type Sql, sql } from "../sql/sql.js";
import type { Executor } from "./executor.js";
import { RepeatFinder } from "./repeat-finder.js";

/** Keys whose first so many ascend are likely to go on so. */
const PROBED_ROWS = 2000;

/** `Executor.repeatedRows` for the embedded DuckDB. */
export async function repeatedRows(
  workspace: Workspace,
  { engine, keep }: Executor,
  query: Sql,
  rowCount: number,
): Promise<Sql | undefined> {
  const digests = sql`select cast(dq_n as integer) as dq_n, digest from (${query}) where digest is not null`;
  const hasRows = async (rows: Sql): Promise<boolean> =>
    !!(await selectValue(engine, sql`select 1 from ${rows} limit 1`));

  // Where the digests ascend, as ids often do, the copies of each stand together.
  const start = sql`${digests} limit ${PROBED_ROWS}`;
  if (rowCount > PROBED_ROWS && !(await hasRows(sql`(${notAscending(start)}) where is_lower`))) {
    const pairs = await keep(notAscending(digests));
    if (!(await hasRows(sql`${pairs} where is_lower`)))
      return (await hasRows(pairs)) ? sql`select unnest([dq_n, dq_before]) as dq_n from ${pairs}` : undefined;
  }
  return repeatedAnywhere(workspace, digests, rowCount);
}

/** The rows whose digest is not above that of the row before. */
function notAscending(digests: Sql): Sql {
  return sql`select dq_n, dq_before, digest < digest_before as is_lower from (
      select dq_n, digest, lag(dq_n) over () as dq_before, lag(digest) over () as digest_before from (${digests})
    ) where digest <= digest_before`;
}

async function repeatedAnywhere(
  { duckdb, scratch, options }: Workspace,
  digests: Sql,
  rowCount: number,
): Promise<Sql | undefined> {
  const finder = new RepeatFinder(scratch.path("digests"), rowCount);
  const bits = await duckdb
    .scanIntegers(digests, ([rows, values]) => finder.add(rows as Int32Array, values as Int32Array))
    .then(() => finder.repeats(options.signal))
    .finally(() => finder.close());
  if (bits.every((word) => word === 0)) return undefined;
  const path = scratch.path("repeats.csv");
  await writeFile(path, linesOfPositions(bits));
  return sql`from read_csv(${literalPath(path)}, columns = {'dq_n': 'integer'}, auto_detect = false, header = false,
    hive_partitioning = false, buffer_size = ${1 << 20}, max_line_size = 100)`;
}

/** The position of each set bit on a line of its own, many lines at a time. */
function* linesOfPositions(bits: Int32Array): Generator<string> {
  let lines = "";
  for (let index = 0; index < bits.length; index++) {
    for (let word = bits[index] as number; word !== 0; word &= word - 1)
      lines += `${32 * index + 31 - Math.clz32(word & -word)}\n`;
    if (lines.length < 1 << 16) continue;
    yield lines;
    lines = "";
  }
  yield lines;
}
