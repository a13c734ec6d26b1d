import { RefusedError, UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { isNumeric } from "../../sql/column-type.js";
import { quotedList } from "../../text.js";
import { HeaderMatcher, type Layout } from "../header.js";
import { timestampText } from "../value-text.js";

const CHUNK_CHARACTERS = 1 << 16;

/** Kinds of object that cannot be a record. */
const NO_RECORD = /^(null|\w*Array|ArrayBuffer|Blob|File|Map|Set|Date|Promise|URL|a stream)$/;

/** Records that a program gives, as JSON Lines. */
export async function* jsonLines(
  records: Iterable<object> | AsyncIterable<object>,
  layout: Layout,
  { signal }: RunOptions,
): AsyncGenerator<string> {
  const lines = new ObjectLines(layout, signal);
  // Awaiting each record of a plain iterable would cost more than writing it.
  if (Symbol.asyncIterator in Object(records)) {
    for await (const record of records) if (lines.add(record)) yield lines.take();
  } else if (Symbol.iterator in Object(records)) {
    for (const record of records as Iterable<object>) if (lines.add(record)) yield lines.take();
  } else {
    throw new UsageError(
      "Give the inputs as a path, a list of paths, { name, data } with bytes or a stream, or an iterable of objects.",
    );
  }
  lines.checkKeys();
  yield lines.take();
  if (lines.isEmpty) yield "[]";
}

interface Key {
  /** As it stands before its value. */
  label: string;
  column: number | undefined;
  /** Whether its column takes a time without a zone. */
  isLocal: boolean;
  /** Whether its column is an integer or a decimal. */
  isExact: boolean;
}

class ObjectLines {
  isEmpty = true;
  /** Starts with a byte order mark, which overrides the encoding that the contract declares for its files. */
  private text = "\ufeff";
  private readonly keys = new Map<string, Key>();
  private readonly matcher: HeaderMatcher;

  /** Whether any record had a key for a column. */
  private hasColumn = false;

  constructor(
    private readonly layout: Layout,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.matcher = new HeaderMatcher(layout);
  }

  /** Returns whether there is enough text to take. */
  add(record: object): boolean {
    this.signal?.throwIfAborted();
    const names = this.namesOf(record);
    let members = "";
    for (const name of names) {
      const key = this.keyOf(name);
      this.hasColumn ||= key.column !== undefined;
      members += (members && ",") + key.label + encode(Reflect.get(record, name), key);
    }
    if (this.isEmpty) members = [members || [], ...this.absent(names)].flat().join(",");
    this.text += `{${members}}\n`;
    this.isEmpty = false;
    return this.text.length > CHUNK_CHARACTERS;
  }

  /** Records that name no column would all be rows of NULLs. */
  checkKeys(): void {
    const hasOnlyNames = this.layout.columns.every(({ path }) => path === undefined);
    if (this.hasColumn || !hasOnlyNames || this.keys.size === 0 || this.layout.columns.length === 0) return;
    throw new RefusedError(
      `objects: no record has any of the contract's columns. Their keys are ${quotedList([...this.keys.keys()])}.`,
      { code: "no_header" },
    );
  }

  take(): string {
    const { text } = this;
    this.text = "";
    return text;
  }

  /** The first record names every column, since a key left out of an object means NULL. */
  private absent(names: readonly string[]): string[] {
    const given = new Set(names.map((name) => this.keyOf(name).column));
    const absent = this.layout.columns.filter(({ path }, column) => path === undefined && !given.has(column));
    return absent.map(({ name, header }) => `${JSON.stringify(header?.[0] ?? name)}:null`);
  }

  /** A record's own keys, and the getters of its class that name a column. */
  private namesOf(record: object): string[] {
    if (record?.constructor === Object) return Object.keys(record);
    const kind = kindOf(record);
    if (typeof record !== "object" || NO_RECORD.test(kind)) {
      const advice = /Uint8Array|string|number|stream/.test(kind)
        ? "For a file's bytes, give its path or { name, data }"
        : "Give each row as { column: value }";
      throw new UsageError(`Records must be objects; got ${kind}. ${advice}.`);
    }
    const getters = gettersOf(record).filter((name) => this.keyOf(name).column !== undefined);
    return [...new Set([...Object.keys(record), ...getters])];
  }

  private keyOf(name: string): Key {
    let key = this.keys.get(name);
    if (!key) {
      const column = this.matcher.columnOf(name);
      const type = this.layout.columns[column ?? -1]?.type;
      key = {
        label: `${JSON.stringify(name)}:`,
        column,
        isLocal: type === "date" || type === "timestamp",
        isExact: type !== undefined && type !== "float" && isNumeric(type),
      };
      this.keys.set(name, key);
    }
    return key;
  }
}

/** As in `string`, `Map` or `Object`. */
function kindOf(value: unknown): string {
  if (typeof value !== "object" || value === null) return value === null ? "null" : typeof value;
  return Symbol.asyncIterator in value ? "a stream" : Object.prototype.toString.call(value).slice(8, -1);
}

function gettersOf(record: object): string[] {
  const parent = Object.getPrototypeOf(record);
  if (parent === null || parent === Object.prototype) return [];
  const members = Object.entries(Object.getOwnPropertyDescriptors(parent));
  return [...members.flatMap(([name, { get }]) => (get ? name : [])), ...gettersOf(parent)];
}

/** What JSON would turn into `{}`, NULL or a list of bytes. */
const NO_VALUE = /^(Map|Set|Promise|Uint8Array|ArrayBuffer|Blob|RegExp|Error|function|symbol|a stream)$/;

function encode(value: unknown, { label, column, isLocal, isExact }: Key): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number") {
    if (!Number.isFinite(value)) return `"${value}"`;
    // Past 2^53 a number has lost its last digits, so it must fail its type.
    return isExact && Math.abs(value) > Number.MAX_SAFE_INTEGER ? `"about ${value}"` : String(value);
  }
  if (typeof value === "bigint" || typeof value === "boolean" || value === null) return String(value);
  if (column !== undefined && NO_VALUE.test(kindOf(value)))
    throw new UsageError(
      `A record has ${label} ${kindOf(value)}, which is no value. Give text, a number or a Date.`,
    );
  if (!(value instanceof Date))
    return JSON.stringify(value, (_, inner) => (typeof inner === "bigint" ? String(inner) : inner)) ?? "null";
  if (Number.isNaN(value.getTime())) return '"Invalid Date"';
  return `"${isLocal ? timestampText(value) : value.toISOString()}"`;
}
