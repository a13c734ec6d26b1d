import type { InputOptions, RunOptions } from "../options.js";
import { DuckDbEngine, openDuckDb } from "./duckdb.js";
import { memorySettings } from "./memory.js";
import { Scratch } from "./scratch.js";

/** What one run works with: a scratch folder, and an embedded DuckDB that spills into it. */
export interface Workspace {
  duckdb: DuckDbEngine;
  scratch: Scratch;
  options: RunOptions & InputOptions;
}

/** `columns` is the width of the widest table that the run validates. `duckdb` is a connection to work in, in place of a new one. */
export async function withWorkspace<T>(
  { columns = 0, duckdb: lent, ...options }: RunOptions & { columns?: number; duckdb?: DuckDbEngine },
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  options.signal?.throwIfAborted();
  const limits = memorySettings(options.memory, columns);
  const scratch = await Scratch.create(options.tempDir);
  try {
    if (lent) return await work({ duckdb: lent, scratch, options });
    const instance = await openDuckDb(":memory:", {
      ...limits,
      temp_directory: scratch.path("spill"),
    });
    try {
      const duckdb = await DuckDbEngine.connect(instance, options);
      return await work({ duckdb, scratch, options }).finally(() => duckdb.close());
    } finally {
      instance.closeSync();
    }
  } finally {
    await scratch.remove();
  }
}
