import { type ColumnType, decimalDigits, isNumeric } from "../sql/column-type.js";
import type { ValueFormat } from "./cells.js";
import { validMarks } from "./numbers.js";
import { formatPattern, ISO, KNOWN_CLOCKS, KNOWN_DATES } from "./times.js";

/**
 * A reading is a decimal mark, or one of the known date formats. A cell is proof for a reading when it is a valid value
 * under that reading alone, and doubtful when two readings give different valid values.
 * `5.899` is doubtful even where the type has no room for three places, since files do hold values that are too fine.
 */

/** What a reading says about other columns and files: the decimal mark, or which of day and month comes first. */
export type Convention = "." | "," | "day" | "month";

/** What a column's cells say about its reading. */
export interface Evidence {
  proofs: Map<string, number>;
  /** The cells that are valid under each reading, proofs or not. */
  fits: Map<string, number>;
  /** The same for each date format with its time of day. */
  formats: Map<string, number>;
  doubtful: number;
  /** The proofs such as `1.500`, which is thousands only because the type is a whole number. */
  weakProofs: number;
  /** The months in which the doubtful dates fall, under each reading. */
  months: Map<string, Set<string>>;
  /** A doubtful cell, with its two readings. */
  doubt?: { value: string; readings: string[] };
}

/** A text, how many cells it stands for, and one of them if they only have its shape. */
export type CountedText = [text: string, count: number, example?: string];

/** A proved reading has this many times the proofs of any other. */
const MIN_LEAD = 10;
/** This many proofs outweigh any number of doubtful cells. */
const AMPLE_PROOFS = 20;
/** Fewer outweigh this many doubtful cells each. */
const DOUBTS_PER_PROOF = 20;

/** A few proofs may be typos if their reading spreads the doubtful dates over this many times more months. */
const SUSPECT_SPREAD = 3;

const LONE_GROUP = /^\D*\d+[.,]\d{3}\D*$/;
const YEAR_LAST = /^(\d\d?)\D(\d\d?)\D(\d{4})/;
const MIDNIGHT = /^[^:]*$|[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? am)$/i;

interface Fit {
  reading: string;
  format: string;
}

let knownDates: { start: RegExp; formats: (Fit & { pattern: RegExp })[] }[] | undefined;

/** The known formats under which a text is a value of the type. */
function validDates(text: string, type: ColumnType): Fit[] {
  knownDates ??= KNOWN_DATES.map((reading) => ({
    start: new RegExp(`^${formatPattern(reading)}`, "i"),
    formats: (reading === ISO ? [""] : KNOWN_CLOCKS).map((clock) => ({
      reading,
      format: reading + clock,
      pattern: new RegExp(`^${formatPattern(reading + clock)}$`, "i"),
    })),
  }));
  if (type === "date" && !MIDNIGHT.test(text)) return [];
  if (knownDates[0]?.formats[0]?.pattern.test(text)) return [{ reading: ISO, format: ISO }];
  const fits = knownDates
    .flatMap(({ start, formats }) => (start.test(text) ? formats : []))
    .filter(({ reading, pattern }) => pattern.test(text) && isLikelyDay(text, reading));
  // "May" is both short and long.
  return fits.some(({ reading }) => /%b/i.test(reading)) ? fits.slice(0, 1) : fits;
}

function isLikelyDay(text: string, reading: string): boolean {
  // Eight digits could as well start with the day, so they count only in a likely year.
  if (reading === "%Y%m%d") return /^(19|20)/.test(text);
  const order = conventionOf(reading);
  if (!order) return true;
  const [, first = 0, second = 0, year = 0] = YEAR_LAST.exec(text)?.map(Number) ?? [];
  const [day, month] = order === "day" ? [first, second] : [second, first];
  return year > 0 && new Date(Date.UTC(year, month - 1, day)).getUTCDate() === day;
}

export function conventionOf(reading: string): Convention | undefined {
  if (reading === "." || reading === ",") return reading;
  if (/^%d\W%m/.test(reading)) return "day";
  return /^%m\W%d/.test(reading) ? "month" : undefined;
}

