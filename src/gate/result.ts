import type { Contract } from "../contract/model.js";
import type { BatchAction, DriftOptions, RowAction } from "../contract/shape.js";
import type { Refusal } from "../errors.js";
import type { ChangeCounts } from "../sql/merge.js";

export type Status = "published" | "unchanged" | "checked" | "tripped" | "refused";

/** What `check` and `load` return, and print under `--json`. */
export interface LoadResult {
  status: Status;
  tables: Record<string, TableResult>;
  /** Why the input was refused. */
  error?: string;
  /** The same, in parts. */
  refusal?: Refusal;
  /** Under `check` with `rows`: every reason of the first bad rows. */
  errors?: RowError[];
  /** Set when the run was published over objections. */
  accepted?: boolean;
  /** The recipes whose inputs this run changed. A load never runs them. */
  staleRecipes?: string[];
  /** Under `each`: the files that were not already loaded. `tables` then adds up those that were published. */
  files?: FileResult[];
  seconds: number;
}

export interface FileResult extends LoadResult {
  input: string;
}

/** What the published rows did to a merged table. The four add up to `published`. */
export interface MergeCounts extends ChangeCounts {
  /** Rows that equal the stored one, lose to another version, or delete a key that is not there. */
  unchanged: number;
}

export interface TableResult extends Partial<MergeCounts> {
  /** Always `published + quarantined`. When the run does not publish, those say what it would have done. */
  read: number;
  published: number;
  quarantined: number;
  /** The rows in the table after the run. */
  rows?: number;
  batch?: string;
  inputs: string[];
  /** Inputs that were left out because their content was loaded before. */
  alreadyLoaded: string[];
  /** Lines that held no record, and records that spanned lines. */
  lines: { title: number; blank: number; skipped: number; multiline: number };
  failures: Failure[];
  /** Changed cells by column and form fix, such as `cep.pad`. */
  fixes: Record<string, number>;
  /** What the breaker and the batch rules found. */
  objections: Objection[];
  /** How the columns with no declared format were read. */
  readings?: Reading[];
  notices: string[];
  statistics: Statistic[];
  profiles: Profile[];
  /** What each drift rule with a history compared. */
  drifts: Drift[];
  /** The columns whose values no output may show. */
  sensitive: string[];
  /** Where the rows are. A tripped run has only `rejected`. */
  locations: { table?: string; quarantine?: string; rejected?: string };
}

/** A rule that some rows failed. */
export interface Failure {
  check: string;
  column: string | null;
  onFail: RowAction;
  message: string;
  rows: number;
  /** The other columns that a SQL rule reads. */
  reads?: string[];
  /** Under `warn` and `nullify`: how many of the rows another rule quarantined. */
  quarantined?: number;
  /** The first such row; under `warn` and `nullify`, the first good one, if any. A sensitive column shows no value. */
  example: { source: string; line: number | null; value: string | null };
}

/** One reason why a row would be quarantined. */
export interface RowError {
  source: string;
  line: number | null;
  column: string | null;
  check: string;
  /** The text that failed, cut at 200 characters. A sensitive column shows none. */
  value: string | null;
  message: string;
}

export interface Reading {
  column: string;
  /** A decimal mark, or a date format. */
  format: string;
  /** What showed it: the column's own values, the file's other columns, or an earlier load. */
  basis: "values" | "file" | "history";
}

export interface Objection {
  check: string;
  onFail: BatchAction;
  message: string;
}

/** What an outlier rule measured: it fails values that are `limit` spreads or more from the centre. */
export interface Statistic {
  column: string;
  rule: "zscore" | "mad";
  count: number;
  centre: number;
  spread: number;
  limit: number;
}

/** The published values of a column that has an outlier or drift rule. */
export interface Profile {
  column: string;
  nullShare: number;
  mean?: number;
  /** From the least to the greatest in steps of 5%, so the middle one is the median. */
  quantiles?: number[];
  /** The share of the values in each of the equal steps from the least to the greatest. */
  histogram?: number[];
  /** Some of the values that failed an outlier rule, with the least and the greatest. */
  outliers?: number[];
}

/** A drift rule passes when `value` is within a factor of `maxRatio` of `usual`. */
export interface Drift {
  check: string;
  column?: string;
  of: NonNullable<DriftOptions["of"]>;
  value: number;
  usual: number;
  maxRatio: number;
}

export function emptyResult(): TableResult {
  return {
    read: 0,
    published: 0,
    quarantined: 0,
    inputs: [],
    alreadyLoaded: [],
    lines: { title: 0, blank: 0, skipped: 0, multiline: 0 },
    failures: [],
    fixes: {},
    objections: [],
    notices: [],
    statistics: [],
    profiles: [],
    drifts: [],
    sensitive: [],
    locations: {},
  };
}

export function sensitiveNames({ columns }: Contract): string[] {
  return columns.filter((column) => column.sensitive).map(({ name }) => name);
}

/** A result without the statistics of its sensitive columns, since a minimum or a median is a cell's value. */
export function withoutSensitive<T extends TableResult>(table: T, hidden = table.sensitive): T {
  const isShown = ({ column }: { column?: string }): boolean => !hidden.includes(column ?? "");
  return {
    ...table,
    statistics: table.statistics.filter(isShown),
    profiles: table.profiles.filter(isShown),
    drifts: table.drifts.filter(isShown),
  };
}

export function loadWithoutSensitive<T extends LoadResult>(result: T): T {
  const files = result.files?.map(loadWithoutSensitive);
  const tables = Object.entries(result.tables).map(([name, table]) => [name, withoutSensitive(table)]);
  return { ...result, tables: Object.fromEntries(tables), ...(files && { files }) };
}

/** How a rule is named in counts, such as `amount.min`. */
export function failureLabel({ check, column }: Pick<Failure, "check" | "column">): string {
  return column === null ? check : `${column}.${check}`;
}

export function isStopped({ objections }: TableResult): boolean {
  return objections.some((objection) => objection.onFail === "stop");
}

/** Whether the data failed, which is exit code 1. Under `check`, any row that would be quarantined counts. */
export function hasFailed({ status, tables }: LoadResult): boolean {
  if (status === "checked")
    return Object.values(tables).some((table) => table.quarantined > 0 || isStopped(table));
  return status === "tripped" || status === "refused";
}
