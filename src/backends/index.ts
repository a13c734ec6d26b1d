import { existsSync, statSync } from "node:fs";
import type { Database, OpenOptions } from "../database/database.js";
import { embeddedExecutor } from "../database/embedded-executor.js";
import type { Executor } from "../database/executor.js";
import type { ExportTable } from "../database/table-export.js";
import { UsageError } from "../errors.js";
import type { Workspace } from "../runtime/workspace.js";
import { withoutSecrets } from "../text.js";

/** What is known of a kind of database before its code and its driver are loaded. */
export interface Backend {
  load(): Promise<{ open(address: string, options: OpenOptions, workspace: Workspace): Promise<Database> }>;
  /** For a database that runs the gate itself, and whose tables can therefore be inputs. */
  loadExecutor?(): Promise<WithExecutor>;
  /** For a database whose tables are inputs by a copy, and that the embedded DuckDB cannot read. */
  loadExport?(): Promise<ExportTable>;
  /** Whether its address is a path. */
  isLocal?: boolean;
  /** Whether its tables are files that other programs read, in the format that `--format` chooses. */
  storesFiles?: boolean;
  /** At worst, the bytes that a byte of text takes on this machine's disks: in the scratch folder, and at the address. */
  diskUse: { scratch: number; output: number };
}

type WithExecutor = <T>(
  address: string,
  names: "schema" | "table",
  workspace: Workspace,
  work: (executor: Executor) => Promise<T>,
) => Promise<T>;

const FOLDER: Backend = {
  load: async () => (await import("./folder/database.js")).FolderDatabase,
  isLocal: true,
  storesFiles: true,
  diskUse: { scratch: 0.7, output: 0.25 },
};

const BACKENDS: readonly (Backend & { takes(address: string): boolean })[] = [
  {
    takes: (address) => /^postgres(ql)?:\/\//i.test(address),
    load: async () => (await import("./postgres/database.js")).PostgresDatabase,
    loadExport: async () => (await import("./postgres/export.js")).exportTable,
    diskUse: { scratch: 1.5, output: 0 },
  },
  {
    takes: (address) => /^trino:\/\//i.test(address),
    load: async () => (await import("./trino/database.js")).TrinoDatabase,
    loadExecutor: async () => (await import("./trino/executor.js")).withTrinoExecutor,
    diskUse: { scratch: 1.5, output: 0 },
  },
  {
    // A dbt profile may give its database any name.
    takes: (path) =>
      /\.(duckdb|ddb)$/i.test(path) || (existsSync(path) ? statSync(path).isFile() : /\.db$/i.test(path)),
    load: async () => (await import("./duckdb/file.js")).DuckDbFile,
    isLocal: true,
    diskUse: { scratch: 0.7, output: 0.5 },
  },
];

/** Nothing, a URL, or the name of a data file. */
const NO_PATH = /^\s*$|^[a-z][\w+.-]*:\/\/|\.(parquet|csv|jsonl?|xlsx|sqlite3?)$/i;

/** What no other backend takes is a folder. */
export function backendOf(address: string): Backend {
  return BACKENDS.find((backend) => backend.takes(address)) ?? FOLDER;
}

export async function openDatabase(
  address: string,
  options: OpenOptions,
  workspace: Workspace,
): Promise<Database> {
  const backend = backendOf(address);
  if (backend.isLocal && NO_PATH.test(address)) {
    throw new UsageError(
      `"${withoutSecrets(address)}" is no destination. Give a folder, a .duckdb file, or a postgres:// or trino:// URL.`,
    );
  }
  if (options.format !== undefined && !(backend.storesFiles && ["parquet", "csv"].includes(options.format)))
    throw new UsageError("--format is parquet or csv, and applies only to a folder.");
  return (await backend.load()).open(address, options, workspace);
}

export const exportTable: ExportTable = async (request, workspace) => {
  const own = await backendOf(request.address).loadExport?.();
  if (own) return own(request, workspace);
  const embedded = await import("./duckdb/export.js");
  return embedded.exportTable(await openDatabase(request.address, { access: "read" }, workspace), request);
};

export function hasOwnExecutor(address: string): boolean {
  return backendOf(address).loadExecutor !== undefined;
}

/** Runs `work` with the executor for a destination (`schema`) or an input (`table`). It takes no lock. */
export async function withExecutor<T>(
  address: unknown,
  names: "schema" | "table",
  workspace: Workspace,
  work: (executor: Executor) => Promise<T>,
): Promise<T> {
  const withOwn = typeof address === "string" ? await backendOf(address).loadExecutor?.() : undefined;
  return withOwn ? withOwn(String(address), names, workspace, work) : work(embeddedExecutor(workspace));
}
