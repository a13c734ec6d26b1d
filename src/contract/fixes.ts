import * as z from "zod/mini";
import { type ColumnType, isTemporal } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { authoredSql, firstOf, id, raw, type Sql, sql } from "../sql/sql.js";
import { literalPattern } from "../text.js";
import { withoutCurrency } from "./currency.js";
import { type Epoch, epochAsIso, isEpoch } from "./epoch.js";
import { count, oneOrMore, type Part, scalar, text } from "./shape-parts.js";

interface FixedColumn {
  name: string;
  type: ColumnType;
}

/** A contract key that changes a cell's text before its type is read. */
interface FormFix<Setting, Input> {
  shape: Part<Setting, Input>;
  apply?(cell: Sql, setting: Setting, dialect: Dialect, column: FixedColumn): Sql;
  /** When the result is a value as a contract writes it, such as `0.5`. No later fix and no format of the file applies to it. */
  givesPlain?(cell: Sql, setting: Setting, dialect: Dialect): Sql;
  /** When the fix could not convert the cell, which then fails its type. */
  fails?(before: Sql, after: Sql, setting: Setting): Sql;
  /** The fix would convert a value twice, so it skips recorded corrections, or also the values typed into an export. */
  skips?: "corrections" | "edits too";
  /**
   * Whether the fix can change a cell that is already a plain number or date, such as `12.50`.
   * The reader then leaves the column's cells as text. Default: it can.
   */
  changesPlainValues?(setting: Setting, isPlain: (text: string) => boolean): boolean;
}

const isLost = (before: Sql, after: Sql): Sql => sql`(${before} is not null and ${after} is null)`;
const asText = (expression: string): Sql => sql`cast(${authoredSql(expression)} as varchar)`;

function formFix<Setting, Input>(fix: FormFix<Setting, Input>): FormFix<Setting, Input> {
  return fix;
}

/** The form fixes by key, in the order in which they apply. The contract's shape, the SQL and the counts follow from this. */
const FORM_FIXES = {
  derive: formFix({
    shape: text,
    apply: (_, expression, dialect, { type }) => {
      const value = sql`nullif(try(${asText(expression)}), '')`;
      // Trino prints the zone's name.
      return type === "timestamptz" ? dialect.replaceAll(value, " UTC$", "Z") : value;
    },
    fails: (_, after, expression) =>
      sql`(${after} is null and try(coalesce(${asText(expression)}, '')) is null)`,
  }),
  strip_nul: formFix({
    shape: z.boolean(),
    apply: (cell) =>
      firstOf([[sql`strpos(${cell}, chr(0)) > 0`, sql`nullif(replace(${cell}, chr(0), ''), '')`]], cell),
    changesPlainValues: () => false,
  }),
  trim: formFix({
    shape: z.boolean(),
    apply: (cell, _, dialect) =>
      sql`nullif(${dialect.replaceAll(cell, "^[\\s\u00a0]+|[\\s\u00a0]+$", "")}, '')`,
    changesPlainValues: () => false,
  }),
  strip: formFix({
    shape: oneOrMore(text),
    apply: (cell, texts, dialect) => {
      const longestFirst = texts.toSorted((a, b) => b.length - a.length).map(literalPattern);
      const run = `[ \u00a0]*(?:(?:${longestFirst.join("|")})[ \u00a0]*)+`;
      return sql`nullif(${dialect.replaceAll(cell, `^${run}|${run}$`, "")}, '')`;
    },
    skips: "corrections",
    changesPlainValues: (texts) => texts.some((each) => /^[\d .,:/-]+$/.test(each)),
  }),
  null_values: formFix({
    shape: oneOrMore(scalar),
    apply: (cell, values, dialect) => {
      const words = values.map((value) => sql`${String(value)}`);
      return firstOf([[sql`not ${dialect.isAmong(cell, words)}`, cell]]);
    },
    changesPlainValues: (values, isPlain) => values.map(String).some(isPlain),
  }),
  case: formFix({
    shape: z.enum(["upper", "lower"]),
    apply: (cell, letters) => (letters === "upper" ? sql`upper(${cell})` : sql`lower(${cell})`),
  }),
  map: formFix({
    shape: z.record(z.string(), scalar),
    apply: (cell, map) =>
      firstOf(
        Object.entries(map).map(([spelling, value]) => [sql`${cell} = ${spelling}`, sql`${String(value)}`]),
        cell,
      ),
    givesPlain: (cell, map, dialect) =>
      dialect.isAmong(
        cell,
        Object.keys(map).map((spelling) => sql`${spelling}`),
      ),
    skips: "corrections",
    changesPlainValues: (map, isPlain) => Object.keys(map).some(isPlain),
  }),
  pad: formFix({
    shape: z.union([
      z.pipe(
        count,
        z.transform((width): { width: number; with?: string; when?: string } => ({ width })),
      ),
      z.strictObject({
        width: count,
        with: z.optional(z.string().check(z.length(1))),
        when: z.optional(text),
      }),
    ]),
    apply: (cell, pad, dialect) => {
      const fits = dialect.matches(cell, pad.when ?? String.raw`\d+`);
      const padded = firstOf([[fits, sql`lpad(${cell}, ${pad.width}, ${pad.with ?? "0"})`]], cell);
      return firstOf([[sql`length(${cell}) < ${pad.width}`, padded]], cell);
    },
  }),
  parse: formFix({
    shape: text,
    apply: (cell, expression, dialect, { name }) => {
      const parsed = dialect.withName(cell, id(name), sql`try(${asText(expression)})`);
      return firstOf([[sql`${cell} is not null`, sql`nullif(${parsed}, '')`]]);
    },
    fails: isLost,
    skips: "edits too",
  }),
  currency: formFix({
    // A contract declares one currency. Those that were found are listed by input.
    shape: text as Part<string | readonly (string | undefined)[], string>,
    apply: (cell, setting, dialect) => {
      const byInput = [setting].flat();
      const branches = [...new Set(byInput)].flatMap((currency): [Sql, Sql][] => {
        const files = byInput.flatMap((each, file) => (each === currency ? file : []));
        const applies = files.length === byInput.length ? sql`true` : sql`dq_file in (${files})`;
        return currency ? [[applies, withoutCurrency(cell, currency, dialect)]] : [];
      });
      return firstOf(branches, cell);
    },
    changesPlainValues: () => false,
  }),
  implied_decimals: formFix({
    shape: z.int().check(z.positive(), z.lte(17)),
    apply: (cell, places, dialect) => {
      const unit = raw(`0.${"1".padStart(places, "0")}`);
      const factor = firstOf([[dialect.contains(cell, "-"), sql`-${unit}`]], unit);
      const digits = sql`try_cast(replace(replace(${cell}, '-', ''), ' ', '') as decimal(18, 0))`;
      const isDigits = dialect.matches(cell, String.raw` *(?:[+-]?\d+|\d+-) *`);
      return firstOf([[isDigits, sql`cast(${digits} * ${factor} as varchar)`]]);
    },
    givesPlain: (cell) => sql`${cell} is not null`,
    fails: isLost,
    skips: "edits too",
  }),
  // Set by `date_format`.
  epoch: formFix({
    shape: z.custom<Epoch>(),
    apply: (cell, epoch, dialect, { type }) => epochAsIso(cell, epoch, type, dialect),
  }),
  default: formFix({
    shape: scalar,
    apply: (cell, value) => sql`coalesce(${cell}, ${String(value)})`,
    givesPlain: (cell) => sql`${cell} is null`,
  }),
  // Rounding needs the decimal mark, so the conversion does it.
  round: formFix({ shape: z.enum(["down", "half_up"]), changesPlainValues: () => false }),
};

