import { type Callable, define, toText, type Value } from "../../jinja/index.js";
import { shorten } from "../../text.js";

const PARAMETERS = [
  "max_rows?",
  "max_columns?",
  "output?",
  "max_column_width?",
  "locale?",
  "max_precision?",
] as const;

/** agate's `print_table`: a Markdown table, with `...` for what a limit leaves out. A limit of `none` is no limit. */
export function tablePrinter(
  names: readonly string[],
  rows: readonly Value[][],
  print?: (text: string) => void,
): Callable {
  return define("print_table", PARAMETERS, (maxRows = 20, maxColumns = 6, _output, maxWidth = 20) => {
    const limited = <T>(items: readonly T[], limit: Value, rest: T): readonly T[] =>
      typeof limit === "number" && items.length > limit ? [...items.slice(0, limit), rest] : items;
    const textOf = (cell: Value): string =>
      typeof cell === "string" && typeof maxWidth === "number" ? shorten(cell, maxWidth) : toText(cell ?? "");
    const dots = names.map(() => "...");
    const [head = [], ...body] = [names, ...limited<readonly Value[]>(rows, maxRows, dots)].map((row) =>
      limited<Value>(row, maxColumns, "...").map(textOf),
    );
    const widths = head.map((name, index) =>
      body.reduce((most, row) => Math.max(most, row[index]?.length ?? 0), name.length),
    );
    const line = (cells: string[]): string =>
      `| ${cells.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join(" | ")} |`;
    print?.([head, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n"));
    return null;
  });
}
