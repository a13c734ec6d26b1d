import { FALSE_WORDS, TRUE_WORDS } from "../../contract/cells.js";
import { CLOCK_PATTERN } from "../../contract/clocks.js";
import { ANY_CURRENCY, amountPattern } from "../../contract/currency.js";
import { numberPattern } from "../../contract/numbers.js";
import { formatPattern, ISO, KNOWN_CLOCKS, KNOWN_DATES } from "../../contract/times.js";
import { isNumeric, isTemporal } from "../../sql/column-type.js";
import { type Binding, type Layout, skipTest } from "../header.js";
import { SettingsError } from "../settings-error.js";

/** No number or date is longer, so no pattern need look at more. */
const MAX_VALUE_LENGTH = 100;
/** Only this many lines of a cell are looked at, which bounds the memory that a huge one takes. */
const SAMPLE_LINES = 1000;
/** In a file of one text column any line is a row, so only a cell longer than an address is suspect. */
const MAX_PLAIN_LINES = 3;
/** A title may look like a faulty row, or like a row of one text, but not in more lines than these. */
const MAX_FAULTY_TITLES = 2;
const MAX_LONE_TITLES = 10;

/** How a line's cells suit their columns. */
interface Match {
  /** The cells that fail their type, or are required and empty. */
  faults: number;
  /** The valid cells of a type other than text. */
  values: number;
}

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
    return cells.length === this.binding.width && this.match(cells).faults === 0;
  }

  /** Refuses a file with data above its header, as after a sort. Such rows would be counted as title lines. */
  refuseAbove(
    rows: Iterable<{ cells: readonly string[]; line: number }>,
    header: number,
    file: string,
  ): void {
    const isSkipped = skipTest(this.layout);
    const { width } = this.binding;
    const lone: number[] = [];
    const faulty: number[] = [];
    for (const { cells, line } of rows) {
      if (line >= header) return;
      const texts = cells.filter((cell) => cell.trim() !== "");
      if (texts[0] === undefined || isSkipped?.(texts[0]) || cells.length > width) continue;
      const { faults, values } = this.match(cells);
      // A spreadsheet pads a title with empty cells.
      const isLone = width > 1 && texts.length === 1 && values === 0;
      if (faults === 0 && isLone) lone.push(line);
      const isMostlyFilled = texts.length > Math.max(1, width / 2);
      if (isMostlyFilled && faults > 0 && faults <= Math.max(1, values)) faulty.push(line);
      let row = faults === 0 && !isLone ? line : undefined;
      if (lone.length > MAX_LONE_TITLES) row = lone[0];
      if (faulty.length > MAX_FAULTY_TITLES) row = faulty[0];
      if (row === undefined) continue;
      throw new SettingsError(
        `${file}:${row}: this line reads as a row, but stands above the header on line ${header}. Move the header to the top`,
        `If the lines above it are no data, set "skip: ${header - 1}" under "read".`,
        { code: "layout" },
      );
    }
  }

  /** Whether the lines of a record are rows, which two stray quotes have joined. One in four may be no row at all. */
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
    const hasRowsAtEnds = [filled[0], filled.at(-1)].every((line = []) => this.fits(line));
    const rows = filled.filter((line) => {
      if (line.length !== this.binding.width) return false;
      const { faults, values } = this.match(line);
      return hasRowsAtEnds || faults <= values;
    });
    return rows.length >= 0.75 * filled.length;
  }

  /** A cell that the line lacks counts as empty. */
  private match(cells: readonly string[]): Match {
    const { width, unnamed } = this.binding;
    // Where rows end in a separator, a line that does not is unlike them.
    const match = { faults: Number(cells.length < width && unnamed.at(-1) === width - 1), values: 0 };
    for (const [index, column] of this.layout.columns.entries()) {
      const field = this.binding.fields[index] ?? -1;
      if (field < 0) continue;
      const text = cells[field]?.trim() ?? "";
      if (text === "" || column.null_values?.some((word) => String(word) === text)) {
        if (!(column.nullable?.value ?? column.optional) && column.default === undefined) match.faults++;
      } else if (column.type !== "text") {
        this.patterns[index] ??= new RegExp(`^(?:${valuePatterns(column, this.layout).join("|")})$`, "i");
        if (text.length <= MAX_VALUE_LENGTH && this.patterns[index].test(text)) match.values++;
        // Only the engine can tell what these fixes make of a cell.
        else if (!(column.parse ?? column.strip ?? column.map)) match.faults++;
      }
    }
    return match;
  }
}

function valuePatterns({ type, date_format }: Layout["columns"][number], { read }: Layout): string[] {
  if (isNumeric(type)) return [numberPattern("."), numberPattern(","), amountPattern(ANY_CURRENCY)];
  if (type === "time") return [CLOCK_PATTERN, ...(date_format ?? []).map(formatPattern)];
  if (!isTemporal(type)) return [...TRUE_WORDS, ...FALSE_WORDS];
  const known = KNOWN_DATES.flatMap((date) => KNOWN_CLOCKS.map((clock) => date + clock));
  return [ISO, ...(date_format ?? read.date_format ?? known)].map(formatPattern);
}
