import { RefusedError } from "../../../errors.js";
import { CLOSE_ARRAY, COMMA, OPEN_ARRAY, RETURN } from "../../ascii.js";
import type { Sink } from "../../spool/sink.js";
import { countByte, MAX_RECORD_BYTES, recordTooLong, type TextWindow } from "../../window.js";
import { newlineOf, wholeLines } from "../csv/csv.js";
import { JsonRecords } from "./records.js";
import { endOfValue, isSpace, skipSpace } from "./scanner.js";

const HEAD_BYTES = 1 << 14;

/** Comments above the data, which JSON does not allow and people write all the same. */
const COMMENTS = /^(?:\s*(?:(?:\/\/|#)[^\r\n]*(?=[\r\n])|\/\*(?:[^*]|\*(?!\/))*\*\/))*/;

/** Whether text starts as JSON records do, and not as a header such as `[id],[name]`; or is named as JSON Lines. */
export function isJson(bytes: Buffer, name: string): boolean {
  const head = bytes.toString("latin1", 0, HEAD_BYTES).replace(COMMENTS, "");
  return /^\s*(\{\s*["}]|\[\s*(\{|\]\s*$))/.test(head) || /\.(jsonl|ndjson)(\.gz)?$/i.test(name);
}

/** Reads an array of objects, or objects one after another, most often one a line. Returns the keys that name no column. */
export async function readJson(window: TextWindow, sink: Sink): Promise<string[]> {
  const newline = newlineOf(window.bytes);
  const [comments = ""] = COMMENTS.exec(window.bytes.toString("latin1", 0, HEAD_BYTES)) ?? [];
  if (comments) {
    const start = skipSpace(window.bytes, comments.length);
    sink.tally.title += countByte(window.bytes.subarray(0, start), newline);
    await window.advance(start);
  }
  const records = new JsonRecords(sink, newline);
  const spansLines = /^\s*(\[|\{[ \t]*[\r\n])/.test(window.bytes.toString("latin1", 0, HEAD_BYTES));
  await (spansLines ? readValues : readLines)(window, newline, records, sink);
  records.bindKeys();
  return [...records.dropped];
}

/** A line is a record, so a broken one costs no more than its line. */
async function readLines(
  window: TextWindow,
  newline: number,
  records: JsonRecords,
  sink: Sink,
): Promise<void> {
  const { tally } = sink;
  let line = 1 + tally.title;
  let counted = 0;
  do {
    const text = await wholeLines(window, newline, sink, line);
    counted += countByte(text, newline);
    records.startText(text);
    for (let start = 0; start < text.length; line++) {
      const split = records.shapes.split(text, start);
      const isLine = text[split] === newline && records.shapes.lineBreaks === 0;
      const lineEnd = isLine ? split : text.indexOf(newline, start);
      const end = lineEnd > start && text[lineEnd - 1] === RETURN ? lineEnd - 1 : lineEnd;
      if (split < 0 && text.subarray(start, end).every(isSpace)) tally.blank++;
      else records.add(text, start, end, line, split === end);
      start = lineEnd + 1;
    }
    await records.endText();
    await window.advance(text.length);
  } while (window.bytes.length > 0);
  const explained = tally.records + tally.blank;
  if (explained !== counted)
    throw new Error(`${sink.name} has ${counted} lines, but ${explained} were accounted for.`);
}

/** Brackets and quotes say where a record ends. */
async function readValues(
  window: TextWindow,
  newline: number,
  records: JsonRecords,
  sink: Sink,
): Promise<void> {
  const first = skipSpace(window.bytes, 0);
  const inArray = window.bytes[first] === OPEN_ARRAY;
  let at = inArray ? first + 1 : first;
  let line = 1 + sink.tally.title + countByte(window.bytes.subarray(0, at), newline);
  let isClosed = false;
  const refuse = (cause: string): RefusedError =>
    new RefusedError(`${sink.name}:${line}: ${cause}. Check that the file is whole, valid JSON.`);
  for (;;) {
    const text = window.bytes;
    records.startText(text);
    while (at < text.length) {
      const byte = text[at];
      if (isSpace(byte) || (inArray && byte === COMMA)) {
        if (byte === newline) line++;
        at++;
      } else if (isClosed) {
        throw refuse("text follows the end of the array");
      } else if (inArray && byte === CLOSE_ARRAY) {
        isClosed = true;
        at++;
      } else {
        const split = records.shapes.split(text, at);
        const end = split < 0 ? endOfValue(text, at) : split;
        if (end < 0) break;
        if (end === at) throw refuse("a bracket closes nothing");
        records.add(text, at, end, line, split >= 0);
        line += split < 0 ? countByte(text.subarray(at, end), newline) : records.shapes.lineBreaks;
        at = end;
      }
    }
    await records.endText();
    if (window.isLast && (at < text.length || (inArray && !isClosed))) throw refuse("the JSON is cut short");
    if (window.isLast) return;
    if (text.length - at > MAX_RECORD_BYTES) throw recordTooLong(sink.name, line);
    await window.advance(at);
    at = 0;
  }
}