type FixName = keyof typeof FORM_FIXES;
type ShapeOf<Name extends FixName> = (typeof FORM_FIXES)[Name]["shape"];

export type FixSettings = { [Name in FixName]?: z.output<ShapeOf<Name>> };

export const FIX_SHAPES = Object.fromEntries(
  Object.entries(FORM_FIXES).map(([name, { shape }]) => [name, z.optional(shape)]),
) as { [Name in FixName]: z.ZodMiniOptional<ShapeOf<Name>> };

/** A form fix with one column's setting. */
export interface Fix {
  name: string;
  apply?(cell: Sql): Sql;
  givesPlain?(cell: Sql): Sql;
  fails?(before: Sql, after: Sql): Sql;
  skips?: "corrections" | "edits too";
}

/** What the inputs and `read` add to a column's own settings. */
type Found = Pick<FixSettings, "strip_nul" | "currency"> & { date_format?: string[] };

/** The column's fixes, in the order in which they apply. */
export function fixesOf(column: FixedColumn & FixSettings & Found, found: Found, dialect: Dialect): Fix[] {
  const { strip_nul, currency, date_format } = found;
  const settings = {
    ...column,
    strip_nul,
    currency: column.currency ?? ([currency].flat().some(Boolean) ? currency : undefined),
    epoch: isTemporal(column.type) ? (column.date_format ?? date_format)?.find(isEpoch) : undefined,
  };
  return enabledFixes(settings).map(({ name, fix: { apply, givesPlain, fails, skips }, setting }) => ({
    name,
    skips,
    apply: apply && ((cell) => apply(cell, setting, dialect, column)),
    givesPlain: givesPlain && ((cell) => givesPlain(cell, setting, dialect)),
    fails: fails && ((before, after) => fails(before, after, setting)),
  }));
}

export function fixesChangePlainValues(column: FixSettings, isPlain: (text: string) => boolean): boolean {
  return enabledFixes(column).some(({ fix, setting }) => fix.changesPlainValues?.(setting, isPlain) ?? true);
}

function enabledFixes(
  settings: FixSettings,
): { name: string; fix: FormFix<unknown, unknown>; setting: unknown }[] {
  return Object.entries(FORM_FIXES).flatMap(([name, fix]) => {
    const setting = settings[name as FixName];
    const isOff = setting === undefined || (setting === false && name !== "default");
    return isOff ? [] : { name, fix, setting };
  });
}
