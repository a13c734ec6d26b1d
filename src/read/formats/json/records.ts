import { RefusedError } from "../../../errors.js";
import { isNumeric, isTemporal } from "../../../sql/column-type.js";
import { HeaderMatcher } from "../../header.js";
import { RowBlock } from "../../spool/row-block.js";
import type { Sink } from "../../spool/sink.js";
import { withDecimalMark } from "../../value-text.js";
import { MAX_RECORD_BYTES, recordTooLong } from "../text-window.js";
import { Utf8Guard } from "../utf8-guard.js";
import { membersOf, parsed } from "./scanner.js";
import { JsonShapes, type Member } from "./shapes.js";

const MAX_KEYS = 10_000;

/** Turns objects into rows. Values are cut from the text, so that a long number keeps its digits. */
export class JsonRecords {
  readonly shapes: JsonShapes;
  /** The keys that name no column. */
  readonly dropped = new Set<string>();
  private readonly encoding: Utf8Guard;
  private readonly block: RowBlock;
  private readonly matcher: HeaderMatcher;
  /** Keys as they are written, with their columns. */
  private readonly columnByKey = new Map<string, number | undefined>();

  constructor(
    private readonly sink: Sink,
    newline: number,
  ) {
    this.encoding = new Utf8Guard(sink);
    this.block = new RowBlock(sink.layout.columns, sink);
    this.shapes = new JsonShapes(this.block, newline);
    this.matcher = new HeaderMatcher(sink.layout);
    for (const [index, { type }] of sink.layout.columns.entries())
      if (isTemporal(type)) sink.native.add(index);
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
    if (fault) this.sink.addBroken(record, line, "json", fault);
  }

  async endText(): Promise<void> {
    this.block.flush();
    this.encoding.endBlock();
    await this.sink.drain();
  }

  /** A key may be left out of some objects, but not of all. Notes the dropped keys and the absent optional ones. */
  bindKeys(): void {
    const { name, tally, layout } = this.sink;
    if (tally.records === tally.broken || layout.columns.length === 0) return;
    const found = new Set(this.columnByKey.values());
    const labels = layout.columns
      .filter((_, index) => found.has(index))
      .map((column) => column.header?.[0] ?? column.name);
    this.sink.leftOut.push(...this.matcher.bind([...labels, ...this.dropped], name).leftOut);
  }

  /** Adds a record of no known shape, and learns its shape. Returns what is wrong with it, if anything. */
  private addParsed(record: Buffer, line: number): string | undefined {
    const object = parsed(record, 0, record.length);
    if (object === undefined) return "is not valid JSON";
    if (!isObject(object)) return "is not a JSON object";
    if (this.columnByKey.size === 0) this.refuseWrapper(object, line);
    const cells: (string | undefined)[] = [];
    const members: Member[] = [];
    for (const { key, start, end } of membersOf(record)) {
      const column = this.columnOf(key, object, line);
      members.push({
        start,
        end,
        column,
        mark: this.isNumeric(column) ? this.sink.layout.read.decimal : undefined,
      });
      if (column === undefined) continue;
      if (column in cells) return `has the key ${key} twice`;
      const cell = this.cellOf(record.toString("utf8", start, end), column);
      if (cell && /\p{Cs}/u.test(cell)) return "has half of a surrogate pair, which is no character";
      cells[column] = cell;
    }
    this.block.addRow(cells, line);
    this.shapes.learn(record, members);
    return undefined;
  }

  /** APIs answer with `{"data": [...]}`, which would read as one record with none of the columns. */
  private refuseWrapper(object: object, line: number): void {
    const namesColumn = (each: object): boolean =>
      Object.keys(each).some((key) => this.matcher.columnOf(key) !== undefined);
    if (namesColumn(object)) return;
    for (const [key, value] of Object.entries(object)) {
      if (!Array.isArray(value) || !isObject(value[0]) || !namesColumn(value[0])) continue;
      // Records may be grouped under one of their own values.
      const isHidden = this.sink.layout.columns.some((column) => column.sensitive);
      throw new RefusedError(
        `${this.sink.name}:${line}: the records stand under ${isHidden ? "a key" : `the key ${JSON.stringify(key)}`}. Save that array as a file of its own.`,
      );
    }
  }

  private isNumeric(column: number | undefined): boolean {
    return column !== undefined && isNumeric(this.sink.layout.columns[column]?.type ?? "text");
  }

  private cellOf(value: string, column: number): string | undefined {
    if (value.startsWith('"')) return JSON.parse(value);
    if (value === "null") return undefined;
    if (!this.isNumeric(column) || !/^[-\d]/.test(value)) return value;
    const { decimal } = this.sink.layout.read;
    if (decimal) return withDecimalMark(value, decimal);
    this.sink.native.add(column);
    return value;
  }

  private columnOf(key: string, object: object, line: number): number | undefined {
    if (this.columnByKey.has(key)) return this.columnByKey.get(key);
    const name: string = JSON.parse(key);
    const column = this.matcher.columnOf(name);
    if (column === undefined) {
      if (this.sink.layout.extra_columns === "refuse")
        throw new RefusedError(
          `${this.sink.name}:${line}: ${this.matcher.unexpectedColumns(Object.keys(object))}.`,
        );
      if (this.columnByKey.size >= MAX_KEYS) return undefined;
      this.dropped.add(name);
    }
    this.columnByKey.set(key, column);
    return column;
  }
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
