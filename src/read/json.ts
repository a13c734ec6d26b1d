import { RefusedError } from "../errors.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import { wholeLines } from "./csv.js";
import { EncodingGuard } from "./encoding.js";
import { HeaderMatcher, unexpectedColumns } from "./header.js";
import { endOfValue, flatObjectPattern, membersOf, skipSpace } from "./json-scanner.js";
import { nativeNumber } from "./native.js";
import type { Sink } from "./sink.js";
import { countByte, MAX_RECORD_BYTES, type TextWindow } from "./window.js";

const [NEWLINE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT] = [0x0a, 0x2c, 0x5b, 0x5d, 0x7b];

const LONGEST_MATCHED = 100_000;
const MOST_MATCHED_KEYS = 300;

/** Whether text starts as JSON records do, and not as a header such as `[id],[name]`; or is named as JSON Lines. */
export function isJson(head: Buffer, name: string): boolean {
  return (
    /^\s*(\{\s*["}]|\[\s*(\{|\]\s*$))/.test(head.toString("latin1", 0, 4096)) ||
    /\.(jsonl|ndjson)(\.gz)?$/i.test(name)
  );
}

/** Reads an array of objects, or objects one after another, most often one a line. Returns the keys that name no column. */
export async function readJson(window: TextWindow, sink: Sink): Promise<string[]> {
  const records = new JsonRecords(sink);
  const head = window.bytes;
  const first = skipSpace(head, 0);
  const spansLines = /^\{[ \t]*\r?\n/.test(head.toString("latin1", first, first + 80));
  if (head[first] === OPEN_ARRAY || spansLines)
    await readValues(window, records, sink, head[first] === OPEN_ARRAY);
  else await readLines(window, records, sink);
  records.finish();
  return [...records.dropped];
}

async function readLines(window: TextWindow, records: JsonRecords, sink: Sink): Promise<void> {
  let [line, counted] = [1, 0];
  do {
    const text = await wholeLines(window, NEWLINE, sink, line);
    counted += countByte(text, NEWLINE);
    records.encoding.startBlock(text);
    for (let start = 0; start < text.length; line++) {
      const end = text.indexOf(NEWLINE, start);
      if (skipSpace(text, start) > end) sink.tally.blank++;
      else records.add(text, start, text[end - 1] === 0x0d ? end - 1 : end, line);
      start = end + 1;
    }
    records.encoding.endBlock();
    await sink.drain();
    await window.advance(text.length);
  } while (window.bytes.length > 0);
  const explained = sink.tally.records + sink.tally.blank;
  if (explained !== counted)
    throw new Error(`${sink.name} has ${counted} lines, but ${explained} were accounted for.`);
}

async function readValues(
  window: TextWindow,
  records: JsonRecords,
  sink: Sink,
  inArray: boolean,
): Promise<void> {
  let at = inArray ? skipSpace(window.bytes, 0) + 1 : 0;
  let line = 1 + countByte(window.bytes.subarray(0, at), NEWLINE);
  let closed = false;
  const refuse = (cause: string): RefusedError =>
    new RefusedError(`${sink.name}:${line}: ${cause}. Check that the file is whole, valid JSON.`);
  for (;;) {
    const text = window.bytes;
    records.encoding.startBlock(text);
    while (at < text.length) {
      const byte = text[at];
      if (skipSpace(text, at) > at || (inArray && byte === COMMA)) {
        if (byte === NEWLINE) line++;
        at++;
        continue;
      }
      if (closed) throw refuse("text follows the end of the array");
      closed = inArray && byte === CLOSE_ARRAY;
      const end = closed ? at + 1 : endOfValue(text, at);
      if (end < 0) break;
      if (end === at) throw refuse("a bracket closes nothing");
      if (!closed) records.add(text, at, end, line);
      line += countByte(text.subarray(at, end), NEWLINE);
      at = end;
    }
    records.encoding.endBlock();
    await sink.drain();
    if (window.isLast && (at < text.length || (inArray && !closed))) throw refuse("the JSON is cut short");
    if (window.isLast) return;
    if (text.length - at > MAX_RECORD_BYTES) throw refuse("the record is longer than 64 MiB");
    await window.advance(at);
    at = 0;
  }
}

/** Turns objects into rows. Values are cut from the text, so that a long number keeps its digits. */
class JsonRecords {
  readonly encoding: EncodingGuard;
  readonly dropped = new Set<string>();
  private readonly matcher: HeaderMatcher;
  /** Keys as they are written, with their columns. */
  private readonly columnByKey = new Map<string, number | undefined>();

  /** The keys of a recent record. Most records have the same, and one match then checks and splits them. */
  private shape: { pattern: RegExp; columns: (number | undefined)[] } | undefined;
  private misses = 0;

  constructor(private readonly sink: Sink) {
    this.encoding = new EncodingGuard(sink);
    this.matcher = new HeaderMatcher(sink.layout);
    for (const [index, { type }] of sink.layout.columns.entries())
      if (isTemporal(type)) sink.native.add(index);
  }

  add(text: Buffer, start: number, end: number, line: number): void {
    if (this.encoding.rejects(text, start, end, line)) return;
    const values =
      end - start < LONGEST_MATCHED && this.shape?.pattern.exec(text.toString("utf8", start, end));
    if (values) {
      const cells: (string | undefined)[] = [];
      for (const [member, column] of this.shape?.columns.entries() ?? []) {
        if (column !== undefined) cells[column] = this.cellOf(values[member + 1] as string, column);
      }
      this.sink.addRow(cells, line);
      return;
    }
    const raw = text.subarray(start, end);
    const cells = this.cellsOf(raw, line);
    if (typeof cells === "string") this.sink.addBroken(raw, line, "json", cells);
    else this.sink.addRow(cells, line);
  }

  /** A key may be left out of some objects, but not of all. */
  finish(): void {
    const { name, tally } = this.sink;
    if (tally.records === tally.broken || this.sink.layout.columns.length === 0) return;
    const columns = new Set(this.columnByKey.values());
    this.matcher.bind(
      this.sink.layout.columns
        .filter((_, index) => columns.has(index))
        .map((column) => column.header?.[0] ?? column.name),
      name,
    );
  }

  /** The cells, or what is wrong with the record. */
  private cellsOf(raw: Buffer, line: number): (string | undefined)[] | string {
    const start = skipSpace(raw, 0);
    try {
      JSON.parse(raw.toString());
    } catch {
      return "is not valid JSON";
    }
    if (raw[start] !== OPEN_OBJECT) return "is not a JSON object";
    const cells: (string | undefined)[] = [];
    const keys: string[] = [];
    for (const [key, keyEnd, at] of membersOf(raw, start)) {
      keys.push(raw.toString("utf8", key, keyEnd));
      const column = this.columnOf(keys.at(-1) as string, line);
      if (column === undefined) continue;
      if (column in cells) return `has the key ${raw.toString("utf8", key, keyEnd)} twice`;
      const value = raw.toString("utf8", at, endOfValue(raw, at));
      const cell = this.cellOf(value, column);
      if (cell && /\p{Cs}/u.test(cell)) return "has half of a surrogate pair, which is no character";
      cells[column] = cell;
    }
    // Making a pattern is slow, so a file of many shapes gets a new one only now and then.
    if (this.misses++ % 1000 === 0 && keys.length <= MOST_MATCHED_KEYS) {
      this.shape = {
        pattern: flatObjectPattern(keys),
        columns: keys.map((key) => this.columnByKey.get(key)),
      };
    }
    return cells;
  }

  private cellOf(value: string, column: number): string | undefined {
    if (value.startsWith('"')) return value.includes("\\") ? JSON.parse(value) : value.slice(1, -1);
    if (value === "null") return undefined;
    const type = this.sink.layout.columns[column]?.type ?? "text";
    return isNumeric(type) && /^[-\d]/.test(value) ? nativeNumber(value, column, this.sink) : value;
  }

  private columnOf(key: string, line: number): number | undefined {
    if (this.columnByKey.has(key)) return this.columnByKey.get(key);
    const column = this.matcher.columnOf(JSON.parse(key));
    if (column === undefined && this.sink.layout.extra_columns === "refuse") {
      throw new RefusedError(`${this.sink.name}:${line}: ${unexpectedColumns([JSON.parse(key)])}.`);
    }
    if (column === undefined && this.columnByKey.size >= 10_000) return undefined;
    if (column === undefined) this.dropped.add(JSON.parse(key));
    this.columnByKey.set(key, column);
    return column;
  }
}
