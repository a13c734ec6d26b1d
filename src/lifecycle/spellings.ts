import { UsageError } from "../errors.js";
import { decimalDigits, isNumeric, type TypedColumn } from "../sql/column-type.js";
import { type Sql, sql } from "../sql/sql.js";
import { fold } from "../text.js";

/** A value with fewer letters and digits may be in another column by chance, as the id 7 is among the amounts. */
const DISTINCTIVE_LENGTH = 8;

// These patterns mean the same to JavaScript and to DuckDB. They run on text without letter case or accents.
const WORD = String.raw`\p{L}\p{N}`;
const SPACE = "[\\s\u00a0]";
/** Marks that join the pieces of one value, as in `maria.ana@example.com` and `7.50`. */
const JOINER = "._@-";
const START = String.raw`(?:^|[^${WORD}${JOINER}]|(?:^|[^${WORD}])[${JOINER}]|\\[nrt])`;
const END = `(?:$|[^${WORD}${JOINER}]|[${JOINER}](?:$|[^${WORD}]))`;

/** The ways in which a file may write one value of a column. */
export class Spellings {
  /** Whether the value is long enough to be the same thing in any column. */
  readonly isDistinctive: boolean;
  private readonly patterns: Record<"whole" | "within" | "inName" | "inJson", string>;

  constructor(
    readonly column: TypedColumn,
    readonly value: string,
  ) {
    const core = `(?:${patternOf(column, value)})`;
    const length = value.replace(/[^\p{L}\p{N}]/gu, "").length;
    this.isDistinctive = ["text", "integer"].includes(column.type) && length >= DISTINCTIVE_LENGTH;
    const padding = isNumeric(column.type) ? `(?:[a-z]{0,3}[^${WORD}.,-])*` : `(?:${SPACE}|["'])*`;
    // Only another digit makes a long number a different one: `CPF12345678909` holds it.
    const isNumber = this.isDistinctive && !/\p{L}/u.test(value);
    const amongLetters = String.raw`(?:^|\D)${core}(?:$|\D)`;
    this.patterns = {
      whole: `^${padding}${core}(?:${SPACE}|["'%])*$`,
      within: isNumber ? amongLetters : `${START}${core}${END}`,
      inName: isNumber ? amongLetters : `(?:^|[^${WORD}])${core}(?:$|[^${WORD}])`,
      inJson: `":"${SPACE}*${core}${SPACE}*"`,
    };
  }

  /**
   * A condition for DuckDB. `whole` is a cell with only the value, `within` any text that has it as a word of its own,
   * `inName` a file's name, and `inJson` an object of cells with one that is `whole`.
   */
  match(how: keyof Spellings["patterns"], text: Sql): Sql {
    return sql`coalesce(regexp_matches(lower(strip_accents(${text})), ${this.patterns[how]}), false)`;
  }

  test(how: keyof Spellings["patterns"], text: string): boolean {
    return new RegExp(this.patterns[how], "u").test(folded(text));
  }

  /** How a cell of another column must hold a distinctive value. A name within a longer one is someone else's. */
  get elsewhere(): "whole" | "within" {
    return /\p{L}\s/u.test(this.value) ? "whole" : "within";
  }
}

/** As DuckDB's `strip_accents`, which leaves a Korean syllable whole. */
function folded(text: string): string {
  return fold(text).normalize("NFC");
}

function patternOf({ name, type }: TypedColumn, value: string): string {
  const expect = (form: RegExp, example: string): string[] => {
    const match = form.exec(value);
    if (match) return match.slice(1).map((piece) => piece ?? "");
    throw new UsageError(`"${name}" is of type ${type}. Write the value as in ${example}.`);
  };
  if (isNumeric(type)) {
    const scale = type === "float" ? 17 : (decimalDigits(type)?.scale ?? 0);
    const form = new RegExp(String.raw`^(-?)0*(\d+)(?:\.(\d{0,${scale}}?)0*)?$`);
    const [sign, whole = "", fraction] = expect(form, scale > 0 ? "1234.5" : "1234");
    const grouped = whole.replace(/\B(?=(\d{3})+$)/g, "[.,' \u00a0]?");
    // A long number may be a code, written with its own punctuation.
    const digits = whole.length >= DISTINCTIVE_LENGTH ? codePattern(whole) : `0*${grouped}`;
    return `${sign || "\\+?"}${digits}${fraction ? `[.,]${fraction}0*` : "(?:[.,]0{1,2})?"}`;
  }
  if (type === "date") {
    const [year = "", ...rest] = expect(/^(\d{4})-(\d\d)-(\d\d)$/, "2026-01-31");
    const [month, day] = rest.map((digits) => digits.replace(/^0/, "0?"));
    const short = `(?:${year.slice(0, 2)})?${year.slice(2)}`;
    const orders = [
      [year, month, day],
      [day, month, short],
      [month, day, short],
    ];
    return [
      ...orders.map((order) => order.join("[-/. ]")),
      `${year}${rest.join("")}`,
      `${rest.toReversed().join("")}${year}`,
    ].join("|");
  }
  const isCode =
    type === "text" && /^\+?[a-z\d ()./-]+$/i.test(value) && value.replace(/\D/g, "").length >= 5;
  if (isCode && !/[a-z] /i.test(value)) return codePattern(value.toLowerCase().replace(/[^a-z\d]/g, ""));
  if (/^\d+$/.test(value)) return `0*${value.replace(/^0+\B/, "")}`;
  return [...value.normalize("NFC").trim().replace(/\s+/g, " ")].map(characterPattern).join("");
}

/** A code such as a CPF or a telephone number, with or without its punctuation and leading zeros. */
function codePattern(characters: string): string {
  const gap = String.raw`(?:\) ?| \(|[ (./-])?`;
  return `[+(]?(?:0${gap})*${[...characters.replace(/^0+\B/, "")].join(gap)}`;
}

/** Raw text may have a character as CSV or JSON escapes it. */
function characterPattern(character: string): string {
  if (character === " ") return `${SPACE}+`;
  const plain = folded(character).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  if (/[a-z\d]/i.test(character)) return plain;
  const escapes = [character.toLowerCase(), character.toUpperCase()].map(
    (each) => String.raw`\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const others = character === '"' ? ['""'] : character > "\u007f" ? ["\ufffd"] : [];
  return `(?:${[String.raw`\\?${plain}`, ...escapes, ...others].join("|")})`;
}
