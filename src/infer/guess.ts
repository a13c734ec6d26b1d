import type { ValueFormat } from "../contract/cells.js";
import { CLOCK_PATTERN } from "../contract/clocks.js";
import { splitAmount, usualCurrency } from "../contract/currency.js";
import { validMarks } from "../contract/numbers.js";
import {
  type Convention,
  conventionOf,
  type Evidence,
  followedReading,
  formatOfReading,
  ownReading,
  provedReading,
  weigh,
} from "../contract/readings.js";
import { formatPattern, ISO } from "../contract/times.js";
import { type ColumnType, isNumeric } from "../sql/column-type.js";
import { shorten } from "../text.js";
import { nearEpoch, nearType } from "./near-types.js";

/** What some of a column's values suggest. */
export interface Guess {
  type: ColumnType;
  /** Set where values show it. */
  format?: ValueFormat;
  /** No value tells the day from the month, so the contract must not declare an order. */
  isUnproved?: boolean;
  /** The type whose values these would be, were they not ambiguous. */
  ambiguous?: ColumnType;
  nullValues?: string[];
  currency?: string;
  /** What else the column nearly was, or why it stays text. */
  note?: string;
}

/** What is known beside the values. */
export interface Hints {
  name: string;
  /** The file's format types its numbers, as xlsx does, so they have no decimal mark to find. */
  isNative: boolean;
  /** The whole column's evidence, for when the sample proves too little. */
  evidence?: Evidence;
  /** What the file's other columns prove. */
  convention?: Convention;
}

const numberReadings = validMarks("float");

