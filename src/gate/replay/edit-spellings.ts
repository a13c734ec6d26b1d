import type { Spelling } from "../../contract/cells.js";
import type { Column } from "../../contract/model.js";
import { numberPattern } from "../../contract/numbers.js";
import { provedReading, weigh } from "../../contract/spelling.js";
import { formatPattern, ISO, KNOWN_CLOCKS, KNOWN_DATES } from "../../contract/times.js";
import { RefusedError } from "../../errors.js";
import { isNumeric, isTemporal } from "../../sql/column-type.js";
import { firstOf, id, type Sql, sql } from "../../sql/sql.js";
import type { Bench } from "../bench.js";
import type { Spellings } from "../typed-rows.js";
import type { Comparison } from "./reformatting.js";

/** How the changed cells of a corrected export are spelled: by a person's or a spreadsheet's habit, not the input's. */
export interface EditSpellings {
  /** Those of the inputs, then two more for each input: for edits with a decimal point, and with a comma. */
  spellings: Spellings;
  /** Which of `spellings` reads this changed cell. */
  choose(column: Column, text: Sql): Sql;
  /** The date formats seen in the column's changed cells, some with a two-digit year. */
  formats(column: Column): string[];
}

type Order = "day" | "month";

type Sample = [saved: string, value: string | null, line: number];

/** `compared` has each column's original value under its name. */
export async function editSpellings(
  file: string,
  compared: Sql,
  comparisons: readonly Comparison[],
  inputs: Spellings,
  bench: Bench,
): Promise<EditSpellings> {
  const dates: [Column, Sample[]][] = [];
  const numbers: [Column, Sample[]][] = [];
  for (const cell of comparisons) {
    const { column } = cell;
    if (isTemporal(column.type)) dates.push([column, await changedCells(compared, cell, bench)]);
    if (isNumeric(column.type)) numbers.push([column, await changedCells(compared, cell, bench)]);
  }
  const textsOf = (cells: Sample[]): string[] => cells.map(([saved]) => saved.trim());
  const order = dayOrder(dates.flatMap(([, cells]) => cells));
  const mark = provedReading(weigh("float", textsOf(numbers.flatMap(([, cells]) => cells))));
  const formats = new Map(dates.map(([column, cells]) => [column, formatsOf(textsOf(cells), order)]));

  if (!order) for (const [column, cells] of dates) refuseAmbiguous(file, column, cells, inputs);

  const edited = (mark: "." | ","): Spellings =>
    inputs.map((input) => {
      // The input's own formats come first: a spreadsheet keeps the order of day and month that it was shown.
      const times = [...formats].map(([{ name }, seen]): [string, Spelling] => [
        name,
        [...new Set([input[name] ?? [], seen.filter((format) => !format.includes("%y")), ISO].flat())],
      ]);
      return Object.fromEntries([...times, ...numbers.map(([{ name }]) => [name, mark])]);
    });
  const entry = { ".": sql`dq_file + ${inputs.length}`, ",": sql`dq_file + ${2 * inputs.length}` };
  return {
    spellings: [...inputs, ...edited("."), ...edited(",")],
    formats: (column) => formats.get(column) ?? [],
    choose(column, text): Sql {
      if (!isNumeric(column.type)) return entry["."];
      const reads = (mark: "." | ","): Sql => bench.dialect.matches(text, numberPattern(mark));
      return firstOf(
        [
          [sql`not ${reads(",")}`, entry["."]],
          [sql`not ${reads(".")}`, entry[","]],
        ],
        mark ? entry[mark as "." | ","] : sql`dq_file`,
      );
    },
  };
}

/** Where the edits show no order of day and month, only the inputs' own can settle `01/02/2026`. */
function refuseAmbiguous(file: string, column: Column, cells: readonly Sample[], inputs: Spellings): void {
  if (inputs.some((input) => /%[dm]\W%[dm]\W%Y/.test(String(input[column.name])))) return;
  const doubtful = cells.find(([saved]) => weigh(column.type, [saved]).doubt);
  if (!doubtful) return;
  const [saved, , line] = doubtful;
  throw new RefusedError(
    `${file}:${line}: ${column.sensitive ? "the date" : `"${saved}"`} in the column "${column.name}" is ambiguous. Write it with the year first, as in 2026-01-31.`,
  );
}

/** The first cells of each shape that differ from the quarantine's. */
async function changedCells(
  compared: Sql,
  { column, original, saved }: Comparison,
  { engine, dialect }: Bench,
): Promise<Sample[]> {
  const { rows } = await engine.query(sql`select saved, typed, dq_saved_line from (
      select ${saved} as saved, cast(${id(column.name)} as varchar) as typed, dq_saved_line,
        row_number() over (partition by ${dialect.replaceAll(saved, String.raw`\d`, "9")} order by dq_n) as place
      from (${compared}) as dq_compared where ${saved} is not null and ${saved} is distinct from ${original}
    ) as dq_ranked where place <= 200 order by place, dq_saved_line limit 2000`);
  return rows as Sample[];
}

/** Whether day or month comes first, by the dates that allow only one, or that only one makes equal to their original. */
function dayOrder(cells: readonly Sample[]): Order | undefined {
  let lead = 0;
  for (const [saved, value] of cells) {
    const [, first = 0, second = 0] = /^\s*(\d\d?)\D(\d\d?)\D\d\d/.exec(saved)?.map(Number) ?? [];
    const [, month, day] = /^\d+-(\d+)-(\d+)/.exec(value ?? "")?.map(Number) ?? [];
    lead += Number(first > 12 || (first === day && second === month));
    lead -= Number(second > 12 || (first === month && second === day));
  }
  if (lead === 0) return undefined;
  return lead > 0 ? "day" : "month";
}

function formatsOf(texts: readonly string[], order: Order | undefined): string[] {
  if (texts.length === 0) return [];
  const fits = (format: string, text: string): boolean => {
    const first = /^%([dm])\W%[dm]/.exec(format)?.[1];
    // With no order known, only 5/5/2026 and its like can be read.
    return !first || (order ? order[0] === first : /^0?(\d+)\D0?\1\D/.test(text));
  };
  return [
    ...KNOWN_DATES,
    ...KNOWN_DATES.filter((date) => date.endsWith("%Y")).map((date) => date.replace("%Y", "%y")),
  ]
    .flatMap((date) => (date === ISO ? [ISO] : KNOWN_CLOCKS.map((clock) => date + clock)))
    .filter((format) => {
      const pattern = new RegExp(`^${formatPattern(format)}$`, "i");
      return texts.some((text) => pattern.test(text) && fits(format, text));
    });
}
