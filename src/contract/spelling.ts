import { type ColumnType, isNumeric } from "../sql/column-type.js";
import type { Spelling } from "./cells.js";
import { numberReadings } from "./numbers.js";
import { formatPattern, ISO, KNOWN_CLOCKS, KNOWN_DATES } from "./times.js";

/** What some of a column's values say about its spelling. */
export interface Evidence {
  /** The choice of most values that can be read only one way. */
  winner?: Spelling;
  /** A value that can be read in two ways, with those ways. */
  doubt?: { value: string; readings: string[] };
}

let datePatterns: { date: string; format: string; pattern: RegExp }[] | undefined;

/** The known formats that a text fits. */
function dateReadings(text: string): { date: string; format: string }[] {
  datePatterns ??= KNOWN_DATES.flatMap((date) =>
    (date === ISO ? [""] : KNOWN_CLOCKS).map((clock) => ({
      date,
      format: date + clock,
      pattern: new RegExp(`^${formatPattern(date + clock)}$`, "i"),
    })),
  );
  if (datePatterns[0]?.pattern.test(text)) return datePatterns.slice(0, 1);
  // Eight digits could as well start with the day, so they count only in a likely year; "May" is both short and long.
  const fits = datePatterns.filter(
    ({ date, pattern }) => pattern.test(text) && (date !== "%Y%m%d" || /^(19|20)/.test(text)),
  );
  return fits.some(({ date }) => /%b/i.test(date)) ? fits.slice(0, 1) : fits;
}

function byFrequency(items: readonly string[]): [item: string, count: number][] {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

export function weighSpellings(type: ColumnType, values: readonly string[]): Evidence {
  const numeric = isNumeric(type);
  const readings = values.map((value) => ({
    value,
    ways: numeric
      ? numberReadings(value).map((mark) => ({ date: mark, format: mark }))
      : dateReadings(value.trim()),
  }));
  const doubtful = readings.filter(({ ways }) => ways.length > 1);
  const open = doubtful.find(({ value }) => numeric || !/^\s*0?(\d+)\D0?\1\D/.test(value));
  const doubt = open && { value: open.value, readings: open.ways.map((way) => way.format) };
  const sure = readings.flatMap(({ ways }) => (ways.length === 1 ? ways : []));
  // ISO dates are read under any spelling, so they cannot say which of the others a doubtful date has.
  const votes = byFrequency(sure.map((way) => way.date).filter((date) => !doubt || date !== ISO));
  const isTied = doubt && votes[0]?.[1] === votes[1]?.[1];
  const choice = isTied ? undefined : (votes[0]?.[0] ?? doubtful[0]?.ways[0]?.date);
  if (choice === undefined) return { doubt };
  if (numeric) return { winner: choice as Spelling, doubt };
  const seen = readings.flatMap(({ ways }) =>
    ways.filter((way) => way.date === choice).map((way) => way.format),
  );
  return { winner: withAnyClock(byFrequency(seen).map(([format]) => format)), doubt };
}

/** The formats, then the same dates with every known time of day, then ISO. */
function withAnyClock(formats: readonly string[]): string[] {
  const dates = KNOWN_DATES.filter(
    (date) => date !== ISO && formats.some((format) => format.startsWith(date)),
  );
  return [
    ...new Set([...formats, ...dates.flatMap((date) => KNOWN_CLOCKS.map((clock) => date + clock)), ISO]),
  ];
}
