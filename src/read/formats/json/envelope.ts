import { pathKeys, pathText } from "../../../contract/positions.js";
import { quotedList } from "../../../text.js";
import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "../../ascii.js";
import { SettingsError } from "../../settings-error.js";
import type { Sink } from "../../spool/sink.js";
import { MAX_RECORD_BYTES, type TextWindow } from "../text-window.js";
import { JsonKeys } from "./keys.js";
import { endOfValue, membersOf, parsed, skipSpace } from "./scanner.js";

/** An envelope is an object with the records in one of its arrays, as APIs answer: `{"count": 2, "data": [...]}`. */

/** How deep in an envelope records are looked for. */
const MAX_SEARCH_DEPTH = 6;
const MAX_DEPTH = 1000;
const MAX_NOTED_ARRAYS = 100;

export interface InnerArray {
  keys: string[];
  /** The keys of its first object, or the texts of its first array. Nothing if it starts with neither. */
  labels: string[] | undefined;
  /** As far as the text goes. */
  bytes: number;
}

/** The arrays in the object at `start`, which the text may cut short. */
export function* arraysIn(text: Buffer, start: number, above: string[] = []): Generator<InnerArray> {
  for (const member of membersOf(text, start)) {
    const keys = [...above, keyOf(member.key)];
    const bytes = (member.end < 0 ? text.length : member.end) - member.start;
    if (text[member.start] === OPEN_ARRAY) yield { keys, labels: labelsAt(text, member.start), bytes };
    if (text[member.start] === OPEN_OBJECT && keys.length < MAX_SEARCH_DEPTH)
      yield* arraysIn(text, member.start, keys);
  }
}

/** The envelope that the text starts with; nothing if it starts with a record, or an array of them. */
export async function findEnvelope(window: TextWindow, sink: Sink): Promise<Envelope | undefined> {
  const { name, layout } = sink;
  const start = skipSpace(window.bytes, 0);
  if (window.bytes[start] !== OPEN_OBJECT || (layout.columns.length === 0 && !layout.read.records))
    return undefined;
  const columns = new JsonKeys(layout);
  const declared = layout.read.records === undefined ? undefined : pathKeys(layout.read.records);
  for (; ; await window.advance(0)) {
    const text = window.bytes;
    const ownKeys = [...membersOf(text, start)].map(({ key }) => keyOf(key));
    if (declared) {
      const isRecord =
        columns.fits(ownKeys) && !ownKeys.includes(declared[0] as string) && endOfValue(text, start) > 0;
      return isRecord ? undefined : new Envelope(declared, undefined, sink);
    }
    const ownCount = columns.countIn(ownKeys);
    if (ownCount === layout.columns.length) return undefined;
    const arrays = [...arraysIn(text, start)].filter(({ keys }) => !columns.nodeOf(keys[0] as string));
    const found = arrays.find(
      ({ labels = [] }) => columns.fits(labels) && columns.countIn(labels) > ownCount,
    );
    if (found) return new Envelope(found.keys, columns, sink);
    if (endOfValue(text, start) < 0 && !window.isLast && text.length <= MAX_RECORD_BYTES) continue;
    const endsFile = window.isLast && skipSpace(text, endOfValue(text, start)) === text.length;
    const isOnlyValue = endsFile || text.length > MAX_RECORD_BYTES;
    if (ownCount > 0 || arrays.length === 0 || !isOnlyValue) return undefined;
    const paths = arrays.map(({ keys }) => pathText(keys));
    throw new SettingsError(
      `${name}: neither the JSON object nor an array in it has the contract's columns`,
      `If the records are in ${arrayNames(paths, sink)}, name the array with "records" under "read".`,
      { code: "missing_columns" },
    );
  }
}

/** Walks through the text around the records, a token at a time, so that an envelope may have any size. */
export class Envelope {
  /** Whether the last token opened the array of records. */
  isAtRecords = false;
  /** The current key of each open object. */
  private readonly open: string[] = [];
  private readonly path: string;
  private isInOtherArray = false;
  private hasRecords = false;
  private notedArrays = 0;

