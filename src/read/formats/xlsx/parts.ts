import { isUtf8 } from "node:buffer";
import { RefusedError } from "../../../errors.js";
import { XmlError, type XmlHandlers, xmlParser } from "../../../xml.js";
import { asUtf8 } from "../../encoding.js";
import type { ZipMember } from "../../inputs/zip.js";
import { MAX_RECORD_BYTES } from "../text-window.js";

const PIECE_BYTES = 1 << 20;

/** Some of a part's XML, in UTF-8. */
export interface Piece {
  xml: Uint8Array<ArrayBuffer>;
  isFirst: boolean;
  isLast: boolean;
}

/** One XML file in a workbook's zip. */
export class Part {
  constructor(
    private readonly member: ZipMember,
    /** The workbook's name, for messages. */
    private readonly file: string,
    private readonly signal: AbortSignal | undefined,
  ) {}

  get size(): number {
    return this.member.size;
  }

  /** Parses the part. It is held whole, unless it can be cut before each `element`. */
  async parse(handlers: XmlHandlers, element?: string): Promise<void> {
    const parser = xmlParser(handlers);
    try {
      for await (const { xml } of this.pieces(element)) parser.write(Buffer.from(xml.buffer).toString());
      parser.end();
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** The XML in pieces of about `size` bytes, all but the first of which start with an `element`. */
  async *pieces(element?: string, size: number = PIECE_BYTES): AsyncGenerator<Piece> {
    let held: Buffer[] = [];
    let heldBytes = 0;
    let count = 0;
    const take = (isLast: boolean): Piece => {
      // A piece has memory of its own, so that it can be handed to a thread.
      const xml = Buffer.allocUnsafeSlow(held.reduce((sum, bytes) => sum + bytes.length, 0));
      held.reduce((at, bytes) => at + bytes.copy(xml, at), 0);
      [held, heldBytes] = [[], 0];
      if (!isUtf8(xml)) throw new XmlError("its text is not UTF-8");
      return { xml, isFirst: count++ === 0, isLast };
    };
    for await (const chunk of this.chunks(size)) {
      const end = element === undefined ? 0 : startOfLast(element, chunk);
      if (end > 0) {
        held.push(chunk.subarray(0, end));
        yield take(false);
      }
      held.push(chunk.subarray(end));
      heldBytes += chunk.length - end;
      if (heldBytes > MAX_RECORD_BYTES) {
        throw new RefusedError(
          `${this.file}: ${element ? "one row or text in " : ""}${this.member.name} takes more than 64 MiB. Save the sheet as CSV.`,
          { code: "too_large" },
        );
      }
    }
    yield take(true);
  }

  private async *chunks(size: number): AsyncGenerator<Buffer> {
    for await (const bytes of asUtf8(this.member.chunks(), "utf-8", this.file)) {
      this.signal?.throwIfAborted();
      for (let at = 0; at < bytes.length; at += size)
        yield Buffer.from(bytes.buffer, bytes.byteOffset + at, Math.min(size, bytes.length - at));
    }
  }

  /** Turns a fault in the XML into a refusal. */
  explain(error: unknown): unknown {
    return error instanceof XmlError ? damaged(this.file, `${this.member.name}: ${error.message}`) : error;
  }
}

export function damaged(file: string, cause: string): RefusedError {
  return new RefusedError(`${file}: the workbook is damaged (${cause}). Save it again as .xlsx or CSV.`, {
    code: "damaged",
  });
}

/** Where the last opening tag of an element starts, or 0. */
function startOfLast(element: string, chunk: Buffer): number {
  // A form control's position has a `row` too, which holds a number.
  const tag = new RegExp(String.raw`^<([\w.-]+:)?${element}([\s/]|>\s*<)`);
  for (let at = chunk.lastIndexOf("<"); at > 0; at = chunk.lastIndexOf("<", at - 1)) {
    if (!tag.test(chunk.toString("latin1", at, at + 64))) continue;
    // A CDATA section may hold a look-alike.
    const section = chunk.lastIndexOf("![CDATA[", at);
    if (section < 0 || section < chunk.lastIndexOf("]]>", at)) return at;
    at = section;
  }
  return 0;
}
