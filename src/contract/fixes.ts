import * as z from "zod/mini";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, type Sql, sql } from "../sql/sql.js";
import { count, oneOrMore, type Part, scalar, text } from "./shape-parts.js";

/** A contract key that changes a cell's text before its type is read. */
interface FormFix<Setting, Input> {
  shape: Part<Setting, Input>;
  apply(cell: Sql, setting: Setting, dialect: Dialect): Sql;
  /**
   * Whether the fix can change a cell that is already a plain number or date, such as `12.50`.
   * The reader then leaves the column's cells as text. Default: it can.
   */
  changesPlainValues?(setting: Setting, isPlain: (text: string) => boolean): boolean;
}

function formFix<Setting, Input>(fix: FormFix<Setting, Input>): FormFix<Setting, Input> {
  return fix;
}

/** The form fixes by key, in the order in which they apply. The contract's shape, the SQL and the counts follow from this. */
const FORM_FIXES = {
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
  null_values: formFix({
    shape: oneOrMore(scalar),
    apply: (cell, values, dialect) => {
      const words = values.map((value) => sql`${String(value)}`);
      return firstOf([[sql`not ${dialect.isAmong(cell, words, "text")}`, cell]]);
    },
    changesPlainValues: (values, isPlain) => values.map(String).some(isPlain),
  }),
  case: formFix({
    shape: z.enum(["upper", "lower"]),
    apply: (cell, letters) => (letters === "upper" ? sql`upper(${cell})` : sql`lower(${cell})`),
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
  apply(cell: Sql): Sql;
}

/** The column's fixes, in the order in which they apply. */
export function fixesOf(column: FixSettings, stripNul: boolean, dialect: Dialect): Fix[] {
  return enabledFixes({ ...column, strip_nul: stripNul }).map(({ name, fix, setting }) => ({
    name,
    apply: (cell) => fix.apply(cell, setting, dialect),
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
    return setting === undefined || setting === false ? [] : { name, fix, setting };
  });
}
