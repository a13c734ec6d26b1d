import { UsageError } from "../errors.js";
import type { TableName, TypedColumn } from "../sql/column-type.js";

/** The version of everything that crivo stores beside the data. */
export const FORMAT_VERSION = 2;

export const STATE_SCHEMA = "_crivo";

export type FileFormat = "parquet" | "csv";

/** What a table is for. Only loaded data is listed in the manifest; rejects are what people open in a spreadsheet. */
export type Role = "data" | "derived" | "rejects" | "state" | "undo";

/** Column values that mark off a part of a table, such as one batch. With none, the part is the whole table. */
export type PartKey = Record<string, string>;

/** Where a part's rows came from. */
export interface Provenance {
  run: string;
  batch: string;
  contract: string;
  schemaVersion: string | number;
  sourceMonth?: string;
  inputs: InputIdentity[];
  /** Under `append`, the inputs that this batch had before it was sent again. */
  superseded?: InputIdentity[];
  /** Set when the load replaced nothing, so that `undo` needs no earlier rows. */
  isFirst?: boolean;
  read: number;
  quarantined: number;
  /** Failing rows by rule. */
  failures: Record<string, number>;
  /** Changed cells by column and form fix. */
  fixes: Record<string, number>;
  /** What the gate needs to validate further rows of this batch in the same way. */
  baseline: unknown;
}

export interface Part {
  key: PartKey;
  rows: number;
  /** How many of the rows that crivo wrote are gone, by the last recount. `rows` leaves them out. */
  deleted?: number;
  /** In a folder: the part's file, from the folder's root. */
  file?: string;
  sizeBytes?: number;
  /** The file's CRC-32. Format 1 had none. */
  checksum?: number;
  provenance?: Provenance;
}

/** What a recipe ran and read when it built its tables. Tables go by their display names. */
export interface RecipeRun {
  name: string;
  /** The whole path of its file, unless it ships with crivo. */
  file?: string;
  fingerprint: string;
  /** The revision of each table that it read. */
  inputs: Record<string, string>;
  /** Of the same tables, in a database, to show edits by hand. */
  checksums?: Record<string, string>;
  outputs: string[];
}

export interface StoredTable extends TableName {
  role: Role;
  /** None for a derived table, whose SQL decides them. */
  columns: TypedColumn[];
  format?: FileFormat;
  /** Changes whenever the rows do. */
  revision: string;
  parts: Part[];
  /** Set when rows are merged into it. Its parts then only count rows, and its loads are listed here, oldest first. */
  merge?: { key: string[]; loads: Provenance[] };
  recipe?: RecipeRun;
  isView?: boolean;
  /** The key and indexes that the table was made with. */
  indexing?: { key?: string[]; indexes?: string[][] };
  /** Set on a table that holds what a load replaced. */
  undo?: UndoMark;
}

/** Says whose earlier rows a table holds. */
export interface UndoMark {
  /** The load that replaced them. */
  run: string;
  /** The loaded table's name. */
  table: string;
  /** `merge` is the changes that take a merge back, each row with its `dq_action`. */
  of: "table" | "quarantine" | "findings" | "merge";
  /** Set when the load replaced one batch, and not the whole table. */
  batch?: string;
  /** The sets of columns in which no value may repeat. */
  unique?: string[][];
}

/** The tables that crivo made in a destination. */
export interface Catalog {
  formatVersion: number;
  tables: StoredTable[];
  /** The fingerprints of inputs that may hold an erased value, by the loaded table's name. */
  erased?: { table: string; contents: string[] }[];
}

/** One table's share of one run. */
export interface HistoryEntry<Detail = unknown> {
  /** Sorts in time. */
  run: string;
  table: string;
  status: string;
  finishedAt: string;
  detail: Detail;
}

export function parseCatalog(json: string | undefined, where: string): Catalog {
  if (json === undefined) return { formatVersion: FORMAT_VERSION, tables: [] };
  let catalog: Catalog;
  try {
    catalog = JSON.parse(json);
  } catch {
    throw new UsageError(
      `crivo's state in ${where} is damaged. Restore ${STATE_SCHEMA} from a backup, or load into a new destination.`,
    );
  }
  // Format 2 only adds keys, which the next commit fills in from the destination itself.
  if (catalog.formatVersion <= FORMAT_VERSION) return { ...catalog, formatVersion: FORMAT_VERSION };
  throw new UsageError(
    `${where} was written by a newer crivo (format ${catalog.formatVersion}). Upgrade crivo.`,
  );
}

/** The start of the name of a run that begins at this ISO instant. Names therefore sort in time. */
export function runPrefix(instant: string): string {
  return instant.replace(/[-:.]/g, "");
}

export function isSameTable(a: TableName, b: TableName): boolean {
  return a.name === b.name && a.schema === b.schema;
}

export function isWhole(key: PartKey): boolean {
  return Object.keys(key).length === 0;
}

export function isWithin(part: Part, key: PartKey): boolean {
  return Object.entries(key).every(([column, value]) => part.key[column] === value);
}

/** The loads whose rows the table holds. */
export function loadsOf(table: StoredTable | undefined): Provenance[] {
  if (!table || table.parts.length === 0) return [];
  return table.merge?.loads ?? table.parts.flatMap((part) => part.provenance ?? []);
}

export function lastLoadOf(table: StoredTable | undefined): Provenance | undefined {
  return loadsOf(table)
    .toSorted((a, b) => (a.run < b.run ? -1 : 1))
    .at(-1);
}

export function rowsOf(table: StoredTable | undefined): number {
  return table?.parts.reduce((total, part) => total + part.rows, 0) ?? 0;
}

/** What the catalog keeps of an input, to recognize it when it comes again. */
export interface InputIdentity {
  name: string;
  fingerprint: string;
  /** The size of the content, unpacked. */
  sizeBytes: number;
}
