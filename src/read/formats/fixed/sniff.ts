import { isUtf8 } from "node:buffer";
import { RefusedError } from "../../../errors.js";
import { ENCODING_HINT } from "../../encoding.js";
import type { FormatInput, SniffedLayout } from "../format.js";

/** Lines this long and all alike are records, even with no gap in them. */
const MIN_PACKED_LENGTH = 20;
const MAX_LINE_LENGTH = 10_000;
/** A number with commas of its own, such as `1.234,50` or `1,234.50`. */
const NUMBER = /(?<!\S)-?(\d+(\.\d{3})*,\d+|\d{1,3}(,\d{3})+\.\d+)(?!\S)/g;
const UNDERLINE = /^[-=_ ]+$/;

interface Line {
  text: string;
  characters: string[];
  line: number;
}

/** Whether the lines have no separator, and either line up around gaps or all have one length. */
export async function looksFixedWidth(input: FormatInput): Promise<boolean> {
  const window = await input.text();
  const start = window.bytes
    .toString("latin1", 0, 1 << 16)
    .split(/[\r\n]+/)
    .filter(Boolean);
  const isMost = (test: (line: string) => boolean): boolean => start.filter(test).length > start.length / 2;
  if (start.length < 2 || isMost((line) => /[\t;|,]/.test(line.replace(NUMBER, "")))) return false;
  const lines = await linesOf(input);
  if (lines.some(({ characters }) => characters.length > MAX_LINE_LENGTH)) return false;
  const isPacked = isOneLength(lines) && (lines[0]?.characters.length ?? 0) >= MIN_PACKED_LENGTH;
  return (
    (isPacked && /^[^,]*\d[^,]*$/.test(start[0] ?? "")) ||
    (isMost((line) => /\S {2,}\S/.test(line)) && wordRanges(lines).length > 1)
  );
}

/** A column starts after each gap that all lines have. */
export async function sniff(input: FormatInput): Promise<SniffedLayout> {
  const { name, layout, text } = input;
  if (!isUtf8(await (await text()).wholeLines(1)))
    throw new RefusedError(`${name}: the text is not UTF-8. ${ENCODING_HINT}.`, {
      code: "encoding",
      flag: "--encoding",
    });
  const lines = await linesOf(input);
  const [first, second] = lines as [Line, Line | undefined];
  const isUnderlined = UNDERLINE.test(second?.text ?? "");
  const hasHeader = isUnderlined || (!/\d/.test(first.text) && /\d/.test(second?.text ?? ""));
  const rows = lines.slice(Number(hasHeader) + Number(isUnderlined));
  const labelOf = ({ start, end }: Range): string =>
    hasHeader ? first.characters.slice(start, end).join("").trim() : "";
  const isRightAligned = ({ start, end }: Range): boolean =>
    rows.every(({ characters }) => isFilled(characters[end - 1])) &&
    !rows.every(({ characters }) => isFilled(characters[start]));
  // Under a header, words that line up by chance are one column with the words before them.
  const words: Range[] = [];
  for (const range of wordRanges(lines)) {
    const before = words.at(-1);
    if (hasHeader && before && labelOf(range) === "") before.end = range.end;
    else words.push(range);
  }
  // Each gap goes to the column that would grow into it.
  const starts = words.map((range, index) =>
    index === 0 ? 0 : isRightAligned(range) ? (words[index - 1] as Range).end : range.start,
  );
  const width = lines.reduce((most, { characters }) => Math.max(most, characters.length), 0);
  return {
    read: {
      ...layout.read,
      ...(hasHeader && { skip: (isUnderlined && second ? second : first).line }),
      ...(rows.some(({ characters }) => characters.length < width) && { short_rows: "pad" }),
    },
    fields: words.map((range, index) => ({
      label: "",
      name: labelOf(range),
      at: `${(starts[index] as number) + 1}-${starts[index + 1] ?? width}`,
    })),
    notes: [
      'The file is fixed-width. Check each "at" against its layout: fields with no gap between them are one column here.',
    ],
  };
}

interface Range {
  start: number;
  end: number;
}

/** The file's first lines that have any text. */
async function linesOf({ text }: FormatInput): Promise<Line[]> {
  const window = await text();
  return (await window.wholeLines(1))
    .toString()
    .split(String.fromCharCode(window.newline))
    .map((each, index) => ({ text: each.replace(/\r$/, ""), line: index + 1 }))
    .filter(({ text }) => text.trim() !== "" && text !== "\x1a")
    .map((line) => ({ ...line, characters: [...line.text] }));
}

function isOneLength(lines: readonly Line[]): boolean {
  return lines.every(({ characters }) => characters.length === lines[0]?.characters.length);
}

function isFilled(character = " "): boolean {
  return character !== " ";
}

/** The runs of characters that some line fills. */
function wordRanges(lines: readonly Line[]): Range[] {
  const marks: string[] = [];
  for (const { characters } of lines)
    for (const [position, character] of characters.entries())
      marks[position] = isFilled(character) ? "x" : (marks[position] ?? " ");
  return [...marks.join("").matchAll(/x+/g)].map(({ 0: run, index }) => ({
    start: index,
    end: index + run.length,
  }));
}
