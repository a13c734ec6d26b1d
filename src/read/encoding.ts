import { isAscii, isUtf8 } from "node:buffer";
import { TextDecoder } from "node:util";
import { RefusedError, UsageError } from "../errors.js";
import { plural } from "../text.js";
import type { Sink } from "./spool/sink.js";

const BYTE_ORDER_MARKS: [hex: string, encoding: string][] = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
];

const SLICE_BYTES = 1 << 14;

/** Under `keep_garbled`, fewer UTF-8 accents than these are taken as garbled by the source itself. */
const LEAST_ACCENTS = 3;
const BYTES_PER_ACCENT = 1e6;

/** Takes each chunk, then nothing at the end. */
type Decoder = (chunk?: Buffer) => Uint8Array;

export const ENCODING_HINT =
  'If the file comes from Excel or Windows, set "encoding: windows-1252" under "read", or pass --encoding';

/** The text as UTF-8 bytes, by its byte order mark or else the declared encoding. UTF-8 passes unchecked. */
export async function* asUtf8(chunks: AsyncIterable<Buffer>, sink: Sink): AsyncGenerator<Uint8Array> {
  let decode: Decoder | undefined;
  for await (const chunk of chunks) {
    const mark = decode
      ? undefined
      : BYTE_ORDER_MARKS.find(([hex]) => chunk.toString("hex", 0, 3).startsWith(hex));
    decode ??= await decoderFor(mark?.[1] ?? sink.layout.read.encoding ?? "utf-8", sink);
    yield decode(mark ? chunk.subarray(mark[0].length / 2) : chunk);
  }
  if (decode) yield decode();
}

async function decoderFor(encoding: string, sink: Sink): Promise<Decoder> {
  const label = encoding.toLowerCase().replace(/[-_ ]/g, "");
  if (label === "utf8" || label === "utf8sig") return (chunk = Buffer.alloc(0)) => chunk;
  if (label.startsWith("utf")) return iconvDecoder(encoding, sink.name);
  // True Latin-1, where every byte is a character; the web's label of that name means Windows-1252.
  const isLatin1 = label === "latin1" || label === "iso88591";
  return refusingUtf8(isLatin1 ? latin1Decoder() : await iconvDecoder(encoding, sink.name), encoding, sink);
}

/** Refuses, at its end, a file that is UTF-8 throughout. The watch ends at the first byte that is not, which is any true accent. */
function refusingUtf8(decode: Decoder, encoding: string, { name, layout }: Sink): Decoder {
  let utf8: TextDecoder | undefined = new TextDecoder("utf-8", { fatal: true });
  let accents = 0;
  let bytes = 0;
  return (chunk) => {
    bytes += chunk?.length ?? 0;
    if (!utf8 || (chunk && isAscii(chunk))) return decode(chunk);
    try {
      accents += utf8.decode(chunk, { stream: chunk !== undefined }).replace(/\p{ASCII}+/gu, "").length;
    } catch {
      utf8 = undefined;
    }
    const least = layout.read.keep_garbled ? Math.max(LEAST_ACCENTS, bytes / BYTES_PER_ACCENT) : 1;
    if (utf8 && !chunk && accents >= least) {
      throw new RefusedError(
        `${name}: the text is UTF-8, and ${encoding} would garble its accents. Set "encoding: utf-8" under "read", or pass --encoding utf-8.`,
      );
    }
    return decode(chunk);
  };
}

async function iconvDecoder(encoding: string, file: string): Promise<Decoder> {
  const { default: iconv } = await import("iconv-lite");
  if (!iconv.encodingExists(encoding)) {
    throw new UsageError(
      `Unknown encoding "${encoding}". Use a name such as utf-8, windows-1252, latin1 or utf-16le.`,
    );
  }
  const decoder = iconv.getDecoder(encoding, { fatal: true });
  return (chunk) => {
    try {
      return Buffer.from((chunk ? decoder.write(chunk) : decoder.end()) ?? "");
    } catch {
      throw new RefusedError(
        `${file}: the text is not valid ${encoding}. Set the right "encoding" under "read", or pass --encoding.`,
      );
    }
  };
}

/** Works in slices and into one buffer, since fresh memory costs more than the decoding. Each result lasts until the next. */
function latin1Decoder(): Decoder {
  let text = Buffer.alloc(0);
  return (chunk = Buffer.alloc(0)) => {
    if (text.length < 2 * chunk.length) text = Buffer.allocUnsafeSlow(2 * chunk.length);
    let length = 0;
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) {
      const slice = chunk.subarray(at, at + SLICE_BYTES);
      length += isAscii(slice) ? slice.copy(text, length) : text.write(slice.toString("latin1"), length);
    }
    return text.subarray(0, length);
  };
}

/** Quarantines records that are not UTF-8, and refuses a file that is in another encoding throughout. */
export class EncodingGuard {
  private faults = 0;
  private firstLine = 0;
  private sawValidAccent = false;
  private blockIsValid = true;

  constructor(private readonly sink: Sink) {}

  /** Checks a block at once, so that its records need no check of their own. */
  startBlock(bytes: Buffer): void {
    if (isAscii(bytes)) {
      this.blockIsValid = true;
    } else {
      this.blockIsValid = isUtf8(bytes);
      this.sawValidAccent ||= this.blockIsValid;
    }
  }

  /** Whether the record was quarantined. */
  rejects(bytes: Buffer, start: number, end: number, line: number): boolean {
    if (this.blockIsValid) return false;
    const record = bytes.subarray(start, end);
    if (isUtf8(record)) {
      this.sawValidAccent ||= !isAscii(record);
      return false;
    }
    this.sink.addBroken(record, line, "encoding", `is not valid UTF-8. ${ENCODING_HINT}`);
    this.faults++;
    this.firstLine ||= line;
    return true;
  }

  endBlock(): void {
    const { records } = this.sink.tally;
    const typical = this.faults >= 2 && this.faults > records / 10 && !this.sawValidAccent;
    if (typical || this.faults > records / 2) {
      throw new RefusedError(
        `${this.sink.name}:${this.firstLine}: the file is not UTF-8 (${plural(this.faults, "record")} of ${records} so far). ${ENCODING_HINT}.`,
      );
    }
  }
}
