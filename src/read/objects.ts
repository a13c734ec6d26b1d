import { UsageError } from "../errors.js";
import { HeaderMatcher, type Layout } from "./header.js";
import { clockText } from "./respell.js";

const CHUNK_CHARACTERS = 1 << 16;

/** Records that a program gives, as JSON Lines. */
export async function* jsonLines(
  records: Iterable<object> | AsyncIterable<object>,
  layout: Layout,
): AsyncGenerator<string> {
  const lines = new ObjectLines(layout);
  // Awaiting each record of a plain iterable would cost more than writing it.
  if (Symbol.asyncIterator in Object(records)) {
    for await (const record of records) if (lines.add(record)) yield lines.take();
  } else if (Symbol.iterator in Object(records)) {
    for (const record of records as Iterable<object>) if (lines.add(record)) yield lines.take();
  } else {
    throw new UsageError("Give the inputs as a path, a list of paths, or an iterable of objects.");
  }
  yield lines.take();
  if (lines.isEmpty) yield "[]";
}

interface Key {
  /** As it stands before its value. */
  label: string;
  column: number | undefined;
  /** Whether its column takes a time without a zone. */
  isLocal: boolean;
}

class ObjectLines {
  isEmpty = true;
  /** Starts with a byte order mark, which overrides the encoding that the contract declares for its files. */
  private text = "\ufeff";
  private readonly keys = new Map<string, Key>();
  private readonly matcher: HeaderMatcher;

  constructor(private readonly layout: Layout) {
    this.matcher = new HeaderMatcher(layout);
  }

  /** Returns whether there is enough text to take. */
  add(record: object): boolean {
    if (typeof record !== "object" || record === null)
      throw new UsageError(`Records must be objects; got ${record === null ? null : typeof record}.`);
    const values = this.isEmpty ? this.completed(record) : record;
    let members = "";
    for (const name of Object.keys(values)) {
      const { label, isLocal } = this.keyOf(name);
      members += (members && ",") + label + encode(Reflect.get(values, name), isLocal);
    }
    this.text += `{${members}}\n`;
    this.isEmpty = false;
    return this.text.length > CHUNK_CHARACTERS;
  }

  take(): string {
    const { text } = this;
    this.text = "";
    return text;
  }

  /** The first record names every column, since a key left out of an object means NULL. */
  private completed(record: object): object {
    const given = new Set(Object.keys(record).map((name) => this.keyOf(name).column));
    const absent = this.layout.columns.filter((_, column) => !given.has(column));
    return {
      ...record,
      ...Object.fromEntries(absent.map(({ name, header }) => [header?.[0] ?? name, null])),
    };
  }

  private keyOf(name: string): Key {
    let key = this.keys.get(name);
    if (!key) {
      const column = this.matcher.columnOf(name);
      const type = this.layout.columns[column ?? -1]?.type;
      key = { label: `${JSON.stringify(name)}:`, column, isLocal: type === "date" || type === "timestamp" };
      this.keys.set(name, key);
    }
    return key;
  }
}

function encode(value: unknown, isLocal: boolean): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : `"${value}"`;
  if (typeof value === "bigint" || typeof value === "boolean" || value === null) return String(value);
  if (!(value instanceof Date))
    return JSON.stringify(value, (_, inner) => (typeof inner === "bigint" ? String(inner) : inner)) ?? "null";
  if (Number.isNaN(value.getTime())) return '"Invalid Date"';
  return `"${isLocal ? clockText(value) : value.toISOString()}"`;
}
