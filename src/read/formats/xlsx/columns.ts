import { digitsIn } from "../../../contract/currency.js";
import { validMarks } from "../../../contract/numbers.js";
import { type CountedText, ownReading, weigh } from "../../../contract/readings.js";
import { decimalDigits, isNumeric } from "../../../sql/column-type.js";
import type { Binding, Layout } from "../../header.js";
import type { Sink } from "../../spool/sink.js";
import { ambiguousText } from "../text-numbers.js";
import type { CellWriter } from "./cell-writer.js";
import { asPercentage, type Cell, numberOf, numberText } from "./cells.js";
import type { StoredSheet } from "./sheet.js";

/** Writes a cell's text for one column. */
export type CellReader = (cell: Cell) => void;

/** A sum such as 0.1 + 0.2 is off by far less than this share of a column's last place. */
const MAX_NOISE = 1e-6;

/** A reader for each column. The rows are read only where a decimal mark must be found. */
export async function cellReaders(
  sheet: StoredSheet,
  headerLine: number,
  binding: Binding,
  sink: Sink,
  writer: CellWriter,
): Promise<CellReader[]> {
  const { columns, read, isInferring } = sink.layout;
  const marks = read.decimal ? undefined : await marksOfTexts(sheet, headerLine, binding, sink);
  return columns.map((column, position) => {
    const mark = read.decimal ?? marks?.get(position);
    const readNumber = isNumeric(column.type)
      ? numberReader(column, position, mark, sink, writer)
      : undefined;
    const stripsPercent = column.strip?.includes("%");
    return (stored) => {
      if (typeof stored === "string") return writer.write(position, stored);
      const cell = stripsPercent ? asPercentage(stored) : stored;
      if (typeof cell === "object" && cell.kind === "error") sink.withErrors.add(position);
      const number =
        isInferring && typeof cell === "object" && cell.kind === "padded" ? undefined : numberOf(cell);
      if (!readNumber || (number !== undefined && !mark)) sink.native.add(position);
      if (readNumber && number !== undefined) return readNumber(number);
      return writer.write(position, cell);
    };
  });
}

/** Spells a number cell as the column's texts are, with their `mark`, so that all read alike. */
function numberReader(
  { name, type }: Layout["columns"][number],
  position: number,
  mark: string | undefined,
  sink: Sink,
  writer: CellWriter,
): (value: number | bigint) => void {
  const scale = type === "float" ? undefined : (decimalDigits(type)?.scale ?? 0);
  const spell = (value: number | bigint): string => {
    let text = numberText(value);
    if (typeof value === "bigint" || Number.isInteger(value)) return text;
    if (scale !== undefined && (text.length - text.indexOf(".") - 1 > scale || text.includes("e"))) {
      const rounded = Number(value.toFixed(scale));
      if (Math.abs(value - rounded) < MAX_NOISE / 10 ** scale) {
        text = numberText(rounded);
        sink.countFix(`${name}.float_noise`);
      }
    }
    // With a fourth place, 1.234 cannot be taken for thousands.
    return mark ? text.replace(".", mark).replace(/^-?[1-9]\d{0,2}[.,]\d{3}$/, "$&0") : text;
  };
  // With no more places than these, a number has no noise to drop and no mark to change.
  const places = mark ? 0 : scale;
  return (value) => {
    if (typeof value === "bigint" || !writer.writeShort(position, value, places))
      writer.write(position, spell(value));
  };
}

/** By column, the decimal mark of the numbers that are stored as text among number cells. */
async function marksOfTexts(
  sheet: StoredSheet,
  headerLine: number,
  { fields }: Binding,
  { name, layout }: Sink,
): Promise<Map<number, string>> {
  const numeric = layout.columns.flatMap((column, position) => {
    const field = fields[position] ?? -1;
    if (!isNumeric(column.type) || (sheet.lastTextLines[field] ?? 0) <= headerLine) return [];
    // Texts with the same marks and zeros read alike, so only their shapes are kept.
    const shapes = new Map<string, { count: number; line: number }>();
    return { column, position, field, marksOf: validMarks(column.type), shapes, hasNumber: false };
  });
  const marks = new Map<number, string>();
  if (numeric.length === 0) return marks;
  for await (const rows of sheet.rowsBelow(
    headerLine,
    numeric.map(({ field }) => field),
  )) {
    for (const { line, cells } of rows) {
      for (const each of numeric) {
        const cell = cells[each.field] ?? "";
        each.hasNumber ||= numberOf(cell) !== undefined;
        if (typeof cell !== "string") continue;
        const digits = digitsIn(cell, each.column);
        if (each.marksOf(digits).length === 0) continue;
        const shape = digits.replace(/[2-9]/g, "1");
        const seen = each.shapes.get(shape) ?? { count: 0, line };
        seen.count++;
        each.shapes.set(shape, seen);
      }
    }
  }
  for (const { column, position, shapes } of numeric.filter(({ hasNumber }) => hasNumber)) {
    const evidence = weigh(
      column.type,
      [...shapes].map(([shape, { count }]): CountedText => [shape, count]),
    );
    const mark = ownReading(evidence);
    if (mark) marks.set(position, mark);
    else if (evidence.doubt)
      throw ambiguousText(`${name}:${shapes.get(evidence.doubt.value)?.line}`, column.name);
  }
  return marks;
}
