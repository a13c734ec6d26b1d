import { isUtf8 } from "node:buffer";
import { RefusedError } from "../../../errors.js";
import { ENCODING_HINT } from "../../encoding.js";
import type { FormatInput, SniffedLayout } from "../format.js";
import { sniffRows } from "../sniff.js";
import { headRows } from "./header.js";

/** On a tie the comma comes last, since it also stands inside numbers. */
const DELIMITERS = ["\t", "|", ";", ","];

/** The separator is the one under which most rows have the same number of fields. */
export async function sniff({ name, layout, text }: FormatInput): Promise<SniffedLayout> {
  const window = await text();
  const head = await window.wholeLines(1);
  const options = DELIMITERS.map((delimiter) => {
    const all = [...headRows(head, { delimiter: delimiter.charCodeAt(0), newline: window.newline })];
    const widths = [...new Set(all.map(({ cells }) => cells.length))];
    const rows = widths
      .map((width) => all.filter(({ cells }) => cells.length === width))
      .reduce((a, b) => (b.length >= a.length ? b : a), []);
    const isSplit = (rows[0]?.cells.length ?? 0) > 1;
    // One column of numbers with a decimal comma has a header that the comma does not split.
    const isOneColumn =
      all[0]?.cells.length === 1 &&
      delimiter === "," &&
      rows.every(({ raw }) => /^[-\d.]+,\d+$/.test(String(raw)));
    return { delimiter, rows, score: isSplit && !isOneColumn ? rows.length : 0 };
  });
  // Where nothing splits the rows, the semicolon leaves a decimal comma whole.
  const unsplit = options.filter(({ delimiter }) => delimiter === ";");
  const splitting = options.filter(({ score }) => score > 0);
  const { delimiter, rows } = [...splitting, ...unsplit].reduce((a, b) => (b.score > a.score ? b : a));
  const [first] = rows;
  if (first && (!isUtf8(first.raw) || first.raw.includes(0)))
    throw new RefusedError(`${name}:${first.line}: the text is not UTF-8. ${ENCODING_HINT}.`, {
      flag: "--encoding",
    });
  const found = sniffRows(rows, name);
  return { ...found, read: { ...layout.read, delimiter, ...found.read } };
}
