import { pathKeys, pathText } from "../../../contract/positions.js";
import { quotedList } from "../../../text.js";
import { HeaderMatcher, type Layout } from "../../header.js";

/** A key of a record or of something in it, on the way to a column's `path`. */
export interface KeyNode {
  keys: string[];
  /** The column that takes the value here. */
  column?: number;
  children: Map<string, KeyNode>;
}

/** Where the columns lie in a record: at their `path`, exactly, or else under a key that matches their name. */
export class JsonKeys {
  private readonly root: KeyNode = { keys: [], children: new Map() };
  private readonly matcher: HeaderMatcher;
  /** The columns with no path, by their position in the contract. */
  private readonly named: number[] = [];

  constructor(private readonly layout: Layout) {
    for (const [column, { path }] of layout.columns.entries()) {
      if (path === undefined) this.named.push(column);
      else pathKeys(path).reduce(childOf, this.root).column = column;
    }
    this.matcher = new HeaderMatcher({
      ...layout,
      columns: layout.columns.filter(({ path }) => path === undefined),
    });
  }

  /** For a key of the record itself. Nothing if no column lies at it or under it. */
  nodeOf(key: string): KeyNode | undefined {
    const node = this.root.children.get(key);
    const column = node?.column ?? this.named[this.matcher.columnOf(key) ?? -1];
    return column === undefined ? node : { keys: [key], children: new Map(), ...node, column };
  }

  /** How many columns an object has, going by its own keys. */
  countIn(keys: readonly string[]): number {
    return new Set(keys.flatMap((key) => columnsUnder(this.nodeOf(key)))).size;
  }

  /** Whether keys name most of the columns that a file must have. */
  fits(keys: readonly string[]): boolean {
    return this.countIn(keys) > this.layout.columns.filter(({ optional }) => !optional).length / 2;
  }

  /** The refusal for a record's keys of which some lead to no column. */
  unexpectedError(keys: readonly string[], where: string): Error {
    return this.matcher.unexpectedError(
      keys.filter((key) => !this.root.children.has(key)),
      where,
    );
  }

  /** Names the required paths that no record has, if there are any. */
  missingPaths(found: ReadonlySet<number>): string | undefined {
    const paths = this.layout.columns.flatMap(({ path, optional }, column) =>
      path === undefined || optional || found.has(column) ? [] : pathText(pathKeys(path)),
    );
    return paths.length === 0 ? undefined : `no record has the path ${quotedList(paths)}`;
  }
}

export function columnsUnder(node: KeyNode | undefined): number[] {
  if (!node) return [];
  return [
    ...(node.column === undefined ? [] : [node.column]),
    ...[...node.children.values()].flatMap(columnsUnder),
  ];
}

function childOf(parent: KeyNode, key: string): KeyNode {
  const child = parent.children.get(key) ?? { keys: [...parent.keys, key], children: new Map() };
  parent.children.set(key, child);
  return child;
}
