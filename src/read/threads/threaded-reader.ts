import { THREAD_LIMITS } from "../../runtime/thread-limits.js";
import type { Workspace } from "../../runtime/workspace.js";
import { isText } from "../formats/index.js";
import type { Layout } from "../header.js";
import type { Content, Location } from "../inputs/unpack.js";
import type { Findings } from "../spool/sink.js";
import type { Spool } from "../spool/spool.js";
import { cutsOf, joinFindings } from "./pieces.js";
import {
  fingerprintOf,
  type PieceJob,
  type ReadJob,
  type Written,
  type WrittenPiece,
  type WrittenWhole,
} from "./tasks.js";

/** An input whose cells are in the spools' files. */
export interface ThreadedRead {
  sizeBytes: number;
  fingerprint: string;
  findings: Findings;
  /** In order, each with the number of lines that it has. */
  parts: { segments: Written["segments"]; lines: number }[];
}

/** About how much larger a gzip's text is than the file. */
const GZIP_RATIO = 4;

/**
 * Reads large inputs on the run's threads: several at once, and delimited files in pieces.
 * It reports no fault. What fails here is read again by the main thread, which meets the fault in its order.
 */
export class ThreadedReader {
  private readonly stop: Int32Array = newFlag();
  private readonly running = new Set<Promise<unknown>>();
  private readonly onAbort = (): number => Atomics.store(this.stop, 0, 1);
  private bytesSeen = 0;

  constructor(
    private readonly layout: Layout,
    private readonly spools: Record<"rows" | "broken", Spool>,
    private readonly workspace: Workspace,
  ) {
    workspace.options.signal?.addEventListener("abort", this.onAbort);
  }

  /** Whether the batch's next content is worth a thread. */
  takes(content: Content, fileBytes: number): content is Content & { location: Location } {
    const bytes = content.size ?? GZIP_RATIO * fileBytes;
    this.bytesSeen += bytes;
    const isLarge = this.workspace.threads.isStarted || this.bytesSeen >= THREAD_LIMITS.batchBytes;
    return isLarge && bytes >= THREAD_LIMITS.inputBytes && !!content.location && isText(content.signature);
  }

  /** Gives nothing if the read has failed. */
  read(
    { name, size, signature, location }: Content & { location: Location },
    identity: string | undefined,
  ): Promise<ThreadedRead | undefined> {
    const { read, columns, extra_columns, isInferring } = this.layout;
    const job: ReadJob = {
      content: { name, size, signature, location },
      layout: { read, columns, extra_columns, isInferring },
      identity,
      spools: { rows: this.spools.rows.share(), broken: this.spools.broken.share() },
      stops: [this.stop],
    };
    const cuts =
      location.kind === "file" ? cutsOf(location.path, size ?? 0, this.workspace.threads.size) : [];
    const reading = (
      cuts.length > 2 ? this.inPieces(job, cuts).catch(() => this.whole(job)) : this.whole(job)
    )
      .catch(() => undefined)
      .finally(() => this.running.delete(reading));
    this.running.add(reading);
    return reading;
  }

  /** Stops what is still being read. */
  async close(): Promise<void> {
    this.workspace.options.signal?.removeEventListener("abort", this.onAbort);
    this.onAbort();
    await Promise.all(this.running);
  }

  private async whole(job: ReadJob): Promise<ThreadedRead> {
    const { segments, ...read } = await this.workspace.threads.run<ReadJob, WrittenWhole>(
      "readWhole",
      job,
      (done) => this.report(job, done),
    );
    this.report(job, read.sizeBytes, read.sizeBytes);
    return { ...read, parts: [{ segments, lines: 0 }] };
  }

  /** Each piece is read as if a record starts it. That is true of all when each ends with a whole record. */
  private async inPieces(whole: ReadJob, cuts: readonly number[]): Promise<ThreadedRead> {
    const { threads } = this.workspace;
    const stop = newFlag();
    const job = { ...whole, stops: [...whole.stops, stop] };
    const done = cuts.map(() => 0);
    const pieces = cuts.slice(1).map((end, index) =>
      threads.run<PieceJob, WrittenPiece>(
        "readCsvPiece",
        { ...job, start: cuts[index] ?? 0, end },
        (bytes) => {
          done[index] = bytes;
          this.report(
            job,
            done.reduce((sum, each) => sum + each),
          );
        },
      ),
    );
    const fingerprint = job.identity ?? fingerprintOf(job);
    try {
      const [digest, ...parts] = await Promise.all([fingerprint, ...pieces]);
      return {
        sizeBytes: cuts.at(-1) ?? 0,
        fingerprint: digest,
        findings: joinFindings(parts, job.content.name),
        parts,
      };
    } finally {
      Atomics.store(stop, 0, 1);
      await Promise.allSettled([fingerprint, ...pieces]);
    }
  }

  private report({ content }: ReadJob, done: number, total = content.size ?? Number.POSITIVE_INFINITY): void {
    this.workspace.options.onProgress?.({
      kind: "progress",
      task: `reading ${content.name}`,
      done,
      total,
      unit: "bytes",
    });
  }
}

function newFlag(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4));
}
