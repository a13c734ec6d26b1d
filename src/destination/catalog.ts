import { UsageError } from "../errors.js";
import { VERSION } from "../package.js";
import type { InputIdentity } from "../read/read.js";
import type { TableName, TypedColumn } from "../sql/column-type.js";

/** The version of everything that crivo stores beside the data. */
const FORMAT_VERSION = 1;

export const STATE_SCHEMA = "_crivo";

export type FileFormat = "parquet" | "csv";

/** What a table is for. Only loaded data is listed in the manifest; rejects are what people open in a spreadsheet. */
export type Role = "data" | "derived" | "rejects" | "state";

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
  read: number;
  quarantined: number;
  /** Failing rows by rule. */
  failures: Record<string, number>;
  /** Changed cells by column and form fix. */
  fixes: Record<string, number>;
  /** What the gate needs to judge further rows of this batch in the same way. */
  baseline: unknown;
}

export interface Part {
  key: PartKey;
  rows: number;
  /** In a folder: the part's file, from the folder's root. */
  file?: string;
  sizeBytes?: number;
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
  recipe?: RecipeRun;
  isView?: boolean;
}

/** The tables that crivo made in a destination. */
export interface Catalog {
  formatVersion: number;
  tables: StoredTable[];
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
  if (catalog.formatVersion <= FORMAT_VERSION) return catalog;
  throw new UsageError(
    `${where} was written by a newer crivo (format ${catalog.formatVersion}). Upgrade crivo.`,
  );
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

export function rowsOf(table: StoredTable | undefined): number {
  return sum(table?.parts.map((part) => part.rows) ?? []);
}

function sum(numbers: readonly (number | undefined)[]): number {
  return numbers.reduce<number>((total, next) => total + (next ?? 0), 0);
}

function sumByKey(counts: readonly Record<string, number>[]): Record<string, number> {
  const totals = new Map<string, number>();
  for (const [key, count] of counts.flatMap(Object.entries)) totals.set(key, (totals.get(key) ?? 0) + count);
  return Object.fromEntries(totals);
}

function agreed<T>(values: readonly T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

/** The public summary of a catalog, for other programs. */
export function manifestOf(catalog: Catalog): object {
  const tables = catalog.tables
    .filter((table) => table.role === "data")
    .map((table) => {
      const loads = table.parts.flatMap((part) => part.provenance ?? []);
      const files = table.parts.flatMap((part) => part.file ?? []);
      const entry = {
        schema: table.schema,
        rows: rowsOf(table),
        sizeBytes: files.length > 0 ? sum(table.parts.map((part) => part.sizeBytes)) : undefined,
        file: table.parts.every((part) => isWhole(part.key)) ? files[0] : files[0]?.replace(/\/[^/]*$/, ""),
        schemaVersion: loads.at(-1) && String(loads.at(-1)?.schemaVersion),
        sourceMonth: agreed(loads.map((load) => load.sourceMonth)),
        read: sum(loads.map((load) => load.read)),
        quarantined: sum(loads.map((load) => load.quarantined)),
        failures: sumByKey(loads.map((load) => load.failures)),
        fixes: sumByKey(loads.map((load) => load.fixes)),
        inputs: loads.flatMap(({ batch, inputs }) => inputs.map((input) => ({ ...input, batch }))),
      };
      return { name: table.name, entry, files: files.length };
    });
  return {
    formatVersion: FORMAT_VERSION,
    pipelineVersion: VERSION,
    schemaVersion: agreed(tables.map(({ entry }) => entry.schemaVersion)),
    sourceMonth: agreed(tables.map(({ entry }) => entry.sourceMonth)),
    exportedAt: new Date().toISOString().replace(/\.\d+Z/, "Z"),
    tables: Object.fromEntries(tables.map(({ name, entry }) => [name, entry])),
    totals: {
      rows: sum(tables.map(({ entry }) => entry.rows)),
      sizeBytes: sum(tables.map(({ entry }) => entry.sizeBytes)),
      files: sum(tables.map(({ files }) => files)),
    },
  };
}
