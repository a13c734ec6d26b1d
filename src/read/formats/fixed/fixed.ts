import { isAscii } from "node:buffer";
import { rangeOf } from "../../../contract/positions.js";
import { quotedList } from "../../../text.js";
import { RETURN, SPACE } from "../../ascii.js";
import { MAX_TITLE_ROWS, skipTest } from "../../header.js";
import type { Sink } from "../../spool/sink.js";
import type { FormatInput } from "../format.js";
import { notePadded, wantedTest } from "../lines.js";
import { MAX_RECORD_BYTES, recordTooLong } from "../text-window.js";
import { Utf8Guard } from "../utf8-guard.js";
import { LineLength } from "./length.js";
import { looksFixedWidth } from "./sniff.js";

export { sniff } from "./sniff.js";

/** Old programs end a file with this byte. */
const END_OF_FILE = 0x1a;
const BLOCK_CELLS = 1 << 14;

/** A contract says so with `at`. Only `infer`, which has no columns yet, goes by the text. */
export function isFixedWidth(input: FormatInput): boolean | Promise<boolean> {
  const { columns } = input.layout;
  return columns.length === 0 ? looksFixedWidth(input) : columns.some(({ at }) => at !== undefined);
}

/** Reads a row from each line, with each cell at its column's characters. */
export async function read(input: FormatInput, sink: Sink): Promise<undefined> {
  const window = await input.text();
  const reader = new FixedReader(await window.wholeLines(1), window.newline, sink);
  do {
    const text = await window.wholeLines(reader.line);
    reader.read(text);
    await window.advance(text.length);
  } while (window.bytes.length > 0);
  notePadded(reader.paddedRows, sink);
}

class FixedReader {
  line = 1;
  paddedRows = 0;
  private readonly ranges: { start: number; end: number; keepsSpaces: boolean }[];
  private readonly fields: number[];
  private readonly length: LineLength;
  private readonly encoding: Utf8Guard;
  private readonly isWanted: ReturnType<typeof wantedTest>;
  private readonly isSkipped: ReturnType<typeof skipTest>;
  private readonly lines: Int32Array;
  private readonly bounds: Int32Array;
  private rows = 0;
  private hasDropped = false;

  constructor(
    head: Buffer,
    private readonly newline: number,
    private readonly sink: Sink,
  ) {
    const { layout } = sink;
    this.ranges = layout.columns.map(({ at, trim }) => ({
      ...(at === undefined ? { start: 0, end: 0 } : rangeOf(at)),
      keepsSpaces: trim === false,
    }));
    this.fields = layout.columns.map((_, column) => column);
    for (const { name, at, derive } of layout.columns)
      if (at === undefined && !derive) sink.leftOut.push({ kind: "absent", name: quotedList([name]) });
    this.encoding = new Utf8Guard(sink);
    this.isWanted = wantedTest(layout);
    this.isSkipped = skipTest(layout);
    const { skip = 0 } = layout.read;
    const lines = head.toString().split(String.fromCharCode(newline), skip + MAX_TITLE_ROWS);
    const rows = lines.slice(skip).map((line) => line.replace(/\r$/, ""));
    this.length = new LineLength(
      layout,
      rows.filter((line) => line.trim() !== "" && (this.isWanted?.(line) ?? true)),
    );
    this.length.refuseUnbroken(lines, sink.name);
    this.lines = new Int32Array(Math.ceil(BLOCK_CELLS / this.fields.length));
    this.bounds = new Int32Array(2 * this.fields.length * this.lines.length);
  }

  /** The text is whole lines. */
  read(text: Buffer): void {
    const isPlain = isAscii(text);
    this.encoding.startBlock(text);
    // The sink finds a NUL's column only where cells stand in the order of their columns.
    if (text.includes(0)) for (const column of this.fields) this.sink.withNul.add(column);
    let first = 0;
    for (let start = 0; start < text.length; this.line++) {
      const next = text.indexOf(this.newline, start) + 1;
      let end = next - 1;
      while (end > start && text[end - 1] === RETURN) end--;
      this.readLine(text, start, end, isPlain, first);
      start = next;
      if (this.rows < this.lines.length && start < text.length) continue;
      const { bounds, fields, rows, lines } = this;
      this.sink.addBlock(
        { bytes: text.subarray(first, start), bounds, width: fields.length, rows, lines },
        fields,
      );
      this.rows = 0;
      first = start;
    }
    this.encoding.endBlock();
  }

  /** `first` is where the block of rows starts in the text. */
  private readLine(text: Buffer, start: number, end: number, isPlain: boolean, first: number): void {
    const { sink, line, length, bounds } = this;
    if (end - start > MAX_RECORD_BYTES) throw recordTooLong(sink.name, line);
    let filled = end;
    while (filled > start && text[filled - 1] === SPACE) filled--;
    if (filled === start || (filled === start + 1 && text[start] === END_OF_FILE)) {
      sink.tally.blank++;
      return;
    }
    if (this.isLeftOut(text, start, end)) {
      sink.tally.skipped++;
      return;
    }
    if (this.encoding.rejects(text, start, end, line)) return;
    const offsets = isPlain ? undefined : characterOffsets(text, start, end);
    const characters = offsets?.length ?? end - start;
    const filledCharacters = characters - (end - filled);
    const problem = length.problem(characters, filledCharacters);
    if (problem) {
      sink.addBroken(text.subarray(start, end), line, "field_count", problem);
      return;
    }
    if (characters < length.least) this.paddedRows++;
    if (filledCharacters > length.end && !this.hasDropped) {
      sink.leftOut.push({ kind: "dropped", name: `the text after character ${length.end}` });
      this.hasDropped = true;
    }
    let index = 2 * this.ranges.length * this.rows;
    for (const range of this.ranges) {
      let from = offsets ? (offsets[range.start] ?? end) : Math.min(start + range.start, end);
      let to = offsets ? (offsets[range.end] ?? end) : Math.min(start + range.end, end);
      if (!range.keepsSpaces) {
        while (to > from && text[to - 1] === SPACE) to--;
        while (from < to && text[from] === SPACE) from++;
      }
      bounds[index++] = from - first;
      bounds[index++] = to - first;
    }
    this.lines[this.rows++] = line;
  }

  private isLeftOut(text: Buffer, start: number, end: number): boolean {
    if (this.line <= (this.sink.layout.read.skip ?? 0)) return true;
    if (!this.isWanted && !this.isSkipped) return false;
    const line = text.toString("utf8", start, end);
    // A label is the line's first words, up to a wider gap or a number.
    const [label = ""] = line.trimStart().split(/ {2}| (?=[-\d])/, 1);
    return this.isWanted?.(line) === false || this.isSkipped?.(label) === true;
  }
}

/** Where each character of a line starts; nothing if each is one byte. */
function characterOffsets(text: Buffer, start: number, end: number): number[] | undefined {
  let at = start;
  while (at < end && (text[at] as number) < 0x80) at++;
  if (at === end) return undefined;
  const offsets: number[] = [];
  for (at = start; at < end; at++) if (((text[at] as number) & 0xc0) !== 0x80) offsets.push(at);
  return offsets;
}
