import { copyBits } from "./bits.js";
import { type Arena, copyBytes, viewOf } from "./bytes.js";
import { Column, sizeAt } from "./column.js";
import { withoutDictionary } from "./dictionary.js";

/** Rows that follow one another in one of several columns. `to` is the row after the last. */
export interface Run {
  source: number;
  from: number;
  to: number;
}

/** Adds rows to a list of runs, as part of the last run if they continue it. */
export function addRun(runs: Run[], source: number, from: number, to: number): void {
  const last = runs[runs.length - 1];
  if (last?.source === source && last.to === from) last.to = to;
  else if (to > from) runs.push({ source, from, to });
}

/** A column of the runs' rows. The sources have one type, and the runs of each are in its own order. */
export function splice(sources: readonly Column[], runs: readonly Run[], arena: Arena): Column {
  const columns = sources.length > 1 ? sources.map((source) => withoutDictionary(source, arena)) : sources;
  const first = columns[0] as Column;
  const rows = runs.reduce((sum, { from, to }) => sum + to - from, 0);
  if (runs.length === 1 && runs[0]?.source === 0 && rows === first.rows) return first;

  const cursors = columns.map((column) => new Cursor(column));
  const bytes = arena.take(columns.reduce((sum, column) => sum + column.bytes.length, 0));
  const present = arena.take(Math.ceil(rows / 8)).fill(0);
  const [values, bits] = [viewOf(bytes), viewOf(present)];
  let [row, count, length] = [0, 0, 0];
  for (const { source, from, to } of runs) {
    const cursor = cursors[source] as Cursor;
    cursor.moveTo(from);
    const start = cursor.at;
    count += cursor.moveTo(to, bits, row);
    copyBytes(cursor.values, start, cursor.at - start, values, length);
    length += cursor.at - start;
    row += to - from;
  }
  return new Column(first.type, rows, present, count, bytes.subarray(0, length), first.dictionary);
}

/** Walks down a column, and knows where its row's value starts. */
class Cursor {
  at = 0;
  readonly values: DataView;
  private row = 0;
  private readonly present: DataView;
  private readonly width: number;

  constructor(column: Column) {
    this.values = viewOf(column.bytes);
    this.present = viewOf(column.present);
    this.width = column.width;
  }

  /** Returns how many values it passed. Copies those rows' bits to `target`, from its bit `offset` on. */
  moveTo(row: number, target?: DataView, offset = 0): number {
    const count = copyBits(this.present, this.row, row - this.row, target, offset);
    this.at = this.width === 0 ? skipTexts(this.values, this.at, count) : this.at + count * this.width;
    this.row = row;
    return count;
  }
}

function skipTexts(values: DataView, start: number, count: number): number {
  let at = start;
  for (let left = count; left > 0; left--) at += sizeAt(values, at, 0);
  return at;
}
