import { format, getFormatFromId, getFormatInfo, tokenize } from "numfmt";
import { timestampText, withDecimalMark } from "../../value-text.js";

/** A cell's value. An empty cell is "". */
export type Cell =
  | string
  | number
  | boolean
  /** A whole number with more digits than a double holds, as a program wrote it. */
  | bigint
  /** A date counts from 1970, with no time zone. A time is a time of day or a duration. */
  | { kind: "date" | "time"; milliseconds: number }
  | { kind: "padded"; value: number; pattern: string }
  | { kind: "percent"; value: number }
  | { kind: "error"; text: string };

/** What a cell's number format makes of a number. A padded one is shown with leading zeros. */
export type NumberStyle =
  | { kind: "number" | "percent" | "date" | "time" | "duration" }
  | { kind: "padded"; pattern: string; places: number };

export const DAY = 86_400_000;
/** Day 0 of each date system. The first is right from March 1900, since Excel counts a 29 February in that year. */
const EPOCH_1900 = Date.UTC(1899, 11, 30);
const EPOCH_1904 = Date.UTC(1904, 0, 1);
const [FIRST_DATE, LAST_DATE] = [Date.parse("0001-01-01"), Date.parse("9999-12-31T23:59:59.999Z")];
/** Under a format that shows only the time, a larger number is a date with its day hidden. */
const MAX_DURATION = 366 * DAY;
const NO_SUCH_DATE: Cell = { kind: "error", text: "#DATE!" };
const ISO_CELL = /^(?:(\d{4}-\d\d-\d\d)|(?=T?\d\d:))T?(?:(\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?)?Z?$/;
const ISO_DURATION = /^P(?:(\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?$/;

/** `source` is a pattern, or the number of a built-in one. */
export function numberStyle(source: string | number): NumberStyle {
  const pattern = typeof source === "number" ? getFormatFromId(source) : source;
  const { type, isDate, isPercent, maxDecimals } = getFormatInfo(pattern);
  if (isDate && type !== "time") return { kind: "date" };
  if (isDate)
    return { kind: tokenize(pattern).some((token) => token.type === "DURATION") ? "duration" : "time" };
  if (isPercent) return { kind: "percent" };
  const isPadded = type !== "error" && /^\D*0[^1-9]*1[^1-9]*$/.test(format(pattern, 1, { throws: false }));
  // `0.0,` shows thousands, and 1 as 0.0.
  return isPadded && !/[%E]|,(;|$)/.test(pattern.replace(/"[^"]*"|\\./g, ""))
    ? { kind: "padded", pattern, places: maxDecimals }
    : { kind: "number" };
}

export function numberCell(value: number, style: NumberStyle | undefined, is1904: boolean): Cell {
  if (style === undefined || style.kind === "number") return value;
  if (style.kind === "percent") return { kind: "percent", value };
  if (style.kind === "padded") {
    // The format must not round the value away.
    const isShownWhole = Number(value.toFixed(Math.min(style.places, 20))) === value;
    return isShownWhole ? { kind: "padded", value, pattern: style.pattern } : value;
  }
  const milliseconds = Math.round(value * DAY);
  const hasNoDay = !is1904 && milliseconds >= 0 && milliseconds < DAY;
  if (
    style.kind === "duration" ||
    hasNoDay ||
    (style.kind === "time" && Math.abs(milliseconds) < MAX_DURATION)
  )
    return { kind: "time", milliseconds };
  if (is1904) return dateCell(EPOCH_1904 + milliseconds);
  const day = Math.floor(milliseconds / DAY);
  return day === 60 ? NO_SUCH_DATE : dateCell(EPOCH_1900 + milliseconds + (day > 0 && day < 60 ? DAY : 0));
}

function dateCell(milliseconds: number): Cell {
  return milliseconds >= FIRST_DATE && milliseconds <= LAST_DATE
    ? { kind: "date", milliseconds }
    : NO_SUCH_DATE;
}

/** A date or time that is stored as ISO text. One with an offset stays text. */
export function isoCell(text: string, style: NumberStyle | undefined): Cell {
  const duration = ISO_DURATION.exec(text);
  const match = duration ?? ISO_CELL.exec(text);
  if (!match) return text;
  const [, day, hours = 0, minutes = 0, seconds = 0] = match;
  const clock = Math.round(1000 * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds)));
  if (duration || day === undefined) return { kind: "time", milliseconds: Number(day ?? 0) * DAY + clock };
  const midnight = new Date(day);
  // JavaScript would take 30 February for a day in March.
  if (midnight.getUTCDate() !== Number(day.slice(8))) return text;
  // Programs give a time or a duration the days since day 0.
  const since = midnight.getTime() - EPOCH_1900;
  if ((style?.kind === "time" || style?.kind === "duration") && since >= 0 && since < MAX_DURATION)
    return { kind: "time", milliseconds: (style.kind === "time" ? 0 : since) + clock };
  return dateCell(midnight.getTime() + clock);
}

export function isFilled(cell: Cell): boolean {
  return typeof cell !== "string" || cell.trim() !== "";
}

/** The cell's number, unless that is a date or a time. */
export function numberOf(cell: Cell): number | bigint | undefined {
  if (typeof cell === "number" || typeof cell === "bigint") return cell;
  return typeof cell === "object" && "value" in cell ? cell.value : undefined;
}

/** 12.5 for a cell that shows 12.5%. Moving the point adds no error, as a product would. */
export function asPercentage(cell: Cell): Cell {
  return typeof cell === "object" && cell.kind === "percent" ? Number(`${numberText(cell.value)}e2`) : cell;
}

/** The shortest decimal that reads back as the number. */
export function numberText(value: number | bigint): string {
  const text = String(value);
  return text.includes("e") ? withDecimalMark(text, ".") : text;
}

export function cellText(cell: Cell): string {
  if (typeof cell === "string") return cell;
  if (typeof cell !== "object") return typeof cell === "boolean" ? String(cell) : numberText(cell);
  if (cell.kind === "error") return cell.text;
  if (cell.kind === "padded") return format(cell.pattern, cell.value, { throws: false }).trim();
  if (cell.kind === "percent") return numberText(cell.value);
  if (cell.kind === "time") return timeText(cell.milliseconds);
  const text = timestampText(new Date(cell.milliseconds));
  return cell.milliseconds % DAY === 0 ? text.slice(0, 10) : text;
}

/** `08:30:00`, or for a duration `37:15:00`. */
function timeText(milliseconds: number): string {
  const length = Math.abs(milliseconds);
  const hours = String(Math.floor(length / 3_600_000)).padStart(2, "0");
  return `${milliseconds < 0 ? "-" : ""}${hours}${timestampText(new Date(length % DAY)).slice(13)}`;
}
