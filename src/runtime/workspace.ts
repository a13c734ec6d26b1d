import type { InputOptions, RunOptions } from "../options.js";
import { DuckDbEngine, openDuckDb } from "./duckdb.js";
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
    const instance = await openDuckDb(":memory:", {
      ...limits,
      temp_directory: scratch.path("spill"),
    });
    try {
      const duckdb = await DuckDbEngine.connect(instance, options);
      return await work({ duckdb, scratch, threads, options }).finally(() => duckdb.close());
    } finally {
      instance.closeSync();
    }
  } finally {
    await threads.close();
    await scratch.remove();
  }
}
