import { objectMaker, type Result, type Value } from "../runtime/engine.js";
import { grouped, plural } from "../text.js";
import { aligned, type Paint, printable } from "./terminal.js";

/** Turns a result into text, a row at a time. */
export type Layout = (columns: Result["columns"]) => {
  head: string;
  row(row: Value[]): string;
  tail(): string;
};

/** A table is held in memory to line it up. */
const MAX_TABLE_ROWS = 10_000;

function textOf(value: Value): string {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

export function tableLines({ columns, rows }: Pick<Result, "columns" | "rows">, paint: Paint): string[] {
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
  return [paint("bold", header), ...lines];
}

/** For a terminal. With `shown`, the table has only those columns. */
export function asTable(paint: Paint, shown?: readonly string[]): Layout {
  return (all) => {
    const isShown = all.map(({ name }) => shown?.includes(name) ?? true);
    const columns = all.filter((_, index) => isShown[index]);
    const rows: Value[][] = [];
    let count = 0;
    return {
      head: "",
      row(row): string {
        if (++count <= MAX_TABLE_ROWS) rows.push(row.filter((_, index) => isShown[index]));
        return "";
      },
      tail(): string {
        const cut =
          count > rows.length
            ? `, of which ${grouped(rows.length)} are shown. A file or a pipe gets all.`
            : "";
        return [...tableLines({ columns, rows }, paint), paint("dim", plural(count, "row") + cut), ""].join(
          "\n",
        );
      },
    };
  };
}

/** For a pipe: a line for each row, with tabs between values. As in PostgreSQL's `copy`, NULL is `\N` and a backslash `\\`. */
export const asLines: Layout = (columns) => {
  const field = (value: Value): string =>
    value === null ? "\\N" : printable(textOf(value).replaceAll("\\", "\\\\"));
  const line = (row: Value[]): string => `${row.map(field).join("\t")}\n`;
  return { head: line(columns.map(({ name }) => name)), row: line, tail: () => "" };
};

export const asJson: Layout = (columns) => {
  const toObject = objectMaker(columns);
  let count = 0;
  return { head: "[", row: (row) => (count++ ? "," : "") + JSON.stringify(toObject(row)), tail: () => "]\n" };
};
