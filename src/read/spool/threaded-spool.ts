import { once } from "node:events";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { PACKAGE_DIR } from "../../package.js";
import { type CellBlock, SLACK } from "./pages.js";
import type { SpoolColumn } from "./row-group.js";
import { checkRowCount, Spool } from "./spool.js";

/** Below this much text, a thread costs more to start than it saves. */
const MIN_THREAD_BYTES = 24 << 20;
const MESSAGE_BYTES = 4 << 20;
const MAX_PENDING_MESSAGES = 4;

/** Blocks for the thread's spool, which lie in shared memory. An undefined message tells it to finish. */
export interface Message {
  memory: SharedArrayBuffer;
  calls: Parameters<Spool["addBlock"]>[];
}

/** A spool that, for a large input, lays out its columns in a second thread while this one scans. */
export class ThreadedSpool {
  rows = 0;
  /** The size of the input being read. At the first row, this decides whether a thread is started. */
  expectedBytes = 0;
  /** The columns that have any value, once the spool is finished. */
  usedColumns: ReadonlySet<string> = new Set();
  private local: Spool | undefined;
  private worker: Worker | undefined;
  private failure: Error | undefined;
  private message: Message | undefined;
  private used = 0;
  private pending = 0;
  private readonly spare: SharedArrayBuffer[] = [];

  constructor(
    readonly path: string,
    private readonly columns: readonly SpoolColumn[],
  ) {}

  addBlock(block: CellBlock, fields: readonly number[], file: number): void {
    if (block.rows === 0) return;
    if (this.rows === 0 && this.expectedBytes >= MIN_THREAD_BYTES && availableParallelism() > 1)
      this.startThread();
    this.rows += block.rows;
    checkRowCount(this.rows);
    if (this.worker) this.pack(block, fields, file);
    else this.localSpool().addBlock(block, fields, file);
  }

  async drain(): Promise<void> {
    await this.local?.drain();
    this.send();
    await this.waitForThread(MAX_PENDING_MESSAGES);
  }

  async finish(): Promise<void> {
    if (this.local) this.usedColumns = await this.local.finish();
    this.send();
    this.post(undefined);
    await this.waitForThread(0);
  }

  async close(): Promise<void> {
    await this.local?.close();
    await this.worker?.terminate();
  }

  private localSpool(): Spool {
    this.local ??= new Spool(this.path, this.columns);
    return this.local;
  }

  private startThread(): void {
    const workerData = [this.path, this.columns];
    this.worker = new Worker(join(PACKAGE_DIR, "dist/read/spool/spool-thread.js"), {
      workerData,
      execArgv: [],
    })
      .on("error", (error) => (this.failure = error))
      .on("message", (reply: SharedArrayBuffer | ReadonlySet<string>) => {
        this.pending--;
        if (reply instanceof SharedArrayBuffer) this.spare.push(reply);
        else this.usedColumns = reply;
      });
  }

  private pack(
    { bytes, bounds, width, rows, lines }: CellBlock,
    fields: readonly number[],
    file: number,
  ): void {
    const offsets = 2 * width * rows;
    const size = 4 * (offsets + rows + Math.ceil((bytes.length + SLACK) / 4));
    const { memory, calls } = this.messageWithRoom(size);
    const copy = {
      bounds: new Int32Array(memory, this.used, offsets),
      lines: new Int32Array(memory, this.used + 4 * offsets, rows),
      bytes: Buffer.from(memory, this.used + 4 * (offsets + rows), bytes.length),
    };
    copyShared(bounds, copy.bounds);
    copyShared(lines, copy.lines);
    copyShared(bytes, copy.bytes);
    this.used += size;
    calls.push([{ ...copy, width, rows }, fields, file]);
  }

  private messageWithRoom(size: number): Message {
    if (this.message && this.used + size <= this.message.memory.byteLength) return this.message;
    this.send();
    const spare = size <= MESSAGE_BYTES ? this.spare.pop() : undefined;
    this.message = { memory: spare ?? new SharedArrayBuffer(Math.max(size, MESSAGE_BYTES)), calls: [] };
    this.used = 0;
    return this.message;
  }

  private send(): void {
    if (this.message) this.post(this.message);
    this.message = undefined;
  }

  private post(message: Message | undefined): void {
    if (!this.worker) return;
    this.pending++;
    this.worker.postMessage(message);
  }

  private async waitForThread(maxPending: number): Promise<void> {
    while (this.worker && this.pending > maxPending && !this.failure) await once(this.worker, "message");
    if (this.failure) throw this.failure;
  }
}

/** Fills the target from the start of the source. `set` would copy into shared memory a word at a time. */
function copyShared(source: ArrayBufferView, target: ArrayBufferView): void {
  const bytesOf = ({ buffer, byteOffset }: ArrayBufferView): Buffer =>
    Buffer.from(buffer, byteOffset, target.byteLength);
  bytesOf(target).fill(bytesOf(source));
}
