import { copyBits } from "./bits.js";
import { type Arena, byteLength, copyBytes, viewOf } from "./bytes.js";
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

export function rowsIn(runs: readonly Run[]): number {
  return runs.reduce((sum, { from, to }) => sum + to - from, 0);
}

/** A column of the runs' rows. The sources have one type, and the runs of each are in its own order. */
export function splice(sources: readonly Column[], runs: readonly Run[], arena: Arena): Column {
  const columns = sources.length > 1 ? sources.map((source) => withoutDictionary(source, arena)) : sources;
  const first = columns[0] as Column;
  const rows = rowsIn(runs);
  if (runs.length === 1 && runs[0]?.source === 0 && rows === first.rows) return first;

  const cursors = columns.map((column) => new Cursor(column));
  const bytes = arena.take(byteLength(columns.map((column) => column.bytes)));
  const present = arena.take(Math.ceil(rows / 8)).fill(0);
  const length = copyRuns(cursors, runs, viewOf(bytes), viewOf(present));
  const count = copyBits(viewOf(present), 0, rows);
  return new Column(first.type, rows, present, count, bytes.subarray(0, length), first.dictionary);
}

/** Returns the values' size in bytes. */
function copyRuns(
  cursors: readonly Cursor[],
  runs: readonly Run[],
  values: DataView,
  present: DataView,
): number {
  let length = 0;
  for (let index = 0, row = 0; index < runs.length; index++) {
    const { source, from, to } = runs[index] as Run;
    const cursor = cursors[source] as Cursor;
    const start = cursor.moveTo(from);
    const size = cursor.moveTo(to, present, row) - start;
    copyBytes(cursor.values, start, size, values, length);
    length += size;
    row += to - from;
  }
  return length;
}

/** Walks down a column, and knows where its row's value starts. */
class Cursor {
  readonly values: DataView;
  private at = 0;
  private row = 0;
  private readonly present: DataView;
  private readonly width: number;

  constructor(column: Column) {
    this.values = viewOf(column.bytes);
    this.present = viewOf(column.present);
    this.width = column.width;
  }

  /** Returns that place. Copies the passed rows' bits to `target`, from its bit `offset` on. */
  moveTo(row: number, target?: DataView, offset = 0): number {
    const count = copyBits(this.present, this.row, row - this.row, target, offset);
    this.at = this.width === 0 ? skipTexts(this.values, this.at, count) : this.at + count * this.width;
    this.row = row;
    return this.at;
  }
}

function skipTexts(values: DataView, start: number, count: number): number {
  let at = start;
  for (let left = count; left > 0; left--) at += sizeAt(values, at, 0);
  return at;
}
