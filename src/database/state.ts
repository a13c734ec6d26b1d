import type { Catalog, HistoryEntry, Part, StoredTable } from "./catalog.js";
import type { Write } from "./write.js";

/** The catalog, manifest and history that crivo keeps beside the tables, checked against what is really there. */
export interface State {
  /** The stored catalog, less the tables that are gone. Those stay on record, in case they come back. */
  load(): Promise<Catalog>;
  /** Comes after `publish`, and takes effect with the commit. */
  save(catalog: Catalog, entries: readonly HistoryEntry[]): Promise<void>;
  /** Takes entries out of the history with the commit. It comes before `save`, which may put them back changed. */
  forget(entries: readonly HistoryEntry[]): Promise<void>;
  /** Newest first. */
  history(filter: HistoryFilter): Promise<HistoryEntry[]>;
  /** Why the table cannot be read, with the way forward. */
  faultOf(table: StoredTable): string | undefined;
  /** Throws if the write would build on a fault, or destroy what a user made. */
  admit(write: Write, force: boolean): Promise<void>;
  /** The rows that each of the table's parts has now. It may scan the table, and looks hardest at `chosen`. */
  recount(table: StoredTable, chosen: readonly Part[]): Promise<number[]>;
  /** Where parts are files: whether this one's is gone. */
  isMissing?(part: Part): boolean;
  /** For a reader that no lock or transaction shields: whether a run has replaced rows since `load`. */
  isOvertaken?(): Promise<boolean>;
}

export interface HistoryFilter {
  table?: string;
  status?: string;
  /** Default: all. */
  limit?: number;
}