export function weigh(type: ColumnType, cells: Iterable<string | CountedText>): Evidence {
  const evidence: Evidence = {
    proofs: new Map(),
    fits: new Map(),
    formats: new Map(),
    months: new Map(),
    doubtful: 0,
    weakProofs: 0,
  };
  const isWhole = !decimalDigits(type)?.scale;
  const marksOf = isNumeric(type) ? validMarks(type) : undefined;
  for (const cell of cells) {
    const [text, count, value = text]: CountedText = typeof cell === "string" ? [cell, 1] : cell;
    const add = (counts: Map<string, number>, key: string): unknown =>
      counts.set(key, (counts.get(key) ?? 0) + count);
    const marks = marksOf?.(text);
    const thousands =
      marks?.length === 1 && LONE_GROUP.test(text) && marks.find((mark) => !text.includes(mark));
    const fits =
      (thousands ? [".", ","] : marks)?.map((mark) => ({ reading: mark, format: mark })) ??
      validDates(text.trim(), type);
    for (const { reading, format } of fits) {
      add(evidence.fits, reading);
      add(evidence.formats, format);
      if (fits.length === 1) add(evidence.proofs, reading);
    }
    if (thousands && isWhole) {
      add(evidence.proofs, thousands);
      evidence.weakProofs += count;
    }
    const isSameEitherWay = !marksOf && /^\s*0?(\d+)\D0?\1\D/.test(text);
    if (fits.length < 2 || isSameEitherWay) continue;
    evidence.doubtful += count;
    evidence.doubt ??= { value, readings: fits.map(({ format }) => format) };
    const [, first, second, year] = YEAR_LAST.exec(text.trim())?.map(Number) ?? [];
    for (const { reading } of marksOf ? [] : fits) {
      const month = `${year}-${conventionOf(reading) === "day" ? second : first}`;
      evidence.months.set(reading, (evidence.months.get(reading) ?? new Set<string>()).add(month));
    }
  }
  return evidence;
}

/** The greatest count first. Ties go by name, so that the order of the rows does not matter. */
function ranked(counts: Map<string, number>): [key: string, count: number][] {
  return [...counts].sort(([a, countA], [b, countB]) => countB - countA || (a < b ? -1 : 1));
}

export function provedReading({ proofs, fits, doubtful, weakProofs, months }: Evidence): string | undefined {
  // ISO dates are read under any reading, so they rival the others only where those are strays.
  const others = (counts: Map<string, number>): [string, number][] =>
    ranked(counts).filter(([reading]) => reading !== ISO);
  const iso = proofs.get(ISO) ?? 0;
  if (iso > 0 && iso >= MIN_LEAD * (others(fits)[0]?.[1] ?? 0)) return ISO;
  const [[leader, count] = [undefined, 0], [, rival] = ["", 0]] = others(proofs);
  if (!leader || count === 0 || count < MIN_LEAD * rival) return undefined;
  if (count >= AMPLE_PROOFS) return leader;
  const spread = months.get(leader)?.size ?? 0;
  const scattersDates = [...months.values()].some(({ size }) => spread >= SUSPECT_SPREAD * size);
  const mayBeTypos = (count === 1 && weakProofs > 0) || (scattersDates && 2 * count < doubtful);
  return !mayBeTypos && count * DOUBTS_PER_PROOF >= doubtful ? leader : undefined;
}

/** Whether a proved reading has too many proofs to be typos, so that it stands against other columns and loads. */
export function hasFirmProof(evidence: Evidence): boolean {
  const proofs = (evidence.proofs.get(provedReading(evidence) ?? "") ?? 0) - evidence.weakProofs;
  return proofs >= AMPLE_PROOFS || proofs > Math.max(1, evidence.doubtful);
}

/** Whether the reading stays proved however many more doubtful cells there are. */
export function hasAmpleProof(evidence: Evidence): boolean {
  return (evidence.proofs.get(provedReading(evidence) ?? "") ?? 0) >= AMPLE_PROOFS;
}

/** The reading that needs no outside help: a proved one or, where nothing can be misread, the one that takes most cells. */
export function ownReading(evidence: Evidence): string | undefined {
  const proved = provedReading(evidence);
  return proved || evidence.doubt ? proved : ranked(evidence.fits)[0]?.[0];
}

/** Whether more than one cell is proof against a convention: one may be a typo. */
export function contradicts({ proofs }: Evidence, convention: Convention | undefined): boolean {
  if (!convention) return false;
  const against = [...proofs].filter(([reading]) => (conventionOf(reading) ?? convention) !== convention);
  return against.reduce((sum, [, count]) => sum + count, 0) > 1;
}

/** The column's reading under a convention proved elsewhere, unless its own cells contradict that. */
export function followedReading(evidence: Evidence, convention: Convention | undefined): string | undefined {
  if (!convention || contradicts(evidence, convention)) return undefined;
  // Even one proof is not overruled where it would have been enough by itself.
  if ((conventionOf(provedReading(evidence) ?? "") ?? convention) !== convention) return undefined;
  return ranked(evidence.fits).find(([reading]) => conventionOf(reading) === convention)?.[0];
}

/** The one convention for this kind of type among those given, if they agree. */
export function agreedConvention(
  type: ColumnType,
  conventions: readonly (Convention | undefined)[],
): Convention | undefined {
  const pair: Convention[] = isNumeric(type) ? [".", ","] : ["day", "month"];
  const found = pair.filter((convention) => conventions.includes(convention));
  return found.length === 1 ? found[0] : undefined;
}

/** For a date: the formats seen, then the same date with every known time of day, then ISO. */
export function formatOfReading(reading: string, { formats }: Evidence): ValueFormat {
  if (reading === "." || reading === ",") return reading;
  if (reading === ISO) return [ISO];
  const known = KNOWN_CLOCKS.map((clock) => reading + clock);
  const seen = ranked(formats).flatMap(([format]) => (known.includes(format) ? format : []));
  return [...new Set([...seen, ...known, ISO])];
}
