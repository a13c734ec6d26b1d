import { FALSE_WORDS, TRUE_WORDS } from "../../contract/cells.js";
import { numberPattern } from "../../contract/numbers.js";
import { formatPattern, ISO, KNOWN_CLOCKS, KNOWN_DATES } from "../../contract/times.js";
import { RefusedError } from "../../errors.js";
import { isNumeric, isTemporal } from "../../sql/column-type.js";
import { type Binding, type Layout, skipTest } from "../header.js";

/** No number or date is longer, so no pattern need look at more. */
const MAX_VALUE_LENGTH = 100;
/** Only this many lines of a cell are looked at, which bounds the memory that a huge one takes. */
const SAMPLE_LINES = 1000;
/** In a file of one text column any line is a row, so only a cell longer than an address is suspect. */
const MAX_PLAIN_LINES = 3;

/**
 * Tells a row of data from other text, such as a title or a line of an address.
 * It asks only for the width, the types and the required cells, since a row that breaks a rule must not be lost either.
 */
export class RowShape {
  /** By column, compiled on first use: most files never ask. */
  private readonly patterns: RegExp[] = [];

  constructor(
    private readonly layout: Layout,
    private readonly binding: Binding,
  ) {}

  fits(cells: readonly string[]): boolean {
    const { width, fields } = this.binding;
    return (
      cells.length === width &&
      this.layout.columns.every((column, index) => {
        const text = cells[fields[index] ?? -1]?.trim();
        if (text === undefined) return true;
        if (text === "" || column.null_values?.some((word) => String(word) === text))
          return column.nullable?.value ?? column.optional;
        if (column.type === "text") return true;
        this.patterns[index] ??= new RegExp(`^(?:${valuePatterns(column, this.layout).join("|")})$`, "i");
        return text.length <= MAX_VALUE_LENGTH && this.patterns[index].test(text);
      })
    );
  }

  /** Refuses a file with data above its header, as after a sort. Such rows would be counted as title lines. */
  refuseAbove(
    rows: Iterable<{ cells: readonly string[]; line: number }>,
    header: number,
    file: string,
  ): void {
    const isSkipped = skipTest(this.layout);
    for (const { cells, line } of rows) {
      if (line >= header) return;
      const firstText = cells.find((cell) => cell.trim() !== "");
      if (firstText === undefined || isSkipped?.(firstText) || !this.fits(cells)) continue;
      throw new RefusedError(
        `${file}:${line}: this line reads as a row, but stands above the header on line ${header}. ` +
          `Move the header to the top or, if the lines above it are no data, set "skip: ${header - 1}" under "read".`,
      );
    }
  }

  /** Whether the lines of a record are rows, which two stray quotes have joined. One in four may be faulty. */
  isJoinedRows(cells: readonly string[], delimiter: string, newline: string): boolean {
    const lines: string[][] = [[]];
    for (const cell of cells) {
      const [first = [], ...rest] = cell.includes(newline)
        ? `"${cell}"`.split(newline, SAMPLE_LINES).map((line) => line.split(delimiter, cells.length + 1))
        : [[cell]];
      for (const field of first) lines.at(-1)?.push(field);
      for (const line of rest) lines.push(line);
    }
    const filled = lines.filter((line) => line.some((cell) => cell.trim() !== ""));
    const isOneText = this.binding.width === 1 && this.layout.columns.every(({ type }) => type === "text");
    if (isOneText && filled.length <= MAX_PLAIN_LINES) return false;
    return filled.filter((line) => this.fits(line)).length >= 0.75 * filled.length;
  }
}

function valuePatterns({ type, date_format }: Layout["columns"][number], { read }: Layout): string[] {
  if (isNumeric(type)) return [numberPattern("."), numberPattern(",")];
  if (!isTemporal(type)) return [...TRUE_WORDS, ...FALSE_WORDS];
  const known = KNOWN_DATES.flatMap((date) => KNOWN_CLOCKS.map((clock) => date + clock));
  return [ISO, ...(date_format ?? read.date_format ?? known)].map(formatPattern);
}
