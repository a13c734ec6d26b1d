import { RefusedError } from "../../errors.js";
import type { SniffedLayout } from "./format.js";

interface Row {
  cells: string[];
  line: number;
}

export function noColumns(name: string): RefusedError {
  return new RefusedError(`${name}: the file has no columns to describe. Check the export that made it.`);
}

export function filledCells({ cells }: Row): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

/** The table starts at the first row that is mostly filled. That is its header, unless it has a number or a date. */
export function sniffRows(rows: readonly Row[], name: string): SniffedLayout {
  const fullest = Math.max(...rows.map(filledCells));
  const start = rows.findIndex((row) => filledCells(row) > fullest / 2);
  const first = rows[start];
  if (!first) throw noColumns(name);
  const isValue = (cell: string): boolean => /^[-+(]?\d[\d.,:/ )TZ+-]*$/.test(cell.trim());
  const isPeriod = (cell: string): boolean => /^(\d\d\/)?(19|20)\d\d(-\d\d)?$/.test(cell.trim());
  if (first.cells.some((cell) => isValue(cell) && !isPeriod(cell))) {
    const read = { header: false, ...(first.line > 1 && { skip: first.line - 1 }) };
    return { read, fields: first.cells.map(() => ({ label: "" })) };
  }
  const hasUnnamed = first.cells.some(
    (label, field) => label.trim() === "" && rows.slice(start + 1).some(({ cells }) => cells[field]),
  );
  return {
    read: {},
    fields: first.cells.filter((label) => label.trim() !== "").map((label) => ({ label })),
    hasUnnamed,
  };
}
