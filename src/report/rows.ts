import type { Result, Value } from "../engine/engine.js";
import { plural } from "../text.js";
import { aligned, type Paint, printable } from "./terminal.js";

function textOf(value: Value): string {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

/** A query's result as a table for a terminal. */
export function rowsAsTable({ columns, rows }: Result, paint: Paint): string {
  const cells = [
    columns.map(({ name }) => name),
    ...rows.map((row) => row.map((value) => (value === null ? "NULL" : textOf(value)))),
  ];
  const isNumber = (column: number): boolean =>
    ["integer", "decimal", "float"].includes(columns[column]?.kind ?? "");
  const [header = "", ...lines] = aligned(
    cells.map((row) => row.map(printable)),
    isNumber,
  ).map((row) => row.join("  ").trimEnd());
  return [paint("bold", header), ...lines, paint("dim", plural(rows.length, "row"))].join("\n");
}

/** The same for a pipe: a line for each row, with tabs between values and control characters escaped. */
export function rowsAsLines({ columns, rows }: Result): string {
  return [columns.map(({ name }) => name), ...rows]
    .map((row) => row.map((value) => printable(textOf(value))).join("\t"))
    .join("\n");
}
