import { plural } from "../../../text.js";
import { LINE_FEED, SPACE, TAB } from "../../ascii.js";
import { continuesHeader, HeaderMatcher, skipTest } from "../../header.js";
import { Sink } from "../../spool/sink.js";
import type { FormatInput } from "../format.js";
import { notePadded, wantedTest } from "../lines.js";
import { RowShape } from "../row-shape.js";
import { countByte, MAX_RECORD_BYTES, recordTooLong, type TextWindow } from "../text-window.js";
import { Utf8Guard } from "../utf8-guard.js";
import { type CsvStart, findStart } from "./header.js";
import { CsvScanner, type QuoteFault } from "./scanner.js";

export { sniff } from "./sniff.js";

const SLICE_BYTES = 1 << 16;

const QUOTE_MESSAGES = {
  unclosed: "has a quote that is never closed",
  stray: 'has a quote inside a quoted field, where it must be doubled ("")',
  escape: "ends in a backslash, with no line after it",
};

export async function read(input: FormatInput, sink: Sink): Promise<undefined> {
  const window = await input.text();
  const start = findStart(await window.wholeLines(1), window.newline, sink);
  sink.leftOut.push(...start.binding.leftOut);
  const { reader } = await readRecords(window, start, sink, true);
  notePadded(reader.paddedRows, sink);
}

export interface PieceResult {
  lines: number;
  paddedRows: number;
}

/** Reads some lines of a file, under the header in `head`. Throws unless one reader of the whole file would do the same. */
export async function readPiece(
  head: TextWindow,
  piece: TextWindow,
  { isFirst, isLast }: { isFirst: boolean; isLast: boolean },
  sink: Sink,
): Promise<PieceResult> {
  const nowhere = { addBlock: (): void => {} };
  const headSink = isFirst ? sink : new Sink(sink.name, sink.layout, 0, { rows: nowhere, broken: nowhere });
  const found = findStart(await head.wholeLines(1), head.newline, headSink);
  headSink.leftOut.push(...found.binding.leftOut);
  const start = isFirst ? found : { ...found, position: 0, line: 1, header: undefined };
  piece.newline = head.newline;
  if (head.newline !== LINE_FEED || start.position > piece.bytes.length) throw cannotCut(sink);
  const { reader, lines } = await readRecords(piece, start, sink, isLast);
  const namesLines = !isFirst && sink.leftOut.some(({ kind }) => kind === "header");
  if (namesLines || !reader.standsAlone) throw cannotCut(sink);
  return { lines, paddedRows: reader.paddedRows };
}

function cannotCut({ name }: Sink): Error {
  return new Error(`${name} must be read whole.`);
}

/** Reads to the end of the window's text, and checks that every line is accounted for. */
async function readRecords(
  window: TextWindow,
  start: CsvStart,
  sink: Sink,
  endsFile: boolean,
): Promise<{ reader: CsvReader; lines: number }> {
  const { newline } = window;
  const reader = new CsvReader(start, sink);
  let lines = countByte(window.bytes.subarray(0, start.position), newline);
  for (let used = start.position; !window.isLast || used < window.bytes.length; ) {
    await window.advance(used);
    const text = await window.wholeLines(reader.line);
    // Counted first, because the reader unescapes in place.
    lines += countByte(text, newline);
    used = reader.read(text, window.isLast && endsFile);
    if (window.isLast && !endsFile && used < text.length) throw cannotCut(sink);
    lines -= countByte(text.subarray(used), newline);
  }
  const { records, blank, skipped, title } = sink.tally;
  const explained = records + reader.extraLines + blank + skipped + title + reader.headerLines;
  if (explained !== lines)
    throw new Error(`${sink.name} has ${lines} lines, but ${explained} were accounted for.`);
  return { reader, lines };
}

/** An 11-bit hash of a cell's length and first byte. */
function cellHash(bytes: Buffer, start: number, end: number): number {
  return (((end - start) & 0xf) << 7) | ((bytes[start] as number) & 0x7f);
}

/** Sorts records into rows, broken records and lines that hold no data. */
class CsvReader {
  /** Lines that records take beyond their first. */
  extraLines = 0;
  paddedRows = 0;
  readonly headerLines: number;
  private readonly scanner: CsvScanner;
  private readonly encoding: Utf8Guard;
  private readonly isSkipped: ReturnType<typeof skipTest>;
  private readonly isWanted: ReturnType<typeof wantedTest>;
  private readonly matcher: HeaderMatcher;
  private readonly shape: RowShape;
  /** Marks the hash of each header label. Only a row with such a hash can be the header again. */
  private readonly labelHashes = new Uint8Array(1 << 11);
  private readonly firstLabel: number;
  private headerRowsLeft = 0;
  private lines: Int32Array = new Int32Array(1024);

