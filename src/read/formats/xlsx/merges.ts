import type { Cell } from "./cells.js";
import type { Range } from "./piece.js";
import type { Row } from "./sheet.js";

/** Gives each cell of a merged range the range's value, which the file has only in its first cell. */
export class MergedCells {
  /** The ranges that have not begun, with the next one last. */
  private readonly ahead: Range[];
  /** By column, the latest range in it. */
  private readonly covers: ({ bottom: number; cell: Cell } | undefined)[] = [];

  /** A range that begins at or above the header is a title or a label, and fills no row. */
  constructor(
    ranges: readonly Range[],
    headerLine: number,
    private readonly width: number,
  ) {
    this.ahead = ranges.filter(({ top }) => top > headerLine).sort((a, b) => b.top - a.top);
  }

  /** The row's cells as the sheet shows them. Takes the rows in order. */
  fill({ line, cells }: Row): Cell[] {
    const { ahead, covers } = this;
    while (ahead.length > 0 && (ahead.at(-1) as Range).top <= line) {
      const { left, top, right, bottom } = ahead.pop() as Range;
      const cover = { bottom, cell: top === line ? (cells[left] ?? "") : "" };
      for (let column = left; column <= right && column < this.width; column++) covers[column] = cover;
    }
    if (covers.length === 0) return cells;
    const shown = cells.slice();
    covers.forEach((cover, column) => {
      if (cover && cover.bottom >= line) shown[column] = cover.cell;
    });
    return shown;
  }
}
