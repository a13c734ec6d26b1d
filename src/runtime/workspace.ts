import type { DuckDBInstance } from "@duckdb/node-api";
import { inBackground } from "../errors.js";
import type { InputOptions, RunOptions } from "../options.js";
import { sql } from "../sql/sql.js";
import { DuckDbEngine, openDuckDb } from "./duckdb.js";
import { lockHolder } from "./lock.js";
import { memoryBytes, memorySettings } from "./memory.js";
import { Scratch } from "./scratch.js";
import { ThreadPool, threadCount } from "./threads.js";

/** What one run works with: a scratch folder, an embedded DuckDB that spills into it, and threads. */
export interface Workspace {
  duckdb: DuckDbEngine;
  scratch: Scratch;
  threads: ThreadPool;
  options: RunOptions & InputOptions;
}

let openedAhead: Promise<DuckDBInstance> | undefined;

/** Starts DuckDB for the next workspace. That takes 20 ms on another thread, in which this one can load its code. */
export function openAhead(): void {
  openedAhead ??= inBackground(openEmpty());
  void inBackground(lockHolder());
}

function openEmpty(): Promise<DuckDBInstance> {
  return openDuckDb(":memory:", { threads: "1" });
}

/** `columns` is the width of the widest table that the run validates. `duckdb` is a connection to work in, in place of a new one. */
export async function withWorkspace<T>(
  { columns = 0, duckdb: lent, ...options }: RunOptions & { columns?: number; duckdb?: DuckDbEngine },
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  options.signal?.throwIfAborted();
  const limits = memorySettings(options.memory, columns);
  const threads = new ThreadPool(threadCount(memoryBytes(options.memory, columns)));
  const scratch = await Scratch.create(options.tempDir);
  try {
    if (lent) return await work({ duckdb: lent, scratch, threads, options });
    const opening = openedAhead ?? openEmpty();
    openedAhead = undefined;
    const instance = await opening;
    try {
      const duckdb = await DuckDbEngine.connect(instance, options);
      return await duckdb
        .query(sql`set memory_limit = ${limits.memory_limit}; set threads = ${limits.threads};
          set temp_directory = ${scratch.path("spill")}`)
        .then(() => work({ duckdb, scratch, threads, options }))
        .finally(() => duckdb.close());
    } finally {
      instance.closeSync();
    }
  } finally {
    await threads.close();
    await scratch.remove();
  }
}
