import { sum } from "../numbers.js";
import { VERSION } from "../package.js";
import {
  type Catalog,
  FORMAT_VERSION,
  type HistoryEntry,
  isWhole,
  loadsOf,
  rowsOf,
  type StoredTable,
} from "./catalog.js";

interface TableEntry {
  schema: string | undefined;
  rows: number;
  sizeBytes: number | undefined;
  /** The table's file, or the folder of its files. */
  file: string | undefined;
  schemaVersion: string | undefined;
  sourceMonth: string | undefined;
  read: number;
  quarantined: number;
  failures: Record<string, number>;
  fixes: Record<string, number>;
  inputs: object[];
}

/** Whether the run of these entries changed any loaded data, and so the manifest. */
export function changesManifest({ tables }: Catalog, [entry]: readonly HistoryEntry[]): boolean {
  return tables.some(({ role, revision }) => role === "data" && revision === entry?.run);
}

/** The public summary of a catalog, for other programs. */
export function manifestOf(catalog: Catalog): object {
  const tables = catalog.tables.filter((table) => table.role === "data");
  const entries = tables.map(entryOf);
  return {
    formatVersion: FORMAT_VERSION,
    pipelineVersion: VERSION,
    schemaVersion: agreed(entries.map((entry) => entry.schemaVersion)),
    sourceMonth: agreed(entries.map((entry) => entry.sourceMonth)),
    exportedAt: new Date().toISOString().replace(/\.\d+Z/, "Z"),
    tables: Object.fromEntries(tables.map(({ name }, index) => [name, entries[index]])),
    totals: {
      rows: sum(entries.map((entry) => entry.rows)),
      sizeBytes: sum(entries.map((entry) => entry.sizeBytes)),
      files: tables.flatMap(({ parts }) => parts.filter((part) => part.file)).length,
    },
  };
}

function entryOf(table: StoredTable): TableEntry {
  const { schema, parts } = table;
  const loads = loadsOf(table);
  const file = parts[0]?.file;
  return {
    schema,
    rows: rowsOf(table),
    sizeBytes: file === undefined ? undefined : sum(parts.map((part) => part.sizeBytes)),
    file: parts.every((part) => isWhole(part.key)) ? file : file?.replace(/\/[^/]*$/, ""),
    schemaVersion: loads.at(-1)?.schemaVersion.toString(),
    sourceMonth: agreed(loads.map((load) => load.sourceMonth)),
    read: sum(loads.map((load) => load.read)),
    quarantined: sum(loads.map((load) => load.quarantined)),
    failures: sumByKey(loads.map((load) => load.failures)),
    fixes: sumByKey(loads.map((load) => load.fixes)),
    inputs: loads.flatMap(({ batch, inputs }) => inputs.map((input) => ({ ...input, batch }))),
  };
}

function sumByKey(counts: readonly Record<string, number>[]): Record<string, number> {
  const totals = new Map<string, number>();
  for (const [key, count] of counts.flatMap(Object.entries)) totals.set(key, (totals.get(key) ?? 0) + count);
  return Object.fromEntries(totals);
}

function agreed<T>(values: readonly T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}