  /** With `columns`, the contract did not name the array, so a second one that fits them refuses the file. */
  constructor(
    keys: readonly string[],
    private readonly columns: JsonKeys | undefined,
    private readonly sink: Sink,
  ) {
    this.path = pathText(keys);
  }

  get isOpen(): boolean {
    return this.open.length > 0;
  }

  /** Returns where the token at `at` ends: -1 if the text ends first, and `at` if it is not valid here. */
  pass(text: Buffer, at: number, line: number): number {
    const byte = text[at];
    this.isAtRecords = false;
    if (this.isInOtherArray) {
      this.isInOtherArray = byte !== CLOSE_ARRAY;
      return this.isInOtherArray ? endOfValue(text, at) : at + 1;
    }
    if (byte === OPEN_OBJECT) return this.open.push("") > MAX_DEPTH ? at : at + 1;
    if (!this.isOpen) return at;
    if (byte === OPEN_ARRAY) return this.openArray(text, at, line);
    if (byte === CLOSE_OBJECT) return this.closeObject(at, line);
    const end = endOfValue(text, at);
    const next = skipSpace(text, end);
    if (end < 0 || next === text.length) return -1;
    const value = parsed(text, at, end);
    if (value === undefined) return at;
    if (byte !== QUOTE || text[next] !== COLON) return end;
    this.open[this.open.length - 1] = value as string;
    return next + 1;
  }

  private openArray(text: Buffer, at: number, line: number): number {
    const { sink } = this;
    const path = pathText(this.open);
    if (path === this.path) {
      this.isAtRecords = this.hasRecords = true;
      return at + 1;
    }
    if (endOfValue(text, skipSpace(text, at + 1)) < 0) return -1;
    const labels = labelsAt(text, at);
    if (labels && this.columns?.fits(labels)) {
      throw new SettingsError(
        `${sink.name}:${line}: more than one array has the contract's columns`,
        `Choose ${arrayNames([this.path, path], sink)} with "records" under "read".`,
        { code: "ambiguous" },
      );
    }
    const name = `${arrayNames([path], sink)} of ${sink.name}`;
    const isNew =
      labels && this.notedArrays < MAX_NOTED_ARRAYS && !sink.leftOut.some((each) => each.name === name);
    if (isNew) {
      sink.leftOut.push({ kind: "array", name });
      this.notedArrays++;
    }
    this.isInOtherArray = true;
    return at + 1;
  }

  /** Pages may follow one another. One with no records is most often an API's error. */
  private closeObject(at: number, line: number): number {
    this.open.pop();
    if (this.isOpen) return at + 1;
    if (!this.hasRecords) {
      const name = this.columns ? arrayNames([this.path], this.sink) : quotedList([this.path]);
      throw new SettingsError(
        `${this.sink.name}:${line}: the JSON object that ends here has no records at ${name}`,
        'Check the file, and "records" under "read".',
        { code: "layout" },
      );
    }
    this.hasRecords = false;
    return at + 1;
  }
}

/** Records may be grouped under one of their own values, so a contract with a sensitive column is shown no key. */
function arrayNames(paths: readonly string[], { layout }: Sink): string {
  if (layout.columns.some(({ sensitive }) => sensitive)) return "one of its arrays";
  return `${paths.length > 1 ? "one of " : ""}${quotedList(paths)}`;
}

/** The labels of the first item of the array at `start`. */
function labelsAt(text: Buffer, start: number): string[] | undefined {
  const first = skipSpace(text, start + 1);
  if (text[first] === OPEN_OBJECT) return [...membersOf(text, first)].map(({ key }) => keyOf(key));
  const row = text[first] === OPEN_ARRAY ? parsed(text, first, endOfValue(text, first)) : undefined;
  return Array.isArray(row) ? row.map((cell) => (typeof cell === "string" ? cell : "")) : undefined;
}

function keyOf(written: string): string {
  return String(parsed(Buffer.from(written), 0, Buffer.byteLength(written)));
}
