import { rowsOf, type StoredTable } from "../../database/catalog.js";
import type { Destination } from "../../destination/destination.js";
import { rejects } from "../../gate/flags.js";
import { sensitiveColumns, withMarks } from "../../gate/history/sensitive-marks.js";
import type { Failure, TableResult } from "../../gate/result.js";
import { type HistoryRun, listRuns } from "../../lifecycle/history.js";
import { quarantineOf, rejectedOf } from "../../quarantine/tables.js";
import { pathShortener } from "./paths.js";
import { exampleOf, readSample, type Sample } from "./samples.js";

/** What the report shows about a destination. */
export interface DestinationReport {
  tables: TableReport[];
  /** When a value was last erased from any table. */
  erasedAt?: string;
}

/** What the report shows about one table. */
export interface TableReport {
  name: string;
  /** The id of its section. */
  anchor: string;
  /** The loads that published or tripped, oldest first. */
  runs: Run[];
  /** Missing if every load was refused or undone. */
  last?: Run;
  /** Set if the newest load was refused. */
  refusal?: HistoryRun;
  /** In a table that keeps its rows: recent loads that failed, and whose files the later ones did not bring. */
  missed: HistoryRun[];
  /** The runs of every kind, newest first. */
  history: HistoryRun[];
  sensitive: string[];
  /** The rows that the table and its quarantine hold now, after any replay or discard. */
  now: { rows: number; quarantined: number };
  /** The last run's failures, the most frequent first. */
  failures: (Failure & { sample: Sample })[];
  shortPath(input: string): string;
}

export interface Run extends TableResult {
  status: "published" | "tripped" | "accepted";
  finishedAt: string;
}

const LIMITS = { runs: 30, samples: 20, refusals: 200, recent: 500 };
const SAME_COMMAND_MS = 3_600_000;

export async function readDestinationReport(destination: Destination): Promise<DestinationReport> {
  // A table whose every load was refused is only in the history.
  const refused = await destination.history({ status: "refused", limit: LIMITS.refusals });
  const [erasure] = await destination.history({ status: "erased", limit: 1 });
  const names = new Set([
    ...destination.tables.flatMap((table) => loadedTableOf(table) ?? []),
    ...refused.map(({ table }) => table),
  ]);
  const tables: TableReport[] = [];
  for (const name of names) tables.push(await readTable(destination, name, `table-${tables.length}`));
  return { tables: tables.filter(({ history }) => history.length > 0), erasedAt: erasure?.finishedAt };
}

/** The loaded table that a stored table belongs to. If every run tripped, only its rejected rows exist. */
function loadedTableOf({ role, schema, name }: StoredTable): string | undefined {
  if (role === "data") return name;
  return schema === rejectedOf({ name }).schema ? /^rejected_(.+)/s.exec(name)?.[1] : undefined;
}

async function readTable(destination: Destination, name: string, anchor: string): Promise<TableReport> {
  const sensitive = await sensitiveColumns(destination, name);
  const runs = (await readRuns(destination, name)).map((run) => withMarks(run, sensitive));
  const last = runs.at(-1);
  const listed = await listRuns(destination, { table: name, limit: LIMITS.recent });
  const shortPath = pathShortener([...listed, ...runs].flatMap(({ inputs }) => inputs));
  // A refusal starts with its file's path.
  const recent = listed.map((run) => ({ ...run, reason: run.reason && shortPath(run.reason) }));
  const loads = recent.filter(({ status }) => ["published", "tripped", "refused"].includes(status));
  const history = recent.slice(0, LIMITS.runs);
  const stored = destination.tables.find((table) => table.role === "data" && table.name === name);
  const keepsRows = stored?.columns.some((column) => column.name === "dq_batch");
  const missed = keepsRows ? missedLoads(loads) : [];
  return {
    name,
    anchor,
    runs,
    last,
    refusal: loads[0]?.status === "refused" ? loads[0] : undefined,
    missed,
    history,
    sensitive,
    now: {
      rows: rowsOf(stored),
      quarantined: rowsOf(destination.table(quarantineOf({ name }))),
    },
    failures: last ? await readFailures(destination, name, last, recent) : [],
    shortPath,
  };
}

/** Under `--each`, a good file may follow a bad one in the same command. The history has no mark for that, but the times are close. */
function missedLoads(newestFirst: readonly HistoryRun[]): HistoryRun[] {
  const since = Date.parse(newestFirst[0]?.finishedAt ?? "") - SAME_COMMAND_MS;
  const recent = newestFirst.filter(({ finishedAt }) => Date.parse(finishedAt) >= since);
  // An archive is refused under its own name, and published under those of its files.
  const isRetried = (input: string, later: readonly HistoryRun[]): boolean =>
    later.some(({ inputs }) => inputs.some((name) => name === input || name.startsWith(`${input}/`)));
  return recent.filter(
    ({ status, inputs }, index) =>
      index > 0 &&
      status !== "published" &&
      inputs.some((input) => !isRetried(input, recent.slice(0, index))),
  );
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
  return runs.sort((a, b) => Date.parse(a.finishedAt) - Date.parse(b.finishedAt)).slice(-LIMITS.runs);
}

async function readFailures(
  destination: Destination,
  name: string,
  run: Run,
  history: readonly HistoryRun[],
): Promise<TableReport["failures"]> {
  const stored = destination.table((run.status === "tripped" ? rejectedOf : quarantineOf)({ name }));
  const readable = stored && destination.faultOf(stored) === undefined ? stored : undefined;
  const wasErased = history.some(
    ({ status, finishedAt }) => status === "erased" && finishedAt >= run.finishedAt,
  );
  const engine = await destination.engine();
  const failures: TableReport["failures"] = [];
  for (const failure of run.failures.toSorted((a, b) => b.rows - a.rows)) {
    const isSampled = readable && rejects(failure) && failures.length < LIMITS.samples;
    const sample = isSampled ? await readSample(engine, readable, run, failure) : undefined;
    failures.push({ ...failure, sample: sample ?? exampleOf(failure, run, wasErased) });
  }
  return failures;
}
