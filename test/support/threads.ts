import { afterEach, vi } from "vitest";
import { THREAD_LIMITS } from "../../src/runtime/thread-limits.js";
import { ThreadPool } from "../../src/runtime/threads.js";

const DEFAULTS = { ...THREAD_LIMITS };
const { run } = ThreadPool.prototype;

afterEach(() => {
  Object.assign(THREAD_LIMITS, DEFAULTS);
  vi.restoreAllMocks();
});

/** Lowers the sizes from which threads are used. Returns a list that fills with each task's name, or `name!` if it failed. */
export function useThreads(limits: Partial<typeof THREAD_LIMITS> = {}) {
  Object.assign(THREAD_LIMITS, DEFAULTS, limits);
  const tasks: string[] = [];
  vi.spyOn(ThreadPool.prototype, "run").mockImplementation(function (task, ...rest) {
    const result = run.call(this, task, ...rest);
    result.then(
      () => tasks.push(task),
      () => tasks.push(`${task}!`),
    );
    return result;
  });
  return tasks;
}

export function inPiecesOf(bytes: number) {
  return useThreads({
    batchBytes: 0,
    inputBytes: 0,
    minPieceBytes: bytes,
    maxPieceBytes: bytes,
  });
}

/** Has threads assemble every published Parquet file, however small and whatever its columns. */
export function assembling(limits: Partial<typeof THREAD_LIMITS> = {}) {
  return useThreads({ assemblyBytes: 0, assemblyShare: 0, ...limits });
}
