import { setImmediate } from "node:timers/promises";

/** What a run tells its listener while it works. */
export type ProgressEvent =
  | {
      kind: "progress";
      /** Names one line of the display, such as "reading sales.csv". */
      task: string;
      /** The task is over when `done` reaches `total`. */
      done: number;
      total: number;
      unit?: "bytes";
    }
  | { kind: "notice"; message: string };

/** The options that every command takes. */
export interface RunOptions {
  /** The most memory that the run may use, such as "1GB". Past it, work spills to `tempDir`. */
  memory?: string;
  /** Where scratch files go. Default: the system's temporary folder. */
  tempDir?: string;
  signal?: AbortSignal;
  onProgress?: (event: ProgressEvent) => void;
}

/** The options of a command that takes inputs. */
export interface InputOptions {
  /** Sent with each HTTP input, and never to another origin that it redirects to. */
  headers?: Record<string, string>;
}

export function notify({ onProgress }: RunOptions, message: string): void {
  onProgress?.({ kind: "notice", message });
}

/** Rejects on abort, for work that takes no signal itself, such as waiting for a caller's next record. */
export function untilAborted<T>(work: Promise<T>, { signal }: RunOptions): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal?.reason);
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", stop));
  });
}

/** Yields to the event loop, then throws if the run was aborted. Without it, synchronous work misses Ctrl-C. */
export async function checkpoint({ signal }: RunOptions): Promise<void> {
  if (signal) await setImmediate();
  signal?.throwIfAborted();
}
