import { rowsOf, type StoredTable } from "../../database/catalog.js";
import type { Destination } from "../../destination/destination.js";
import { sensitiveColumns, withMarks } from "../../gate/history/sensitive-marks.js";
import type { Failure, TableResult } from "../../gate/result.js";
import { logs } from "../../quarantine/error-log.js";
import { quarantineOf, rejectedOf } from "../../quarantine/tables.js";
import type { Engine } from "../../runtime/engine.js";
import { id, type Sql, sql } from "../../sql/sql.js";

/** What the report shows about one table. */
export interface TableReport {
  name: string;
  /** Oldest first. */
  runs: Run[];
  last: Run;
  /** The rows that the table and its quarantine hold now, after any replay or discard. */
  now: { rows: number; quarantined: number };
  /** The last run's failures, the most frequent first. */
  failures: (Failure & { sample?: Sample })[];
}

export interface Run extends TableResult {
  status: "published" | "tripped" | "accepted";
  finishedAt: string;
}

export interface Sample {
  columns: { name: string; isFailing: boolean; isHidden: boolean }[];
  /** The number of columns that did not fit. */
  omitted: number;
  rows: { source: string; line: number | null; cells: (string | null)[] }[];
}

/** These keep the page small, whatever the number of rows. */
const LIMITS = { runs: 30, samples: 20, rows: 5, columns: 12, characters: 80 };

export async function readTableReports(destination: Destination): Promise<TableReport[]> {
  const names = destination.tables.flatMap((table) => loadedTableOf(table) ?? []);
  const engine = await destination.engine();
  const reports: TableReport[] = [];
  for (const name of new Set(names)) {
    const runs = await readRuns(destination, name);
    const last = runs.at(-1);
    if (!last) continue;
    const rejects = destination.table((last.status === "tripped" ? rejectedOf : quarantineOf)({ name }));
    const readable = rejects && destination.faultOf(rejects) === undefined ? rejects : undefined;
    const failures: TableReport["failures"] = last.failures.toSorted((a, b) => b.rows - a.rows);
    for (const failure of failures.slice(0, LIMITS.samples))
      failure.sample = readable && (await readSample(engine, readable, last, failure));
    const now = {
      rows: rowsOf(destination.tables.find((table) => table.role === "data" && table.name === name)),
      quarantined: rowsOf(destination.table(quarantineOf({ name }))),
    };
    reports.push({ name, runs, last, now, failures });
  }
  return reports;
}

/** The loaded table that a stored table belongs to. If every run tripped, only its rejected rows exist. */
function loadedTableOf({ role, schema, name }: StoredTable): string | undefined {
  if (role === "data") return name;
  return schema === rejectedOf({ name }).schema ? /^rejected_(.+)/s.exec(name)?.[1] : undefined;
}

async function readRuns(destination: Destination, table: string): Promise<Run[]> {
  const runs: Run[] = [];
  for (const status of ["published", "tripped"] as const) {
    const entries = await destination.history<TableResult & { accepted?: true }>({
      table,
      status,
      limit: LIMITS.runs,
    });
    for (const { detail, finishedAt } of entries)
      runs.unshift({ ...detail, finishedAt, status: detail.accepted ? "accepted" : status });
  }
  runs.sort((a, b) => Date.parse(a.finishedAt) - Date.parse(b.finishedAt));
  const sensitive = await sensitiveColumns(destination, table);
  return runs.slice(-LIMITS.runs).map((run) => withMarks(run, sensitive));
}

/** The first rows of the run that are still quarantined for this failure. Sensitive cells are never read. */
async function readSample(
  engine: Engine,
  rejects: StoredTable,
  run: Run,
  failure: Failure,
): Promise<Sample | undefined> {
  const isFailing = (name: string): boolean => `, ${failure.column}, `.includes(`, ${name}, `);
  const own = rejects.columns.map(({ name }) => name).filter((name) => !name.startsWith("dq_"));
  // The failing cells come first, so that they are visible on a phone.
  const columns = [...new Set([...own.filter(isFailing), ...own])]
    .slice(0, LIMITS.columns)
    .map((name) => ({ name, isFailing: isFailing(name), isHidden: run.sensitive.includes(name) }));
  const whole = { name: "dq_raw", isFailing: true, isHidden: run.sensitive.length > 0 };
  // A cell of several lines may hold other rows, and their sensitive values.
  const holdsRows = (name: string): Sql =>
    sql`${whole.isHidden} and (strpos(${id(name)}, chr(10)) > 0 or strpos(${id(name)}, chr(13)) > 0)`;
  const cells = [whole, ...columns].map(({ name, isHidden }) =>
    isHidden
      ? null
      : sql`case when ${holdsRows(name)} then '(several lines, hidden)' when length(${id(name)}) > ${LIMITS.characters} then substr(${id(name)}, 1, ${LIMITS.characters}) || '…' else ${id(name)} end`,
  );
  const isLogged = logs(failure, { contains: (text, part) => sql`strpos(${text}, ${part}) > 0` });
  const { rows } =
    await engine.query(sql`select dq_source, dq_line, dq_raw is not null, ${cells} from ${id(rejects.schema, rejects.name)}
    where dq_batch = ${run.batch ?? ""} and ${isLogged} limit ${LIMITS.rows}`);
  if (rows.length === 0) return undefined;
  const isUnsplit = rows[0]?.[2] === true;
  return {
    columns: isUnsplit ? [{ ...whole, name: "record" }] : columns,
    omitted: isUnsplit ? 0 : own.length - columns.length,
    rows: (rows as [string, number | null, boolean, string | null, ...(string | null)[]][]).map(
      ([source, line, , record, ...values]) => ({ source, line, cells: isUnsplit ? [record] : values }),
    ),
  };
}
