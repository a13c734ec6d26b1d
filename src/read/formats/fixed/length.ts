import { rangeOf } from "../../../contract/positions.js";
import type { Layout } from "../../header.js";
import { SettingsError } from "../../settings-error.js";

/**
 * Judges a line by its length. A lost or added character shifts the cells after it into other valid values, and only the length shows that.
 * Most files pad every line to one length. In the others a line ends with its last value.
 */
export class LineLength {
  /** Where the last column ends. */
  readonly end: number;
  /** The length of every line, if the file pads them. */
  readonly padded: number | undefined;
  /** The least that a line has without `short_rows: pad`. */
  readonly least: number;

  /** `head` is the file's first rows. */
  constructor(
    private readonly layout: Layout,
    head: readonly string[],
  ) {
    const ranges = layout.columns.flatMap(({ at, type }) =>
      at === undefined ? [] : { ...rangeOf(at), type },
    );
    this.end = Math.max(...ranges.map(({ end }) => end));
    const lengths = head.map((line) => [...line].length);
    const median = lengths.toSorted((a, b) => a - b)[lengths.length >> 1] ?? 0;
    const usual = head.filter((_, index) => lengths[index] === median);
    const hasFiller = median > this.end || (median === this.end && usual.some((line) => line.endsWith(" ")));
    this.padded = hasFiller && usual.length > head.length / 2 ? median : undefined;
    // A last text may be short or empty, but a number that is cut short reads as another.
    this.least =
      this.padded ?? Math.max(...ranges.map(({ start, end, type }) => (type === "text" ? start : end)));
  }

  /** Some systems write their records one after another. All but the first would pass for that line's filler. */
  refuseUnbroken(head: readonly string[], name: string): void {
    const [line = "", ...others] = head.filter((each) => each.trim() !== "");
    if (others.length > 0 || this.layout.extra_columns === "drop") return;
    if (line.length < 2 * this.end || line.trimEnd().length <= this.end) return;
    throw new SettingsError(
      `${name}: the file is one long line, and may hold several records. Export it with a line end after each`,
      'If it is one record, set "extra_columns: drop".',
      { code: "layout" },
    );
  }

  /** What is wrong with a line of `length` characters, of which `filled` stand before its last spaces. */
  problem(length: number, filled: number): string | undefined {
    const { least, padded, end, layout } = this;
    if (length < least && layout.read.short_rows !== "pad")
      return `is too short: ${length} characters where ${least} are expected. If its end is only empty, set "short_rows: pad" under "read"`;
    if (layout.extra_columns === "drop") return undefined;
    if (padded !== undefined && length > padded)
      return `is too long: ${length} characters where ${padded} are expected`;
    if (padded === undefined && filled > end)
      return `has text after character ${end}, where the last column ends. To leave it out, set "extra_columns: drop"`;
    return undefined;
  }
}
