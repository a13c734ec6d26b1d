import type { ValueFormat } from "../contract/cells.js";
import type { Column } from "../contract/model.js";
import { numberPattern } from "../contract/numbers.js";
import {
  type CountedText,
  contradicts,
  conventionOf,
  type Evidence,
  provedReading,
  weigh,
} from "../contract/readings.js";
import { formatPattern, ISO, KNOWN_CLOCKS, KNOWN_DATES } from "../contract/times.js";
import type { Executor } from "../database/executor.js";
import { RefusedError } from "../errors.js";
import type { InputFormats } from "../gate/convert/typed-rows.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import type { Comparison } from "./reformatting.js";
import type { QuarantineSnapshot } from "./snapshot.js";

/** The formats of the changed cells in a corrected export. They are a person's or a spreadsheet's, not the input's. */
export interface EditFormats {
  /** Those of the inputs, then three more for each: for edits with a decimal point, with a comma, and with either. */
  formats: InputFormats;
  /** Which of `formats` reads this changed cell. */
  choose(column: Column, text: Sql): Sql;
  /** The date formats seen in the column's changed cells, some with a two-digit year. */
  dateFormats(column: Column): string[];
}

type Order = "day" | "month";

type Change = [saved: string, value: string | null, line: number, file: number, count: number];

/** `compared` has each column's original value under its name. */
export async function editFormats(
  file: string,
  compared: Sql,
  comparisons: readonly Comparison[],
  snapshot: Pick<QuarantineSnapshot, "formats" | "provedFormats">,
  executor: Executor,
): Promise<EditFormats> {
  const inputs = snapshot.formats;
  const dates: [Column, Change[]][] = [];
  const numbers: [Column, Change[]][] = [];
  for (const cell of comparisons) {
    const { column } = cell;
    if (isTemporal(column.type)) dates.push([column, await changedCells(compared, cell, executor)]);
    if (isNumeric(column.type)) numbers.push([column, await changedCells(compared, cell, executor)]);
  }
  const textsOf = (cells: Change[]): string[] => cells.map(([saved]) => saved.trim());
  const order = dayOrder(dates.flatMap(([, cells]) => cells));
  const marks = weighChanges("float", numbers);
  const mark = provedReading(marks);
  const days = weighChanges("timestamp", dates);
  // An input's format says nothing about edits that are plainly written in the other.
  const proved = snapshot.provedFormats.map((input) =>
    Object.fromEntries(
      Object.entries(input).filter(
        ([, format]) => !contradicts(typeof format === "string" ? marks : days, conventionOf(String(format))),
      ),
    ),
  );
  const seenFormats = new Map(dates.map(([column, cells]) => [column, formatsOf(textsOf(cells), order)]));

  if (!order) for (const [column, cells] of dates) refuseAmbiguous(file, column, cells, proved);

  const edited = (mark: "." | ","): InputFormats =>
    proved.map((input) => {
      // The input's own formats come first: a spreadsheet keeps the order of day and month that it was shown.
      const times = [...seenFormats].map(([{ name }, seen]): [string, ValueFormat] => [
        name,
        [...new Set([input[name] ?? [], seen.filter((format) => !format.includes("%y")), ISO].flat())],
      ]);
      return Object.fromEntries([...times, ...numbers.map(([{ name }]) => [name, mark])]);
    });
  const entry = { ".": sql`dq_file + ${inputs.length}`, ",": sql`dq_file + ${2 * inputs.length}` };
  return {
    formats: [...inputs, ...edited("."), ...edited(","), ...proved],
    dateFormats: (column) => seenFormats.get(column) ?? [],
    choose(column, text): Sql {
      if (!isNumeric(column.type)) return entry["."];
      const reads = (mark: "." | ","): Sql => executor.dialect.matches(text, numberPattern(mark));
      return firstOf(
        [
          [sql`not ${reads(",")}`, entry["."]],
          [sql`not ${reads(".")}`, entry[","]],
        ],
        mark ? entry[mark as "." | ","] : sql`dq_file + ${3 * inputs.length}`,
      );
    },
  };
}

function weighChanges(type: Column["type"], columns: readonly [Column, Change[]][]): Evidence {
  return weigh(
    type,
    columns.flatMap(([, cells]) => cells.map(([saved, , , , count]): CountedText => [saved, count])),
  );
}

/** Where the edits show no order of day and month, only the inputs' own can settle `01/02/2026`. */
function refuseAmbiguous(file: string, column: Column, cells: readonly Change[], inputs: InputFormats): void {
  const hasOrder = inputs.map((input) => /%[dm]\W%[dm]\W%Y/.test(String(input[column.name])));
  const doubtful = cells.find(([saved, , , input]) => !hasOrder[input] && weigh(column.type, [saved]).doubt);
  if (!doubtful) return;
  const [saved, , line] = doubtful;
  throw new RefusedError(
    `${file}:${line}: ${column.sensitive ? "the date" : `"${saved}"`} in the column "${column.name}" is ambiguous. Write it with the year first, as in 2026-01-31.`,
    { code: "ambiguous", columns: [column.name] },
  );
}

/** The cells that differ from the quarantine's, with like ones counted together. */
async function changedCells(
  compared: Sql,
  { column, original, saved }: Comparison,
  { engine }: Executor,
): Promise<Change[]> {
  const { rows } =
    await engine.query(sql`select ${saved}, cast(${id(column.name)} as varchar), min(dq_saved_line), dq_file, count(*)
    from (${compared}) as dq_compared where ${saved} is not null and ${saved} is distinct from ${original}
    group by 1, 2, 4 order by 3`);
  return rows as Change[];
}

/**
 * Whether the edits prove that day or month comes first. A date that only one order makes equal to its original
 * is proof too, for the order that most such dates have: in the others, a person swapped day and month.
 */
function dayOrder(cells: readonly Change[]): Order | undefined {
  const dates: CountedText[] = [];
  const unchanged = { "%d/%m/%Y": 0, "%m/%d/%Y": 0 };
  for (const [saved, value, , , count] of cells) {
    const [, first = 0, second = 0] = /^\s*(\d\d?)\D(\d\d?)\D\d\d/.exec(saved)?.map(Number) ?? [];
    const [, month, day] = /^\d+-(\d+)-(\d+)/.exec(value ?? "")?.map(Number) ?? [];
    dates.push([`${first}/${second}/2000`, count]);
    if (first === second || Math.max(first, second) > 12) continue;
    if (first === day && second === month) unchanged["%d/%m/%Y"] += count;
    if (first === month && second === day) unchanged["%m/%d/%Y"] += count;
  }
  const evidence = weigh("date", dates);
  const lead = unchanged["%d/%m/%Y"] - unchanged["%m/%d/%Y"];
  const reading = lead > 0 ? "%d/%m/%Y" : "%m/%d/%Y";
  evidence.proofs.set(reading, (evidence.proofs.get(reading) ?? 0) + Math.abs(lead));
  return conventionOf(provedReading(evidence) ?? "") as Order | undefined;
}

function formatsOf(texts: readonly string[], order: Order | undefined): string[] {
  if (texts.length === 0) return [];
  // Years, minutes and seconds do not tell formats apart.
  const shapes = [...new Set(texts.map((text) => text.replace(/\d{4}/, "2000").replace(/:[0-5]\d/g, ":00")))];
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
      return shapes.some((text) => pattern.test(text) && fits(format, text));
    });
}