const PLACEHOLDER = /^\s*(n\/?[ad]|#n\/[ad]|null|nulo|none|nan|nat|-+|\?|\\N|)\s*$/i;
const BOOLEAN = /^\s*(true|false|yes|no|sim|n[ãa]o|verdadeiro|falso)\s*$/i;
const WHOLE = /^\s*([-\u2212]?\d+|-?[1-9]\d{0,2}([ \u00a0\u202f]\d{3})+|\d+-|\(\d+\))\s*$/;
const CLOCK = new RegExp(`^ *(?:${CLOCK_PATTERN}) *$`);
const SCIENTIFIC = /^-?\d+(\.\d+)?e[+-]?\d{1,3}$/i;
const NUMBER_OR_DATE = /^[-\s(]*\d[\d.,:/ )TZ+-]*$/;
/** A value that a number would not give back as written. */
export const CODE_PATTERN: string = String.raw`\s*(0\d|\+\d{8}).*`;
const CODE = new RegExp(`^${CODE_PATTERN}`);
/** Such a column may have a leading zero tomorrow, though it has none today. */
const CODE_NAME =
  /(^|_)(cpf|cnpj|cep|zip|zipcode|postal|postcode|phone|telefone|fone|celular|cod|code|codigo|sku|ean|isbn|cnae|ncm|agencia|conta)(_|$)/;
const DATE_NAME = /(^|_)(date|day|dt|data|dia|at|on)(_|$)/;

/** The narrowest type that takes every value. */
export function guessType(texts: readonly string[], hints: Hints): Guess {
  const nullValues = [...new Set(texts.filter((text) => PLACEHOLDER.test(text)))].sort();
  const values = texts.filter((text) => !nullValues.includes(text));
  if (values.length === 0)
    return {
      type: "text",
      note: nullValues[0] && `only ${quoted(nullValues[0])} and the like here, so its type is unknown`,
    };
  const guess = guessStrictly(values, hints) ?? guessAmount(values, hints);
  if (guess) return guess.type === "text" || nullValues.length === 0 ? guess : { ...guess, nullValues };

  const note = nearType(values);
  if (note) return { type: "text", note };
  const usual = values.filter((value) => NUMBER_OR_DATE.test(value));
  const odd = values.find((value) => !NUMBER_OR_DATE.test(value));
  if (odd === undefined || usual.length < 4 * (values.length - usual.length)) return { type: "text" };
  const likely = guessStrictly(usual, hints)?.type ?? "text";
  return likely === "text" ? { type: "text" } : textBecauseOf(likely, odd);
}

function readingOf(
  type: ColumnType,
  values: readonly string[],
  { evidence = weigh(type, values), convention }: Hints,
): { reading?: string; evidence: Evidence; doubt: Evidence["doubt"] } {
  const own = ownReading(evidence);
  return { reading: own ?? followedReading(evidence, convention), evidence, doubt: evidence.doubt };
}

export function textBecauseOf(type: ColumnType, misfit: string): Guess {
  return {
    type: "text",
    note: `${type} but for values such as ${quoted(misfit)}; that type would quarantine their rows`,
  };
}

function quoted(value: string): string {
  return JSON.stringify(shorten(value, 30));
}

function guessStrictly(values: readonly string[], hints: Hints): Guess | undefined {
  if (values.every((value) => BOOLEAN.test(value))) return { type: "boolean" };
  // `3:16` alone may be a score or a verse.
  if (values.every((value) => CLOCK.test(value)) && values.some((value) => /\d\d:| [ap]m/i.test(value)))
    return { type: "time" };
  const isCompact = values.every((value) => /^\d{8}$/.test(value));
  return (
    ((!isCompact || DATE_NAME.test(hints.name)) && guessTime(values, hints)) || guessNumber(values, hints)
  );
}

function guessAmount(values: readonly string[], hints: Hints): Guess | undefined {
  const currency = usualCurrency(values);
  // `CAD001` is a code.
  if (!currency || values.some((value) => /^[A-Z]{3}\d+$/.test(value))) return undefined;
  const numbers = values.map((value) => {
    const amount = splitAmount(value);
    return amount?.currency === currency ? amount.number : value;
  });
  const guess = guessNumber(numbers, { ...hints, name: "" });
  // Whole amounts today may have cents tomorrow.
  return guess && { ...guess, currency, ...(guess.type === "integer" && { type: "decimal(18,2)" }) };
}

function guessNumber(values: readonly string[], hints: Hints): Guess | undefined {
  const { name, isNative } = hints;
  const isNumber = (value: string): boolean =>
    WHOLE.test(value) || SCIENTIFIC.test(value) || numberReadings(value).length > 0;
  if (!values.every(isNumber)) return undefined;
  if (values.some((value) => CODE.test(value)))
    return { type: "text", note: "a code: a number would lose its leading zeros" };
  if (values.every((value) => WHOLE.test(value))) {
    const lengths = new Set(values.map((value) => value.replace(/\D/g, "").length));
    const longest = Math.max(...lengths);
    const isCode = !isNative && (CODE_NAME.test(name) || (lengths.size === 1 && [11, 14].includes(longest)));
    if (isCode || longest > 18) return { type: "text", note: "a code, not a quantity" };
    return { type: "integer", note: nearEpoch(values, name) };
  }

  const { reading, doubt } = readingOf("float", values, hints);
  const format =
    isNative && values.every((value) => !value.includes(",")) ? "plain" : (reading as "." | "," | undefined);
  if (doubt && !format) {
    return {
      type: "text",
      ambiguous: "float",
      note: `${quoted(doubt.value)} is ambiguous: for a number, set the type, and "decimal" under "read"`,
    };
  }
  const point = format === "," ? "," : ".";
  if (values.some((value) => /[.,]/.test(value) && !numberReadings(value).includes(point))) return undefined;
  if (values.some((value) => /e/i.test(value))) return { type: "float", format };
  const parts = values.map((value) => value.split(point).map((part) => part.replace(/\D/g, "").length));
  const scales = new Set(parts.map(([, scale = 0]) => scale));
  const [digits, scale] = [Math.max(...parts.map(([whole = 0]) => whole)), Math.max(...scales)];
  if (scale === 0) return { type: "integer", format };
  // Places that vary come from a computation, and tomorrow's may be more; amounts of money stop at two.
  const isFixed = (scales.size === 1 && scale < 10 && !isNative) || (scale <= 2 && values.length >= 20);
  const exceedsFloat = parts.some(
    ([whole = 0, places = 0]) => whole > 15 || (whole + places > 15 && scale <= 4) || whole + places > 21,
  );
  if (!isFixed && !exceedsFloat) return { type: "float", format };
  const places = Math.max(scale, 2);
  if (digits + places > 38) return { type: "text", note: "has more digits than any number type" };
  return { type: `decimal(${digits + places > 14 ? 38 : 18},${places})`, format };
}

function guessTime(texts: readonly string[], hints: Hints): Guess | undefined {
  if (!texts.every((text) => /\d{4}/.test(text) && text.length < 40)) return undefined;
  const values = texts.map((text) => text.trim());
  const { reading, evidence, doubt } = readingOf("timestamp", values, hints);
  if (!reading) {
    const formats = doubt?.readings.map((format) => `"${format}"`).join(" or ");
    return (
      doubt && {
        type: "text",
        ambiguous: "timestamp",
        note: `${quoted(doubt.value)} is ambiguous: for a date, set the type, and date_format to ${formats}`,
      }
    );
  }
  let rest = values;
  const formats = [formatOfReading(reading, evidence)].flat().filter((format) => {
    const pattern = new RegExp(`^${formatPattern(format)}$`, "i");
    const before = rest.length;
    rest = rest.filter((value) => !pattern.test(value));
    return rest.length < before;
  });
  if (rest.length > 0) return undefined;
  const zoned = values.filter((value) => /:\d\d(\.\d+)? ?(Z|[+-]\d\d(:?\d\d)?)$/.test(value)).length;
  if (zoned > 0 && zoned < values.length) {
    return {
      type: "text",
      note: 'only some times have an offset: for a timestamptz, set the type and "timezone"',
    };
  }
  const format = formats.join() === ISO ? undefined : formats;
  const isUnproved = !doubt && conventionOf(reading) !== undefined && !provedReading(evidence);
  if (zoned > 0) return { type: "timestamptz", format };
  return { type: values.some((value) => value.includes(":")) ? "timestamp" : "date", format, isUnproved };
}

/** What follows from a type that Parquet declares; nothing for text, whose values decide. */
export function declared(parquetType: string | undefined): Guess | undefined {
  if (parquetType === undefined || parquetType === "VARCHAR") return undefined;
  const type = contractType(parquetType);
  return { type, format: isNumeric(type) ? "plain" : undefined };
}

function contractType(type: string): ColumnType {
  if (/^U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?$/.test(type)) return "integer";
  if (/^DECIMAL\(\d+,\d+\)$|^DATE$|^TIME$|^BOOLEAN$/.test(type)) return type.toLowerCase() as ColumnType;
  if (/^(FLOAT|DOUBLE)$/.test(type)) return "float";
  if (/^TIMESTAMP[\w ]*$/.test(type)) return /ZONE|TZ/.test(type) ? "timestamptz" : "timestamp";
  return "text";
}
