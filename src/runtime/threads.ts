import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { inBackground } from "../errors.js";
import { PACKAGE_DIR } from "../package.js";

/** Past this, the disk is the limit. */
const MAX_THREADS = 8;
/** A thread takes about a fifth of this. The rest is DuckDB's. */
const MEMORY_PER_THREAD = 450e6;
/** A thread with no work for this long ends, and leaves its memory to DuckDB. */
const IDLE_MS = 3000;

/** Work for a thread, listed by name in `src/thread.ts`. Its job and its result are plain data. */
export type Task<Job, Result> = (job: Job, report: (done: number) => void) => Result | Promise<Result>;

export type Reply = { done: number } | { result: unknown } | { error: unknown };

/** The typed arrays that are fields of a job or a result move to the other thread, and are not copied. */
export function buffersOf(data: unknown): ArrayBuffer[] {
  return Object.values(data ?? {}).flatMap((field) =>
    ArrayBuffer.isView(field) && field.buffer instanceof ArrayBuffer ? field.buffer : [],
  );
}

export function threadCount(memory: number): number {
  return Math.max(1, Math.min(MAX_THREADS, availableParallelism(), Math.floor(memory / MEMORY_PER_THREAD)));
}

/** A run's threads, which start when there is work for them. Jobs start in the order in which they were given. */
export class ThreadPool {
  private readonly workers = new Set<Worker>();
  private readonly idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];
  private readonly ending: Promise<unknown>[] = [];
  private readonly waiting: ((worker: Worker) => void)[] = [];
  private readonly urgent: ((worker: Worker) => void)[] = [];

  constructor(readonly size: number) {}

  get isStarted(): boolean {
    return this.workers.size > 0;
  }

  /** As `run`, but before the jobs that `run` was given. */
  runFirst<Job, Result>(task: string, job: Job): Promise<Result> {
    return this.run(task, job, undefined, this.urgent);
  }

  async run<Job, Result>(
    task: string,
    job: Job,
    onProgress?: (done: number) => void,
    queue = this.waiting,
  ): Promise<Result> {
    const worker = await this.take(queue);
    try {
      return await new Promise<Result>((resolve, reject) => {
        // A failure of `onProgress` waits for the job's end, since the thread is busy until then.
        let reported: Promise<void> = Promise.resolve();
        worker.on("message", (reply: Reply) => {
          if ("result" in reply) resolve(reported.then(() => reply.result as Result));
          else if ("error" in reply) reject(reply.error);
          else reported = inBackground(reported.then(() => onProgress?.(reply.done)));
        });
        worker.on("error", (error) => {
          this.workers.delete(worker);
          reject(error);
        });
        worker.postMessage({ task, job }, buffersOf(job));
      });
    } finally {
      this.give(worker.removeAllListeners("message").removeAllListeners("error"));
    }
  }

  /** Callers have awaited their jobs by now. */
  async close(): Promise<void> {
    while (this.idle.length > 0) this.endIdle();
    await Promise.all(this.ending);
  }

  private take(queue: ((worker: Worker) => void)[]): Worker | Promise<Worker> {
    const idle = this.idle.pop();
    clearTimeout(idle?.timer);
    if (idle) return idle.worker;
    return this.workers.size < this.size ? this.start() : new Promise((resolve) => queue.push(resolve));
  }

  private give(worker: Worker): void {
    const isAlive = this.workers.has(worker);
    const next = this.urgent.shift() ?? this.waiting.shift();
    if (next) next(isAlive ? worker : this.start());
    else if (isAlive) this.idle.push({ worker, timer: setTimeout(() => this.endIdle(), IDLE_MS) });
  }

  /** Ends the thread that has waited longest. */
  private endIdle(): void {
    const { worker, timer } = this.idle.shift() as (typeof this.idle)[number];
    clearTimeout(timer);
    this.workers.delete(worker);
    this.ending.push(worker.terminate());
  }

  private start(): Worker {
    const worker = new Worker(join(PACKAGE_DIR, "dist/thread.js"), {
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 12 },
    });
    this.workers.add(worker);
    return worker;
  }
}