  constructor(
    private readonly start: CsvStart,
    private readonly sink: Sink,
  ) {
    this.scanner = new CsvScanner(start.syntax, start.line);
    this.encoding = new Utf8Guard(sink);
    this.isSkipped = skipTest(sink.layout);
    this.isWanted = wantedTest(sink.layout);
    this.matcher = new HeaderMatcher(sink.layout);
    this.shape = new RowShape(sink.layout, start.binding);
    for (const label of start.binding.labels
      .filter(Boolean)
      .map((each) => Buffer.from(each.replaceAll('"', '""'))))
      this.labelHashes[cellHash(label, 0, label.length)] = 1;
    this.firstLabel = Math.max(0, start.binding.labels.findIndex(Boolean));
    if (start.header) this.passHeader();
    this.headerLines = start.header ? countByte(start.header, start.syntax.newline) + 1 : 0;
  }

  get line(): number {
    return this.scanner.line;
  }

  /** Whether nothing that it has met bears on how other lines of the file are read. */
  get standsAlone(): boolean {
    return this.headerRowsLeft === 0 && this.encoding.faults === 0;
  }

  /** Reads the whole records of the text, and returns how many bytes they took. */
  read(text: Buffer, isLast: boolean): number {
    let used = 0;
    // A slice stays in the processor's cache while each of its columns is copied out.
    for (let taken = 1; taken > 0 && used + 2 * SLICE_BYTES < text.length; used += taken) {
      const end = text.indexOf(this.start.syntax.newline, used + SLICE_BYTES) + 1;
      taken = this.readSlice(text.subarray(used, end), false);
    }
    used += this.readSlice(text.subarray(used), isLast);
    this.encoding.endBlock();
    return used;
  }

  private readSlice(text: Buffer, isLast: boolean): number {
    const { scanner, sink } = this;
    const { width, fields, unnamed } = this.start.binding;
    scanner.open(text, isLast);
    const isUtf8 = this.encoding.startBlock(text);
    const rows = this.scanRows(
      text,
      width,
      !isUtf8 || !!this.isSkipped || !!this.isWanted || unnamed.length > 0,
    );
    sink.addBlock(scanner.block(width, rows, this.lines), fields);
    return scanner.position;
  }

  /** Leaves the rows' cells in the scanner, and returns their number. */
  private scanRows(text: Buffer, width: number, checksEveryRecord: boolean): number {
    const { scanner, sink } = this;
    let rows = 0;
    while (scanner.next(2 * width * rows, width)) {
      const line = scanner.startLine;
      const index = 2 * width * rows;
      if (checksEveryRecord || !this.isOrdinary(text, index, width)) {
        this.extraLines += scanner.line - line - 1;
        if (this.setAside(text, index)) continue;
        if (scanner.line - line > 1) sink.tally.multiline++;
      }
      if (scanner.hasEscapes) scanner.unescape(index);
      if (rows === this.lines.length)
        this.lines = Int32Array.from({ length: 2 * rows }, (_, row) => this.lines[row] ?? 0);
      this.lines[rows++] = line;
    }
    return rows;
  }

  /** A quick test that nearly every row passes. It must fail for any record that `setAside` could take. */
  private isOrdinary(text: Buffer, index: number, width: number): boolean {
    const { start, end, fields, fault, line, startLine } = this.scanner;
    return (
      fault === undefined &&
      fields === width &&
      line - startLine === 1 &&
      end - start <= MAX_RECORD_BYTES &&
      this.headerRowsLeft === 0 &&
      !this.isBlank(text, start, end) &&
      !this.mayBeHeader(text, index)
    );
  }

  /** Skips or quarantines the last record unless it is a row. Returns whether it did. */
  private setAside(text: Buffer, index: number): boolean {
    const { scanner, sink } = this;
    const { binding } = this.start;
    const { start: position, startLine: line, end, fields, fault } = scanner;
    if (end - position > MAX_RECORD_BYTES) throw recordTooLong(sink.name, line);
    if (!fault && this.isBlank(text, position, end)) {
      sink.tally.blank++;
      return true;
    }
    const spansLines = !fault && scanner.line - line > 1 && fields === binding.width;
    // Before any skipping, which would take the joined rows with it.
    if (spansLines && this.rejectsJoinedRows(scanner.raw, index, line)) return true;
    if (this.headerRowsLeft > 0) {
      const continues = !fault && continuesHeader(this.cells(index), binding);
      this.headerRowsLeft = continues ? this.headerRowsLeft - 1 : 0;
      if (continues) {
        if (this.shape.fits(this.cells(index)))
          sink.leftOut.push({ kind: "header", name: `${sink.name}:${line}` });
        sink.tally.title++;
        return true;
      }
    }
    if (!fault && (this.restatesHeader(text, index, line) || this.isSkipped?.(this.firstText(index)))) {
      sink.tally.skipped++;
      return true;
    }
    if (this.isWanted && this.setsAsideUnwanted(this.isWanted)) return true;
    if (this.encoding.rejects(text, position, end, line)) return true;
    const message = fault ? this.quoteProblem(fault) : this.fieldCountProblem(index);
    if (message) sink.addBroken(scanner.raw, line, fault ? "quote" : "field_count", message);
    return message !== undefined;
  }

