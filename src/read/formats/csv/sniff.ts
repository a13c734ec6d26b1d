import { isUtf8 } from "node:buffer";
import type { ReadOptions } from "../../../contract/model.js";
import { RefusedError } from "../../../errors.js";
import { ENCODING_HINT } from "../../encoding.js";
import type { FormatInput, SniffedLayout } from "../format.js";
import { isValue, sniffRows } from "../sniff.js";
import { type HeadRow, headRows, syntaxOf } from "./header.js";

/** On a tie the comma comes last, since it also stands inside numbers. */
const DELIMITERS = ["\t", "|", ";", ","];

/** The separator is the one under which most rows have the same number of fields. */
export async function sniff({ name, layout, text }: FormatInput): Promise<SniffedLayout> {
  const window = await text();
  const head = await window.wholeLines(1);
  const options = DELIMITERS.map((delimiter) => {
    const rowsUnder = (read: ReadOptions): HeadRow[] => [
      ...headRows(head, syntaxOf(delimiter, window.newline, read)),
    ];
    const quoting = guessQuoting(rowsUnder);
    const all = rowsUnder(quoting);
    const rows = usualRows(all);
    const isSplit = (rows[0]?.cells.length ?? 0) > 1;
    // One column of numbers with a decimal comma has a header that the comma does not split.
    const isOneColumn =
      all[0]?.cells.length === 1 &&
      delimiter === "," &&
      rows.every(({ raw }) => /^[-\d.]+,\d+$/.test(String(raw)));
    return { delimiter, quoting, all, rows, score: isSplit && !isOneColumn ? rows.length : 0 };
  });
  // Where nothing splits the rows, the semicolon leaves a decimal comma whole.
  const unsplit = options.filter(({ delimiter }) => delimiter === ";");
  const splitting = options.filter(({ score }) => score > 0);
  const { delimiter, quoting, all, rows, score } = [...splitting, ...unsplit].reduce((a, b) =>
    b.score > a.score ? b : a,
  );
  const [first] = rows;
  if (first && (!isUtf8(first.raw) || first.raw.includes(0)))
    throw new RefusedError(`${name}:${first.line}: the text is not UTF-8. ${ENCODING_HINT}.`, {
      code: "encoding",
      flag: "--encoding",
    });
  const table = withHeader(rows, all);
  const found = sniffRows(table, name, all);
  const isShort = (table.at(-1)?.cells.length ?? 0) < (table[0]?.cells.length ?? 0);
  const needsDelimiter = score > 0 || /[\t|;,]/.test(head.toString("latin1"));
  return {
    ...found,
    read: {
      ...layout.read,
      ...(needsDelimiter && { delimiter }),
      ...quoting,
      ...(isShort && { short_rows: "pad" }),
      ...found.read,
    },
  };
}

/** The rows of the commonest width. */
function usualRows(all: readonly HeadRow[]): HeadRow[] {
  return [...new Set(all.map(({ cells }) => cells.length))]
    .map((width) => all.filter(({ cells }) => cells.length === width))
    .reduce((a, b) => (b.length >= a.length ? b : a), []);
}

/** The usual quoting, unless the text shows another. */
function guessQuoting(rowsUnder: (read: ReadOptions) => HeadRow[]): ReadOptions {
  const usual = usualRows(rowsUnder({})).length;
  const escaped = rowsUnder({ escape: "\\" });
  if (usualRows(escaped).length > usual) return { escape: "\\" };
  const bare = rowsUnder({ quote: "none" });
  const countQuoted = (pattern: RegExp): number =>
    bare.filter(({ cells }) => cells.some((cell) => pattern.test(cell))).length;
  if (countQuoted(/^".*"$/) > 0) return {};
  if (countQuoted(/^'/) > bare.length / 2 && usualRows(rowsUnder({ quote: "'" })).length >= usual)
    return { quote: "'" };
  const isEven = usualRows(bare).length === bare.length && (bare[0]?.cells.length ?? 0) > 1;
  return isEven && bare.length > usual ? { quote: "none" } : {};
}

/** Puts the header above the rows where its width is not theirs: by a last separator, or because most rows are short. */
function withHeader(rows: HeadRow[], all: readonly HeadRow[]): HeadRow[] {
  const [first] = rows;
  if (!first) return rows;
  const width = first.cells.length;
  const withoutLast = (row: HeadRow): HeadRow => ({ ...row, cells: row.cells.slice(0, -1) });
  const endsEmpty = ({ cells }: HeadRow): boolean => cells.at(-1)?.trim() === "";
  const start = all.indexOf(first);
  const above = all[start - 1];
  if (above && above.cells.length === width - 1 && width > 2 && rows.every(endsEmpty))
    return [above, ...rows.map(withoutLast)];
  if (above && above.cells.length === width + 1 && endsEmpty(above)) return [withoutLast(above), ...rows];
  const wider = all
    .slice(0, start)
    .find(({ cells }) => cells.length > width && cells.every((cell) => cell.trim()));
  const alike = all.filter(({ cells }) => cells.length === wider?.cells.length);
  if (alike.length > 1) return alike;
  // Some exports name columns at the end that no row has.
  const isHeader = wider === above && above && !above.cells.some(isValue) && first.cells.some(isValue);
  return isHeader ? [above, ...rows] : rows;
}
