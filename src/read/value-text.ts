/** A decimal has at most 38 digits, so only a float needs more, and it takes an exponent. */
const MAX_PLACES = 40;

/**
 * Rewrites a number from JSON or a workbook with the declared decimal mark and no exponent: `1.5e-3` as `0,0015`.
 * It then converts like the numbers that the same column holds as text.
 */
export function withDecimalMark(number: string, mark: string): string {
  const [, sign, whole = "", fraction = "", exponent] =
    /^(-?)(\d+)(?:\.(\d+))?e([+-]?\d+)$/i.exec(number) ?? [];
  const shift = Number(exponent);
  if (!(Math.abs(shift) <= MAX_PLACES)) return number.replace(".", mark);
  const zeros = "0".repeat(Math.abs(shift));
  const digits = zeros + whole + fraction + zeros;
  const point = zeros.length + whole.length + shift;
  const before = digits.slice(0, point).replace(/^0+(?=\d)/, "");
  const after = digits.slice(point).replace(/0+$/, "");
  return `${sign}${before}${after && mark}${after}`;
}

const TWO_DIGITS: string[] = Array.from({ length: 60 }, (_, value) => String(value).padStart(2, "0"));

/** A valid date in UTC, as the engine prints a timestamp. `toISOString` is several times slower, and the engine reads it slower too. */
export function timestampText(date: Date): string {
  const year = String(date.getUTCFullYear()).padStart(4, "0");
  const day = `${year}-${TWO_DIGITS[date.getUTCMonth() + 1]}-${TWO_DIGITS[date.getUTCDate()]}`;
  const clock = `${TWO_DIGITS[date.getUTCHours()]}:${TWO_DIGITS[date.getUTCMinutes()]}:${TWO_DIGITS[date.getUTCSeconds()]}`;
  const milliseconds = date.getUTCMilliseconds();
  return `${day} ${clock}${milliseconds === 0 ? "" : `.${String(milliseconds).padStart(3, "0")}`}`;
}
