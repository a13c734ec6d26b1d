import { RefusedError } from "../../../errors.js";
import { CLOSE_ARRAY, COMMA, OPEN_ARRAY, RETURN } from "../../ascii.js";
import { Sink } from "../../spool/sink.js";
import type { FormatInput, SniffedLayout } from "../format.js";
import { noColumns } from "../sniff.js";
import { countByte, MAX_RECORD_BYTES, recordTooLong, type TextWindow } from "../text-window.js";
import { JsonRecords } from "./records.js";
import { endOfValue, isSpace, skipSpace } from "./scanner.js";

const HEAD_BYTES = 1 << 14;

/** Comments above the data, which JSON does not allow and people write all the same. */
const COMMENTS = /^(?:\s*(?:(?:\/\/|#)[^\r\n]*(?=[\r\n])|\/\*(?:[^*]|\*(?!\/))*\*\/))*/;

/** Whether text starts as JSON records do, and not as a header such as `[id],[name]`; or is named as JSON Lines. */
export async function isJson({ name, text }: FormatInput): Promise<boolean> {
  const head = (await text()).bytes.toString("latin1", 0, HEAD_BYTES).replace(COMMENTS, "");
  return /^\s*(\{\s*["}]|\[\s*(\{|\]\s*$))/.test(head) || /\.(jsonl|ndjson)(\.gz)?$/i.test(name);
}

export async function read({ text }: FormatInput, sink: Sink): Promise<undefined> {
  await readObjects(await text(), sink);
}

/** Any record may bring a new key, so this reads them all and keeps none. */
export async function sniff({ name, layout, text }: FormatInput): Promise<SniffedLayout> {
  const nowhere = { addBlock: (): void => {}, drain: async (): Promise<void> => {} };
  const keys = await readObjects(await text(), new Sink(name, layout, 0, { rows: nowhere, broken: nowhere }));
  if (keys.length === 0) throw noColumns(name);
  return { read: layout.read, fields: keys.map((label) => ({ label })) };
}

/** Reads an array of objects, or objects one after another, most often one a line. Returns the keys that name no column. */
async function readObjects(window: TextWindow, sink: Sink): Promise<string[]> {
  const { newline } = window;
  const [comments = ""] = COMMENTS.exec(window.bytes.toString("latin1", 0, HEAD_BYTES)) ?? [];
  if (comments) {
    const start = skipSpace(window.bytes, comments.length);
    sink.tally.title += countByte(window.bytes.subarray(0, start), newline);
    await window.advance(start);
  }
  const records = new JsonRecords(sink, newline);
  const spansLines = /^\s*(\[|\{[ \t]*[\r\n])/.test(window.bytes.toString("latin1", 0, HEAD_BYTES));
  await (spansLines ? readValues : readLines)(window, records, sink);
  records.bindKeys();
  return [...records.dropped];
}

/** JSON Lines. A broken record ends with its line, so the next one is still read. */
async function readLines(window: TextWindow, records: JsonRecords, sink: Sink): Promise<void> {
  const { newline } = window;
  const { tally } = sink;
  let line = 1 + tally.title;
  let counted = 0;
  do {
    const text = await window.wholeLines(line);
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

/** Records that may span lines. Brackets and quotes say where each ends. */
async function readValues(window: TextWindow, records: JsonRecords, sink: Sink): Promise<void> {
  const { newline } = window;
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
