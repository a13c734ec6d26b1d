import { isUtf8 } from "node:buffer";
import { RefusedError } from "../../../errors.js";
import { withoutSections, XmlError, XmlReader } from "../../../xml.js";
import { asUtf8 } from "../../encoding.js";
import type { ZipMember } from "../../inputs/zip.js";
import { MAX_RECORD_BYTES } from "../text-window.js";

const PIECE_BYTES = 1 << 19;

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

  /** Visits each element. The part is held whole, unless it is a `list` that can be cut before each `item`. */
  async parse(visit: (element: XmlReader) => void, cut?: { list: string; item: string }): Promise<void> {
    try {
      for await (const { xml, isFirst, isLast } of this.pieces(cut?.item)) {
        const reader = new XmlReader(xml, { within: cut && !isFirst ? [cut.list] : [], isLast });
        while (reader.next()) visit(reader);
      }
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** The XML in pieces of about `size` bytes, all but the first of which start with an `element`. */
  async *pieces(element?: string, size: number = PIECE_BYTES): AsyncGenerator<Piece> {
    let held: Buffer[] = [];
    let heldBytes = 0;
    let enough = size / 2;
    let count = 0;
    const joined = (): Buffer<ArrayBuffer> => {
      // A piece has memory of its own, so that it can be handed to a thread.
      const xml = Buffer.allocUnsafeSlow(heldBytes);
      held.reduce((at, bytes) => at + bytes.copy(xml, at), 0);
      return xml;
    };
    const piece = (xml: Buffer<ArrayBuffer>, isLast: boolean): Piece => {
      if (!isUtf8(xml)) throw new XmlError("its text is not UTF-8");
      return { xml, isFirst: count++ === 0, isLast };
    };
    for await (const chunk of this.chunks(size)) {
      held.push(chunk);
      heldBytes += chunk.length;
      if (element !== undefined && heldBytes > enough) {
        const xml = joined();
        const end = startOfLast(element, withoutSections(xml));
        held = [end > 0 ? Buffer.from(xml.subarray(end)) : xml];
        heldBytes -= end;
        // Doubling keeps the searches of one long row linear.
        enough = Math.min(2 * heldBytes + size / 2, MAX_RECORD_BYTES);
        if (end > 0) yield piece(xml.subarray(0, end), false);
      }
      if (heldBytes > MAX_RECORD_BYTES) {
        throw new RefusedError(
          `${this.file}: ${element ? "one row or text in " : ""}${this.member.name} takes more than 64 MiB. Save the sheet as CSV.`,
          { code: "too_large" },
        );
      }
    }
    yield piece(joined(), true);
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
function startOfLast(element: string, xml: Buffer): number {
  // A form control's position has a `row` too, which holds a number.
  const tag = new RegExp(String.raw`^<([\w.-]+:)?${element}([\s/]|>\s*<)`);
  for (let at = xml.lastIndexOf("<"); at > 0; at = xml.lastIndexOf("<", at - 1)) {
    if (tag.test(xml.toString("latin1", at, at + 64))) return at;
  }
  return 0;
}