  /** Skips a record that `only_rows` does not ask for, unless a quote has joined it to a line that it does. */
  private setsAsideUnwanted(isWanted: (line: string) => boolean): boolean {
    const { scanner, sink } = this;
    const [first = "", ...rest] = scanner.raw.toString().split(/\r\n?|\n/);
    if (isWanted(first)) return false;
    const message = 'has a quote that joins it to a line that "only_rows" asks for';
    if (rest.some(isWanted)) sink.addBroken(scanner.raw, scanner.startLine, "quote", message);
    else sink.tally.skipped++;
    return true;
  }

  private quoteProblem(fault: QuoteFault): string {
    const { delimiter, hasBackslashes } = this.start.syntax;
    const problem = QUOTE_MESSAGES[fault];
    if (hasBackslashes) return problem;
    if (this.scanner.raw.includes('\\"'))
      return `${problem}. If the file writes \\" for a quote, set escape: '\\' under "read"`;
    return delimiter === TAB
      ? `${problem}. If the file quotes nothing, set "quote: none" under "read"`
      : problem;
  }

  private fieldCountProblem(index: number): string | undefined {
    const { width, unnamed } = this.start.binding;
    if (this.scanner.fields < width && this.sink.layout.read.short_rows === "pad") {
      this.scanner.pad(index, width);
      this.paddedRows++;
    }
    const { fields, bounds } = this.scanner;
    if (fields !== width)
      return `has too ${fields > width ? "many" : "few"} fields: ${fields} where ${width} are expected`;
    for (const field of unnamed) {
      const isEmpty = bounds[index + 2 * field] === bounds[index + 2 * field + 1];
      const message =
        isEmpty || this.scanner.text(index, field).trim() === "" ? undefined : this.sink.unnamedValue(field);
      if (message) return message;
    }
    return undefined;
  }

  /** Quarantines a record of several lines if they are rows between two stray quotes, and says whether they were. */
  private rejectsJoinedRows(record: Buffer, index: number, line: number): boolean {
    const { scanner, sink } = this;
    const { syntax, binding } = this.start;
    // Two rows have twice the separators of one, which spares most true multi-line cells a closer look.
    if (sink.layout.read.multiline || countByte(record, syntax.delimiter) < 2 * (binding.width - 1))
      return false;
    const [delimiter, newline] = [String.fromCharCode(syntax.delimiter), String.fromCharCode(syntax.newline)];
    if (!this.shape.isJoinedRows(this.cells(index), delimiter, newline)) return false;
    const message = `has a stray quote, which joins ${plural(scanner.line - line, "line")} that read as rows. If they are one cell, set "multiline: true" under "read"`;
    sink.addBroken(record, line, "quote", message);
    return true;
  }

  private restatesHeader(text: Buffer, index: number, line: number): boolean {
    const { scanner, start } = this;
    const { labels } = start.binding;
    if (!this.mayBeHeader(text, index)) return false;
    if (this.firstLabel >= scanner.fields || !labels.includes(scanner.text(index, this.firstLabel)))
      return false;
    const isRepeatedHeader = this.matcher.isRepeatedHeader(
      this.cells(index),
      start.binding,
      `${this.sink.name}:${line}`,
    );
    if (isRepeatedHeader) this.passHeader();
    return isRepeatedHeader;
  }

  private mayBeHeader(text: Buffer, index: number): boolean {
    const { bounds } = this.scanner;
    const first = index + 2 * this.firstLabel;
    return this.labelHashes[cellHash(text, bounds[first] as number, bounds[first + 1] as number)] === 1;
  }

  private passHeader(): void {
    this.headerRowsLeft = (this.sink.layout.read.header_rows ?? 1) - 1;
  }

  /** Whether the record has only separators, spaces and empty quotes, as a spreadsheet's empty row does. */
  private isBlank(text: Buffer, start: number, end: number): boolean {
    const { delimiter } = this.start.syntax;
    const { quote } = this.scanner;
    for (let at = start; at < end; at++) {
      const byte = text[at];
      if (byte === quote && text[at + 1] === quote && text[at + 2] !== quote) at++;
      else if (byte !== delimiter && byte !== SPACE && byte !== TAB) return false;
    }
    return true;
  }

  private cells(index: number): string[] {
    return this.scanner.cells(index, this.start.binding.width);
  }

  private firstText(index: number): string {
    for (let field = 0; field < Math.min(this.scanner.fields, this.start.binding.width); field++) {
      const text = this.scanner.text(index, field);
      if (text.trim() !== "") return text;
    }
    return "";
  }
}
