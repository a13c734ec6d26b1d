import type { StoredTable } from "../../database/catalog.js";
import type { Failure, TableResult } from "../../gate/result.js";
import { logs } from "../../quarantine/error-log.js";
import type { Engine } from "../../runtime/engine.js";
import { id, type Sql, sql } from "../../sql/sql.js";

/** A few of the rows that failed a rule or a test. */
export interface Sample {
  /** `blank` is the word for a cell with no value. */
  columns: { name: string; isFailing: boolean; blank: string }[];
  /** The number of columns that did not fit. */
  omitted: number;
  rows: { place?: { source: string; line: number | null }; cells: (string | null)[] }[];
}

/** These keep the page small, whatever the number of rows. */
const LIMITS = { rows: 5, columns: 12, characters: 80 };

const blames = ({ column }: Failure, name: string): boolean => `, ${column}, `.includes(`, ${name}, `);

/** The first rows of the run that are still quarantined for this failure. Sensitive cells are never read. */
export async function readSample(
  engine: Engine,
  rejects: StoredTable,
  run: TableResult,
  failure: Failure,
): Promise<Sample | undefined> {
  const own = rejects.columns.map(({ name }) => name).filter((name) => !name.startsWith("dq_"));
  const failing = own.filter((name) => blames(failure, name) || failure.reads?.includes(name));
  // The failing cells come first, so that they are visible on a phone.
  const names = [...new Set([...failing, ...own])].slice(0, Math.max(LIMITS.columns, failing.length));
  const hasSensitive = run.sensitive.length > 0;
  const isHidden = (name: string): boolean =>
    name === "dq_raw" ? hasSensitive : run.sensitive.includes(name);
  // A cell of several lines may hold other rows, and their sensitive values.
  const holdsRows = (name: string): Sql =>
    sql`${hasSensitive} and (strpos(${id(name)}, chr(10)) > 0 or strpos(${id(name)}, chr(13)) > 0)`;
  const cells = ["dq_raw", ...names].map((name) =>
    isHidden(name)
      ? null
      : sql`case when ${holdsRows(name)} then '(several lines, hidden)' when length(${id(name)}) > ${LIMITS.characters} then substr(${id(name)}, 1, ${LIMITS.characters}) || '…' else ${id(name)} end`,
  );
  const isLogged = logs(failure, { contains: (text, part) => sql`strpos(${text}, ${part}) > 0` });
  // Each input shows its first bad row before any shows a second.
  const order =
    run.inputs.length > 1
      ? sql`order by row_number() over (partition by dq_source order by dq_line), dq_source`
      : sql``;
  const { rows } =
    await engine.query(sql`select dq_source, dq_line, dq_raw is not null, ${cells} from ${id(rejects.schema, rejects.name)}
    where dq_batch = ${run.batch ?? ""} and ${isLogged} ${order} limit ${LIMITS.rows}`);
  if (rows.length === 0) return undefined;
  const isUnsplit = rows[0]?.[2] === true;
  const isMissing = (name: string): boolean => failure.check === "not_null" && blames(failure, name);
  const columns = names.map((name) => ({
    name,
    isFailing: failing.includes(name),
    blank: isHidden(name) && !isMissing(name) ? "hidden" : "empty",
  }));
  return {
    columns: isUnsplit ? [{ name: "record", isFailing: true, blank: "hidden" }] : columns,
    omitted: isUnsplit ? 0 : own.length - columns.length,
    rows: (rows as [string, number | null, boolean, string | null, ...(string | null)[]][]).map(
      ([source, line, , record, ...values]) => ({
        place: { source, line },
        cells: isUnsplit ? [record] : values,
      }),
    ),
  };
}

/** The one example that the history keeps, for rows that are not in the quarantine. `erase` takes every example's value. */
export function exampleOf(failure: Failure, run: TableResult, wasErased: boolean): Sample {
  const { check, column, reads, example } = failure;
  const { value, ...place } = example;
  const unknown = (run.sensitive.length > 0 && "hidden") || (wasErased && "not kept");
  const blank = (check !== "not_null" && unknown) || "empty";
  return {
    columns: [{ name: column ?? reads?.join(", ") ?? "record", isFailing: true, blank }],
    omitted: 0,
    rows: [{ place, cells: [value] }],
  };
}
