import type { HistoryEntry, StoredTable } from "../database/catalog.js";
import type { Destination } from "../destination/destination.js";
import { readDestination, withDestination } from "../destination/open.js";
import { noDestination, UsageError } from "../errors.js";
import type { TableResult } from "../gate/result.js";
import type { RunOptions } from "../options.js";
import { type Workspace, withWorkspace } from "../runtime/workspace.js";
import { displayName } from "../sql/column-type.js";
import { quotedList } from "../text.js";

export interface LifecycleOptions extends RunOptions {
  /** A folder, a `.duckdb` file, or a `postgres://` or `trino://` URL. */
  on: string;
  /** Says what would happen, and changes nothing. */
  dryRun?: boolean;
}

/** What the history keeps of a run. Each kind of run has some of it. */
export interface RunDetail extends Partial<TableResult> {
  /** The fingerprints of the inputs. */
  contents?: string[];
  accepted?: boolean;
  error?: string;
  reason?: string;
}

/** Opens the destination with the writer's lock, or for a dry run only to read. */
export async function onDestination<T>(
  options: LifecycleOptions,
  work: (destination: Destination, workspace: Workspace) => Promise<T>,
): Promise<T> {
  if (!options?.on) throw noDestination("where", "--on");
  return withWorkspace(options, (workspace) => {
    const run = (destination: Destination): Promise<T> => work(destination, workspace);
    return options.dryRun
      ? readDestination(options.on, workspace, run)
      : withDestination(options.on, { access: "write" }, workspace, run);
  });
}

/** Newest first. */
export function wholeHistory(destination: Destination, table?: string): Promise<HistoryEntry<RunDetail>[]> {
  return destination.history({ table });
}

export function loadedTable({ tables }: Destination, name: string): StoredTable | undefined {
  return tables.find((table) => table.role === "data" && [table.name, displayName(table)].includes(name));
}

export function noSuchTable({ tables, label }: Destination, name: string): UsageError {
  const names = tables.filter(({ role }) => role === "data").map(displayName);
  const next = names.length > 0 ? `Name one of ${quotedList(names, 20)}.` : "Check the destination.";
  return new UsageError(`${label} has no loaded table "${name}". ${next}`);
}
