import { splitAmount } from "../contract/currency.js";
import type { Column, Contract } from "../contract/model.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import { fold } from "../text.js";
import type { Failure } from "./result.js";
import { TOTAL_LABEL } from "./rules/total-rows.js";

/** Causes that a value does not show at a glance, most of them habits of spreadsheets. */
const CAUSES: [fits: (value: string, column: Column) => boolean, hint: string][] = [
  [
    (value) => TOTAL_LABEL.test(value),
    'starts a row of totals. Leave such rows out with "skip_rows" under "read"',
  ],
  [
    (value, { type }) => isTemporal(type) && /^[1-7]\d{4}([.,]\d+)?$/.test(value),
    "looks like a spreadsheet's day number. Format the column as dates and save the file again",
  ],
  [
    (value, { type }) => isTemporal(type) && /^\d\d?[-/.](\d\d?|[a-z]{3})[-/.]\d\d( |$)/i.test(value),
    'has a two-digit year, which is never guessed. Declare it, as in date_format: "%d/%m/%y"',
  ],
  [
    (value) => /^-?\d([.,]\d+)?E\+\d+$/i.test(value),
    "has an exponent, as a spreadsheet writes a number after dropping digits. Save the column with all its digits, or use the type float",
  ],
  [
    (value, { type }) => isNumeric(type) && splitAmount(value) !== undefined,
    'has a currency. Only the one that most of the column has is read, or the one that "currency" names',
  ],
  [
    (value, { type, strip }) => isNumeric(type) && !strip && value.includes("%"),
    'has a percent sign. strip: "%" takes it off',
  ],
  [
    (value, { type }) => isTemporal(type) && /^(\d{10}|\d{13})$/.test(value),
    'looks like a count from 1970. Set "date_format" to epoch_s for ten digits, or epoch_ms for thirteen',
  ],
  [
    (value, { type, round }) => type !== "text" && !round && /:\d\d\.\d{7}/.test(value),
    'is finer than a microsecond. "round: down" allows that',
  ],
  [
    (value, { trim }) => !trim && value !== value.trim(),
    'has spaces around it. Set "trim: true" to drop them',
  ],
  [
    (value, column) =>
      column.in?.value.some((allowed) => allowed !== value && allowed === value.normalize()) ?? false,
    "has accents stored apart from their letters (Unicode NFD), so it only looks like an allowed value. Save the file as NFC",
  ],
  [
    (value, column) =>
      !column.case && (column.in?.value.some((allowed) => fold(String(allowed)) === fold(value)) ?? false),
    'differs from an allowed value only in letter case or accents. "case: upper" or "case: lower" evens out the former',
  ],
];

/** A notice for each column whose example of a failing value has such a cause. */
export function hintsFor(failures: readonly Failure[], { columns }: Contract): string[] {
  const hints = failures.flatMap(({ column: name, example: { value } }) => {
    const column = columns.find((each) => each.name === name);
    const cause = column && value !== null && CAUSES.find(([fits]) => fits(value, column));
    return cause ? `${name}: a failing value ${cause[1]}.` : [];
  });
  return [...new Set(hints)];
}
