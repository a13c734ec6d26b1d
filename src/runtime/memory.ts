import { availableParallelism, totalmem } from "node:os";
import { UsageError } from "../errors.js";

const MB = 1e6;
const UNITS: Record<string, number> = { m: MB, g: 1e9, t: 1e12, mi: 2 ** 20, gi: 2 ** 30, ti: 2 ** 40 };
const MIN_MEMORY = 400 * MB;
/** Node, the read buffers and DuckDB's code lie outside DuckDB's own limit. */
const MEMORY_OUTSIDE_DUCKDB = 200 * MB;
/** DuckDB's allocator keeps about a third more than it has handed out. */
const USABLE_SHARE = 0.7;
const MEMORY_PER_THREAD = 200 * MB;
/** A thread reserves a buffer for each step of each conversion, which for very wide rows comes to more. */
const MEMORY_PER_COLUMN = 1.8 * MB;
/** With one thread, DuckDB does not stream a query to several writers. */
const MIN_THREADS = 2;

/** The DuckDB settings that keep the whole process within `--memory`. `columns` is the width of the widest table. */
export function memorySettings(
  memory: string | undefined,
  columns = 0,
): { memory_limit: string; threads: string } {
  const bytes = memoryBytes(memory, columns);
  const limit = Math.floor((bytes - MEMORY_OUTSIDE_DUCKDB) * USABLE_SHARE);
  const threadsThatFit = Math.floor(limit / Math.max(MEMORY_PER_THREAD, columns * MEMORY_PER_COLUMN));
  const threads = Math.max(MIN_THREADS, Math.min(availableParallelism(), threadsThatFit));
  return { memory_limit: `${limit}B`, threads: String(threads) };
}

/** What the whole process may take. */
export function memoryBytes(memory: string | undefined, columns = 0): number {
  return memory === undefined ? defaultMemory(columns) : parseMemory(memory);
}

function parseMemory(memory: string): number {
  const [, amount, unit = ""] = /^\s*(\d+(?:\.\d+)?)\s*([mgt]i?)b?\s*$/i.exec(memory) ?? [];
  const bytes = Number(amount) * (UNITS[unit.toLowerCase()] ?? Number.NaN);
  if (bytes >= MIN_MEMORY) return bytes;
  throw new UsageError(`--memory takes a size of 400MB or more, such as 2GB; got "${memory}".`);
}

function defaultMemory(columns: number): number {
  const available = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const wanted = Math.max(1500, 500 * availableParallelism(), 6 * columns) * MB;
  return Math.max(MIN_MEMORY, Math.min(available / 2, wanted));
}
