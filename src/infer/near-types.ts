import { splitAmount } from "../contract/currency.js";
import { validMarks } from "../contract/numbers.js";
import { formatPattern, KNOWN_CLOCKS } from "../contract/times.js";

/** Dates that a load reads only when their format is declared. */
const UNUSUAL_DATES = [
  ...["%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y", "%b/%Y", "%b-%Y", "%m/%Y", "%Y-%m", "%d-%b-%y", "%d/%b/%y"],
  ...["/", "-", "."].flatMap((mark) => [`%d${mark}%m${mark}%y`, `%m${mark}%d${mark}%y`]),
];
const MONTH = /\b(jan|fe[bv]|ma[riy]|a[pb]r|ju[nl]|aug|ago|se[pt]|o[cu]t|nov|de[cz])/i;
const SUFFIX = /^(.*\d) ?(%|\p{L}{1,3})$/u;

const marksOf = validMarks("float");

function isNumber(text: string): boolean {
  return /^-?\d+$/.test(text) || marksOf(text).length > 0;
}

/** What a column of text would be with a setting that only its owner can choose, as a comment. */
export function nearType(texts: readonly string[]): string | undefined {
  const values = texts.map((text) => text.trim());
  if (values.some((value) => value.length > 60)) return undefined;
  return nearNumber(values) ?? nearDate(values);
}

function nearNumber(values: readonly string[]): string | undefined {
  const amounts = values.map(splitAmount);
  if (values.every((value, index) => isNumber(amounts[index]?.number ?? value))) {
    const currencies = [...new Set(amounts.flatMap((amount) => amount?.currency ?? []))];
    if (currencies.length > 0)
      return `amounts, not all in one currency (${currencies.join(", ")}): for a number, set the type and "currency"`;
  }
  const parts = values.map((value) => SUFFIX.exec(value));
  if (!parts.every((part) => isNumber(part?.[1] ?? ""))) return undefined;
  const suffixes = [...new Set(parts.map((part) => part?.[2]))].sort();
  if (suffixes.length === 1) return `numbers but for "${suffixes}": set the type, and strip: "${suffixes}"`;
  return suffixes.join() === "C,D"
    ? 'numbers with D or C: set the type, and the sign with "parse"'
    : undefined;
}

function nearDate(values: readonly string[]): string | undefined {
  if (
    values.some((value) => /:\d\d\.\d{7}/.test(value)) &&
    values.every((value) => /^\d.*\d:\d\d/.test(value))
  )
    return 'times finer than a microsecond: set the type, and "round: down"';
  const formats = UNUSUAL_DATES.flatMap((date) => KNOWN_CLOCKS.map((clock) => date + clock)).filter(
    (format) => {
      const pattern = new RegExp(`^${formatPattern(format)}$`);
      return values.every((value) => pattern.test(value) && (!/%b/i.test(format) || MONTH.test(value)));
    },
  );
  const [first] = formats;
  if (!first) return undefined;
  const choices = /%b/i.test(first) ? [first] : formats;
  const type = first.includes("%M") ? "timestamp" : "date";
  return `looks like a ${type}: set the type, and date_format to ${choices.map((format) => `"${format}"`).join(" or ")}`;
}

/** A comment for whole numbers that would be times between 2001 and 2065, counted from 1970. */
export function nearEpoch(values: readonly string[], name: string): string | undefined {
  if (!/(^|_)(at|on|ts|time|timestamp|date|epoch|created|updated|modified)(_|$)/.test(name)) return undefined;
  const hasDigits = (count: number): boolean =>
    values.every((value) => /^[12]\d*$/.test(value) && value.length === count);
  const epoch = hasDigits(10) ? "epoch_s" : hasDigits(13) && "epoch_ms";
  return epoch
    ? `if these count from 1970, set the type to timestamptz, and date_format to ${epoch}`
    : undefined;
}
