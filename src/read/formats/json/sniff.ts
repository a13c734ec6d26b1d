import { pathText } from "../../../contract/positions.js";
import { fold } from "../../../text.js";
import { OPEN_OBJECT } from "../../ascii.js";
import { MAX_TITLE_ROWS } from "../../header.js";
import type { SniffedField, SniffedLayout } from "../format.js";
import { noColumns, sniffRows } from "../sniff.js";
import type { TextWindow } from "../text-window.js";
import { arraysIn } from "./envelope.js";
import { endOfValue, isObject, itemsOf, membersOf, skipSpace, textOf } from "./scanner.js";

/** An object deeper or wider than this is kept whole, as text: its keys are likely to be data. */
const MAX_DEPTH = 5;
const MAX_NESTED_KEYS = 200;
const MAX_KEYS = 10_000;

interface Key {
  children: Map<string, Key>;
  /** Whether it has held anything but an object or null. */
  isValue: boolean;
}

/** In a file of one object, the path of its largest array of records. */
export function guessRecords({ bytes }: TextWindow): string | undefined {
  const start = skipSpace(bytes, 0);
  if (bytes[start] !== OPEN_OBJECT) return undefined;
  const end = endOfValue(bytes, start);
  if (end > 0 && skipSpace(bytes, end) < bytes.length) return undefined;
  const [largest] = [...arraysIn(bytes, start)]
    .filter(({ labels }) => labels)
    .sort((a, b) => b.bytes - a.bytes);
  return largest && pathText(largest.keys);
}

/** Gathers the keys of all records, since any may bring a new one; or, where records are arrays, the first rows. */
export class JsonSniffer {
  private readonly root: Key = { children: new Map(), isValue: false };
  private readonly rows: { cells: string[]; line: number }[] = [];

  add(value: unknown, record: Buffer): void {
    const { root, rows } = this;
    if (isObject(value) && rows.length === 0) {
      // JavaScript puts keys such as "2024" first, so new keys are taken in the text's order.
      if (root.children.size < MAX_KEYS && Object.keys(value).some((key) => !root.children.has(key)))
        for (const { key } of membersOf(record)) childOf(root, JSON.parse(key));
      addKeys(root, value, 0);
    } else if (Array.isArray(value) && root.children.size === 0 && rows.length < MAX_TITLE_ROWS) {
      rows.push({
        cells: [...itemsOf(record)].map((item) => textOf(record, item) ?? ""),
        line: rows.length + 1,
      });
    }
  }

  layout(name: string): SniffedLayout {
    if (this.rows.length > 0) return sniffRows(this.rows, name);
    const paths = [...this.root.children].flatMap(([key, node]) => leavesOf(node, [key]));
    if (paths.length === 0) throw noColumns(name);
    // Names match in any letter case, so only a path tells `p` from `P`.
    const counts = new Map<string, number>();
    for (const key of this.root.children.keys()) counts.set(fold(key), (counts.get(fold(key)) ?? 0) + 1);
    const fields = paths.map(([key = "", ...rest]): SniffedField => {
      const isPlain = rest.length === 0 && fold(key) !== "" && counts.get(fold(key)) === 1;
      return isPlain
        ? { label: key }
        : { label: "", name: [key, ...rest].join(" "), path: pathText([key, ...rest]) };
    });
    return { read: {}, fields, hasOptionalKeys: true };
  }
}

function childOf({ children }: Key, key: string): Key {
  let child = children.get(key);
  if (!child) {
    child = { children: new Map(), isValue: false };
    children.set(key, child);
  }
  return child;
}

function addKeys(parent: Key, object: object, depth: number): void {
  for (const [key, value] of Object.entries(object)) {
    const node = depth === 0 ? parent.children.get(key) : childOf(parent, key);
    if (!node || node.isValue || value === null) continue;
    if (isObject(value) && depth < MAX_DEPTH) addKeys(node, value, depth + 1);
    else node.isValue = true;
    if (node.children.size > MAX_NESTED_KEYS) node.isValue = true;
  }
}

function leavesOf({ children, isValue }: Key, keys: string[]): string[][] {
  if (isValue || children.size === 0) return [keys];
  return [...children].flatMap(([key, child]) => leavesOf(child, [...keys, key]));
}
