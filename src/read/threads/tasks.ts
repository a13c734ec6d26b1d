import { fileChunks } from "../../runtime/file-chunks.js";
import type { Workspace } from "../../runtime/workspace.js";
import { readContent, withInput } from "../content.js";
import { asUtf8, encodingOfPieces } from "../encoding.js";
import { type PieceResult, readPiece } from "../formats/csv/csv.js";
import { formatOf } from "../formats/index.js";
import { TextWindow } from "../formats/text-window.js";
import type { Layout } from "../header.js";
import { Fingerprint } from "../inputs/fingerprint.js";
import { type Content, chunksAt, type Location } from "../inputs/unpack.js";
import { type Findings, Sink } from "../spool/sink.js";
import { type Segment, type SpoolFile, SpoolWriter } from "../spool/writer.js";

/** The reading that a thread does. It numbers its input 0, and a piece's lines from 1. */

export interface ReadJob {
  content: Pick<Content, "name" | "size" | "signature"> & { location: Location };
  layout: Layout;
  identity: string | undefined;
  spools: Record<"rows" | "broken", SpoolFile>;
  /** In shared memory. The job gives up once any of them is 1. */
  stops: Int32Array[];
}

export interface PieceJob extends ReadJob {
  /** Each lies at the start of a line, or at the file's end. */
  start: number;
  end: number;
}

export interface Written {
  findings: Findings;
  segments: Record<"rows" | "broken", Segment>;
}

export interface WrittenWhole extends Written {
  sizeBytes: number;
  fingerprint: string;
}

export type WrittenPiece = Written & PieceResult;

type Report = (bytes: number) => void;

/** The last job's writer, whose pages have grown to their full size. */
let spare: SpoolWriter | undefined;

export function readWhole(job: ReadJob, report: Report): Promise<WrittenWhole> {
  return spooling(job, async (sink) => {
    const chunks = (): AsyncIterable<Buffer> => watched(chunksAt(job.content.location), job, report);
    const { sizeBytes, fingerprint } = await readContent(
      contentOf(job, chunks),
      job.identity,
      sink,
      NO_WORKSPACE,
    );
    return { sizeBytes, fingerprint };
  });
}

/** Throws unless the input is delimited text, and the piece reads as it would in the whole. */
export function readCsvPiece(job: PieceJob, report: Report): Promise<WrittenPiece> {
  const { content, layout, start, end } = job;
  const { name, signature, location } = content;
  const whole = contentOf(job, () => watched(chunksAt(location), job));
  return spooling(job, (sink) =>
    withInput(whole, layout, NO_WORKSPACE, async (input) => {
      const encoding = encodingOfPieces(signature, layout.read.encoding);
      if (!encoding || (await formatOf(input)).name !== "csv") throw new Error(`${name} cannot be cut.`);
      const text = asUtf8(watched(fileChunks(location.path, start, end), job, report), encoding, name);
      try {
        const place = { isFirst: start === 0, isLast: end === content.size };
        return await readPiece(await input.text(), await TextWindow.open(name, text), place, sink);
      } finally {
        await text.return(undefined);
      }
    }),
  );
}

/** The main thread does this while the others read the pieces, since a checksum cannot be cut. */
export function fingerprintOf(job: ReadJob): Promise<string> {
  return Fingerprint.of(watched(chunksAt(job.content.location), job));
}

/** The formats of text use neither the engine nor scratch space. */
const NO_WORKSPACE = { options: {} } as Workspace;

function contentOf({ content }: ReadJob, chunks: Content["chunks"]): Content {
  return { ...content, chunks, path: () => Promise.reject(new Error("A thread reads only text.")) };
}

async function spooling<T>(
  { content, layout, spools }: ReadJob,
  read: (sink: Sink) => Promise<T>,
): Promise<T & Written> {
  const rows = spare?.file.path === spools.rows.path ? spare : new SpoolWriter(spools.rows);
  const broken = new SpoolWriter(spools.broken);
  // A job that fails leaves rows in its writer.
  spare = undefined;
  const sink = new Sink(content.name, layout, 0, { rows, broken });
  const result = await read(sink);
  sink.flush();
  const segments = { rows: rows.take(), broken: broken.take() };
  spare = rows;
  return { ...result, findings: sink.findings, segments };
}

async function* watched(
  chunks: AsyncIterable<Buffer>,
  { stops }: ReadJob,
  report?: Report,
): AsyncGenerator<Buffer> {
  let done = 0;
  for await (const chunk of chunks) {
    if (stops.some((stop) => Atomics.load(stop, 0) === 1)) throw new Error("The read was stopped.");
    done += chunk.length;
    report?.(done);
    yield chunk;
  }
}
