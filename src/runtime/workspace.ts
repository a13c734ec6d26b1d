import type { RunOptions } from "../options.js";
import { DuckDbEngine, openDuckDb } from "./duckdb.js";
import { memorySettings } from "./memory.js";
import { Scratch } from "./scratch.js";

/** What one run works with: a scratch folder, and an embedded DuckDB that spills into it. */
export interface Workspace {
  duckdb: DuckDbEngine;
  scratch: Scratch;
  options: RunOptions;
}

/** `columns` is the width of the widest table that the run validates. */
export async function withWorkspace<T>(
  { columns = 0, ...options }: RunOptions & { columns?: number },
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  options.signal?.throwIfAborted();
  const limits = memorySettings(options.memory, columns);
  const scratch = await Scratch.create(options.tempDir);
  try {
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
