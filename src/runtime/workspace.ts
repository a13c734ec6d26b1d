import { availableParallelism, totalmem } from "node:os";
import { UsageError } from "../errors.js";
import type { RunOptions } from "../options.js";
import { DuckDbEngine, openDuckDb } from "./duckdb.js";
import { Scratch } from "./scratch.js";

/** What one run works with: a scratch folder, and an embedded DuckDB that spills into it. */
export interface Workspace {
  duckdb: DuckDbEngine;
  scratch: Scratch;
  options: RunOptions;
}

const MB = 1e6;
const UNITS: Record<string, number> = { m: MB, g: 1e9, t: 1e12, mi: 2 ** 20, gi: 2 ** 30, ti: 2 ** 40 };
const LEAST_MEMORY = 400 * MB;
/** Node, the read buffers and DuckDB's code lie outside DuckDB's own limit. */
const MEMORY_OUTSIDE_DUCKDB = 200 * MB;
const MEMORY_PER_THREAD = 200 * MB;
/** A thread reserves a buffer for each step of each conversion, which for very wide rows comes to more. */
const MEMORY_PER_COLUMN = 1.8 * MB;
/** With one thread, DuckDB does not stream a query to several writers. */
const LEAST_THREADS = 2;

/** `columns` is the width of the widest table that the run judges. */
export async function withWorkspace<T>(
  { columns = 0, ...options }: RunOptions & { columns?: number },
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  options.signal?.throwIfAborted();
  const memoryLimit = duckdbShare(
    options.memory === undefined ? defaultMemory(columns) : parseMemory(options.memory),
  );
  const threadsThatFit = Math.floor(memoryLimit / Math.max(MEMORY_PER_THREAD, columns * MEMORY_PER_COLUMN));
  const threads = Math.max(LEAST_THREADS, Math.min(availableParallelism(), threadsThatFit));
  const scratch = await Scratch.create(options.tempDir);
  try {
    const instance = await openDuckDb(":memory:", {
      memory_limit: `${memoryLimit}B`,
      threads: String(threads),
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

/** DuckDB's limit under a bound on the whole process. Its allocator holds on to about a third more than it has handed out. */
function duckdbShare(bytes: number): number {
  return Math.floor((bytes - MEMORY_OUTSIDE_DUCKDB) * 0.7);
}

function defaultMemory(columns: number): number {
  const available = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const wanted = Math.max(1500, 500 * availableParallelism(), 6 * columns) * MB;
  return Math.max(LEAST_MEMORY, Math.min(available / 2, wanted));
}

function parseMemory(memory: string): number {
  const [, amount, unit = ""] = /^\s*(\d+(?:\.\d+)?)\s*([mgt]i?)b?\s*$/i.exec(memory) ?? [];
  const bytes = Number(amount) * (UNITS[unit.toLowerCase()] ?? Number.NaN);
  if (bytes >= LEAST_MEMORY) return bytes;
  throw new UsageError(`--memory takes a size of 400MB or more, such as 2GB; got "${memory}".`);
}
