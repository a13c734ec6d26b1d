import { RefusedError } from "../../../errors.js";
import { CLOSE_ARRAY, COMMA, OPEN_ARRAY, RETURN } from "../../ascii.js";
import { Sink } from "../../spool/sink.js";
import type { FormatInput, SniffedLayout } from "../format.js";
import { countByte, MAX_RECORD_BYTES, recordTooLong, type TextWindow } from "../text-window.js";
import { type Envelope, findEnvelope } from "./envelope.js";
import { JsonRecords } from "./records.js";
import { endOfValue, isSpace, parsed, skipSpace } from "./scanner.js";
import { guessRecords, JsonSniffer } from "./sniff.js";

const HEAD_BYTES = 1 << 14;

/** Comments above the data, which JSON does not allow and people write all the same. */
const COMMENTS = /^(?:\s*(?:(?:\/\/|#)[^\r\n]*(?=[\r\n])|\/\*(?:[^*]|\*(?!\/))*\*\/))*/;

const JSON_LINES_NAME = /\.(jsonl|ndjson)(\.gz)?$/i;
/** The start of an array of records, as against an array that is itself a row. */
const RECORD_ARRAY = /^\s*\[\s*([{[]|\]\s*$|$)/;

/** Whether text starts as JSON records do, and not as a header such as `[id],[name]`; or is named as JSON Lines. */
export async function isJson({ name, text }: FormatInput): Promise<boolean> {
  const head = (await text()).bytes.toString("latin1", 0, HEAD_BYTES).replace(COMMENTS, "");
  const startsRecords = /^\s*(\{\s*["}]|\[\s*(\{|\]\s*$|\[\s*(["\]\d-]|null|true|false)))/.test(head);
  return startsRecords || startsWithRow(head) || JSON_LINES_NAME.test(name);
}

function startsWithRow(head: string): boolean {
  const line = Buffer.from(/^\s*(\[.*)/.exec(head)?.[1] ?? "");
  return Array.isArray(parsed(line, 0, line.length));
}

export async function read({ text }: FormatInput, sink: Sink): Promise<undefined> {
  const window = await text();
  sink.tally.title += await skipComments(window);
  await readRecords(window, sink, new JsonRecords(sink, window.newline));
}

/** Reads all the records, and keeps none. */
export async function sniff({ name, layout, text }: FormatInput): Promise<SniffedLayout> {
  const window = await text();
  const title = await skipComments(window);
  const records = JSON_LINES_NAME.test(name) ? undefined : guessRecords(window);
  const read = { ...layout.read, ...(records !== undefined && { records }) };
  const nowhere = { addBlock: (): void => {} };
  const sink = new Sink(name, { ...layout, read }, 0, { rows: nowhere, broken: nowhere });
  sink.tally.title = title;
  const sniffer = new JsonSniffer();
  await readRecords(window, sink, new JsonRecords(sink, window.newline, sniffer));
  const found = sniffer.layout(name);
  return { ...found, read: { ...read, ...found.read } };
}

/** Returns how many lines the comments took. */
async function skipComments(window: TextWindow): Promise<number> {
  const [comments = ""] = COMMENTS.exec(window.bytes.toString("latin1", 0, HEAD_BYTES)) ?? [];
  if (!comments) return 0;
  const start = skipSpace(window.bytes, comments.length);
  const lines = countByte(window.bytes.subarray(0, start), window.newline);
  await window.advance(start);
  return lines;
}

/** Reads records from an array, alone or in an envelope; or one after another, most often one a line. */
async function readRecords(window: TextWindow, sink: Sink, records: JsonRecords): Promise<void> {
  const envelope = await findEnvelope(window, sink);
  const head = window.bytes.toString("latin1", 0, HEAD_BYTES);
  const isArray = RECORD_ARRAY.test(head) || (/^\s*\[/.test(head) && !startsWithRow(head));
  if (envelope || isArray || /^\s*\{[ \t]*[\r\n]/.test(head))
    await readValues(window, records, sink, envelope);
  else await readLines(window, records, sink);
}

/** JSON Lines. A broken record ends with its line, so the next one is still read. */
async function readLines(window: TextWindow, records: JsonRecords, sink: Sink): Promise<void> {
  const { newline } = window;
  const { tally } = sink;
  let line = 1 + tally.title;
  let counted = tally.title;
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
  records.finish();
  const explained = tally.records + tally.blank + tally.title + tally.skipped + records.headerRows;
  if (explained !== counted)
    throw new Error(`${sink.name} has ${counted} lines, but ${explained} were accounted for.`);
}

/** Records that may span lines. Brackets and quotes say where each ends. */
async function readValues(
  window: TextWindow,
  records: JsonRecords,
  sink: Sink,
  envelope: Envelope | undefined,
): Promise<void> {
  const { newline } = window;
  const first = skipSpace(window.bytes, 0);
  let inArray = window.bytes[first] === OPEN_ARRAY;
  let at = inArray ? first + 1 : first;
  let line = 1 + sink.tally.title + countByte(window.bytes.subarray(0, at), newline);
  let isClosed = false;
  const refuse = (cause: string): RefusedError =>
    new RefusedError(`${sink.name}:${line}: ${cause}. Check that the file is whole, valid JSON.`, {
      code: "damaged",
    });
  for (;;) {
    const text = window.bytes;
    records.startText(text);
    while (at < text.length) {
      const byte = text[at];
      if (isSpace(byte) || ((inArray || envelope?.isOpen) && byte === COMMA)) {
        if (byte === newline) line++;
        at++;
      } else if (isClosed) {
        throw refuse("text follows the end of the array");
      } else if (inArray && byte === CLOSE_ARRAY) {
        isClosed = !envelope;
        inArray = false;
        at++;
      } else if (envelope && !inArray) {
        const end = envelope.pass(text, at, line);
        if (end < 0) break;
        if (end === at) throw refuse("the text around the records is not valid");
        line += countByte(text.subarray(at, end), newline);
        inArray = envelope.isAtRecords;
        at = end;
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
    if (window.isLast && (at < text.length || inArray || envelope?.isOpen))
      throw refuse("the JSON is cut short");
    if (window.isLast) return records.finish();
    if (text.length - at > MAX_RECORD_BYTES) throw recordTooLong(sink.name, line);
    await window.advance(at);
    at = 0;
  }
}
