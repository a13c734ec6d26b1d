import { pathText } from "../../../contract/positions.js";
import { isNumeric, isTemporal } from "../../../sql/column-type.js";
import { quotedList } from "../../../text.js";
import { OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "../../ascii.js";
import { HeaderMatcher, MissingColumnsError } from "../../header.js";
import { RowBlock } from "../../spool/row-block.js";
import type { RecordCheck, Sink } from "../../spool/sink.js";
import { withDecimalMark } from "../../value-text.js";
import { notePadded } from "../lines.js";
import { MAX_RECORD_BYTES, recordTooLong } from "../text-window.js";
import { Utf8Guard } from "../utf8-guard.js";
import { DoubtfulStrings } from "./doubts.js";
import { columnsUnder, JsonKeys, type KeyNode } from "./keys.js";
import { ArrayRows } from "./rows.js";
import { isObject, itemsOf, membersOf, parsed, type Span, textOf } from "./scanner.js";
import { JsonShapes, type Member } from "./shapes.js";
import type { JsonSniffer } from "./sniff.js";

const MAX_KEYS = 10_000;

type Fault = [check: RecordCheck, message: string];

/** Turns objects or arrays into rows. Values are cut from the text, so that a long number keeps its digits. */
export class JsonRecords {
  readonly shapes: JsonShapes;
  /** The keys that name no column, and the paths that lead to none. */
  private readonly dropped = new Set<string>();
  private readonly droppedPaths = new Set<string>();
  /** The columns that some record has. */
  private readonly found = new Set<number>();
  private readonly encoding: Utf8Guard;
  private readonly doubts: DoubtfulStrings;
  private readonly block: RowBlock;
  private readonly matcher: HeaderMatcher;
  private readonly keys: JsonKeys;
  /** By the key as it is written. */
  private readonly nodeByKey = new Map<string, KeyNode | undefined>();
  /** The first record says whether all are objects or arrays. */
  private hasObjects = false;
  private rows: ArrayRows | undefined;

  /** With a `sniffer`, the records go to it and make no rows. */
  constructor(
    private readonly sink: Sink,
    newline: number,
    private readonly sniffer?: JsonSniffer,
  ) {
    this.encoding = new Utf8Guard(sink);
    this.block = new RowBlock(sink.layout.columns, sink);
    this.doubts = new DoubtfulStrings(sink);
    this.shapes = new JsonShapes(this.block, newline, this.doubts);
    this.matcher = new HeaderMatcher(sink.layout);
    this.keys = new JsonKeys(sink.layout);
    for (const [index, { type }] of sink.layout.columns.entries())
      if (isTemporal(type)) sink.native.add(index);
  }

  get headerRows(): number {
    return this.rows?.headerRows ?? 0;
  }

  startText(text: Buffer): void {
    this.encoding.startBlock(text);
  }

  /** `isSplit` says that `shapes` has just split this very record. */
  add(text: Buffer, start: number, end: number, line: number, isSplit: boolean): void {
    if (end - start > MAX_RECORD_BYTES) throw recordTooLong(this.sink.name, line);
    const isRejected = this.encoding.rejects(text, start, end, line);
    if (isSplit && !isRejected) {
      this.shapes.keep(line);
      return;
    }
    this.block.dropRow();
    const record = text.subarray(start, end);
    const fault = isRejected ? undefined : this.addParsed(record, line);
    if (fault) this.sink.addBroken(record, line, ...fault);
  }

  async endText(): Promise<void> {
    this.block.flush();
    this.encoding.endBlock();
  }

  /** A key may be left out of some objects, but not of all. Notes the dropped keys and the absent optional ones. */
  finish(): void {
    const { name, tally, layout, leftOut } = this.sink;
    this.doubts.refuseAmongNumbers();
    if (this.rows) {
      this.rows.finish();
      notePadded(this.rows.paddedRows, this.sink);
      return;
    }
    if (tally.records === tally.broken || layout.columns.length === 0) return;
    const missing = this.keys.missingPaths(this.found);
    if (missing)
      throw new MissingColumnsError(`${name}: ${missing}`, 'Check "path", or mark the column "optional".', {
        code: "missing_columns",
      });
    const labels = layout.columns
      .filter((_, index) => this.found.has(index))
      .map((column) => column.header?.[0] ?? column.name);
    leftOut.push(...this.matcher.bind([...labels, ...this.dropped], name).leftOut);
    const isHidden = layout.columns.some(({ sensitive }) => sensitive);
    for (const path of this.droppedPaths)
      leftOut.push({ kind: "dropped", name: isHidden ? "a nested key" : quotedList([path]) });
  }

  /** Adds a record of no known shape, and learns its shape. */
  private addParsed(record: Buffer, line: number): Fault | undefined {
    const value = parsed(record, 0, record.length);
    if (value === undefined) return ["json", "is not valid JSON"];
    if (this.sniffer) {
      this.sniffer.add(value, record);
      this.sink.tally.records++;
      return undefined;
    }
    if (Array.isArray(value) && !this.hasObjects) return this.addArray(record, line);
    if (this.rows) return ["json", "is not a JSON array"];
    if (!isObject(value)) return ["json", "is not a JSON object"];
    this.hasObjects = true;
    const members: Member[] = [];
    for (const { key, start, end } of membersOf(record)) {
      const fault = this.findMembers(record, { start, end }, this.nodeOf(key, value, line), members);
      if (fault) return ["json", fault];
    }
    const fault = this.addMembers(record, members, line);
    // A column that holds an object whole overlaps the columns within it, and shapes take each byte once.
    if (!fault && members.every(({ start }, index) => start >= (members[index - 1]?.end ?? 0)))
      this.shapes.learn(record, members);
    return fault;
  }

  private addArray(record: Buffer, line: number): Fault | undefined {
    this.rows ??= new ArrayRows(this.sink);
    const items = [...itemsOf(record)];
    const fields = this.rows.fieldsOf(
      items.map((item) => textOf(record, item) ?? ""),
      line,
    );
    if (typeof fields !== "object") return fields === undefined ? undefined : ["field_count", fields];
    const members = fields.flatMap((field, column) =>
      items[field] ? { ...items[field], column, mark: undefined } : [],
    );
    return this.addMembers(record, members, line);
  }

  /** Lists the values at or under a key. Returns what is wrong with them, if anything. */
  private findMembers(
    record: Buffer,
    span: Span,
    node: KeyNode | undefined,
    members: Member[],
  ): string | undefined {
    const { column, children, keys = [] } = node ?? {};
    if (column !== undefined || !children) {
      members.push({
        ...span,
        column,
        mark: this.isNumeric(column) ? this.sink.layout.read.decimal : undefined,
      });
    }
    if (!children || children.size === 0) return undefined;
    const first = record[span.start];
    const isEmpty = /^(null|\[\s*\])$/.test(
      record.toString("latin1", span.start, Math.min(span.end, span.start + 9)),
    );
    if (isEmpty) {
      for (const each of columnsUnder(node)) this.found.add(each);
      return undefined;
    }
    if (first !== OPEN_OBJECT && first !== OPEN_ARRAY)
      return `has a plain value at ${quotedList([pathText(keys)])}, where "path" goes further`;
    const inner =
      first === OPEN_OBJECT
        ? [...membersOf(record, span.start)].map(({ key, ...each }) => ({
            key: JSON.parse(key) as string,
            ...each,
          }))
        : [...itemsOf(record, span.start)].map((each, index) => ({ key: String(index), ...each }));
    if (first === OPEN_ARRAY && ![...children.keys()].some((key) => /^\d+$/.test(key)))
      return `has an array at ${quotedList([pathText(keys)])}, where "path" expects an object`;
    for (const { key, start, end } of inner) {
      const child = children.get(key);
      if (!child && column === undefined && this.droppedPaths.size < MAX_KEYS)
        this.droppedPaths.add(pathText([...keys, key]));
      const fault = this.findMembers(record, { start, end }, child, members);
      if (fault) return fault;
    }
    return undefined;
  }

  private addMembers(record: Buffer, members: readonly Member[], line: number): Fault | undefined {
    const cells: (string | undefined)[] = [];
    for (const member of members) {
      const { column } = member;
      if (column === undefined) continue;
      this.found.add(column);
      if (column in cells)
        return ["json", `has the key of ${quotedList([this.sink.layout.columns[column]?.name ?? ""])} twice`];
      const cell = this.cellOf(record, member, column);
      if (cell && /\p{Cs}/u.test(cell))
        return ["json", "has half of a surrogate pair, which is no character"];
      if (cell && record[member.start] === QUOTE) this.doubts.note(column, cell, line);
      cells[column] = cell;
    }
    this.block.addRow(cells, line);
    return undefined;
  }

  private isNumeric(column: number | undefined): boolean {
    return column !== undefined && isNumeric(this.sink.layout.columns[column]?.type ?? "text");
  }

  private cellOf(record: Buffer, span: Span, column: number): string | undefined {
    const text = textOf(record, span);
    if (record[span.start] === QUOTE || !this.isNumeric(column) || !text || !/^[-\d]/.test(text)) return text;
    const { decimal } = this.sink.layout.read;
    if (decimal) return withDecimalMark(text, decimal);
    this.sink.native.add(column);
    return text;
  }

  private nodeOf(key: string, object: object, line: number): KeyNode | undefined {
    if (this.nodeByKey.has(key)) return this.nodeByKey.get(key);
    const name: string = JSON.parse(key);
    const node = this.keys.nodeOf(name);
    if (!node) {
      if (this.sink.layout.extra_columns === "refuse")
        throw this.keys.unexpectedError(Object.keys(object), `${this.sink.name}:${line}`);
      if (this.nodeByKey.size >= MAX_KEYS) return undefined;
      // A key may have the name of a column that lies elsewhere.
      (this.matcher.columnOf(name) === undefined ? this.dropped : this.droppedPaths).add(name);
    }
    this.nodeByKey.set(key, node);
    return node;
  }
}
