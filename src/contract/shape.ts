import * as z from "zod/mini";
import { type ColumnType, decimalDigits, PLAIN_TYPES } from "../sql/column-type.js";
import { FIX_SHAPES } from "./fixes.js";
import { FORMAT_NAMES } from "./formats.js";
import { count, listOf, oneOrMore, type Part, scalar, text } from "./shape-parts.js";

/** The shape of a contract. It serves the YAML reader, `defineContract` and the JSON Schema alike. */

const positive = z.number().check(z.positive());
const bound = z.union([z.string(), z.number()]);
const percent = z.string().check(z.regex(/^(100|\d{1,2}(\.\d+)?) ?%$/, "expected a share, such as 10%"));
const duration = z
  .string()
  .check(z.regex(/^\d+ ?(m|min|minutes?|h|hours?|d|days?)$/, "expected a duration, such as 90m, 12h or 2d"));
const characters = z.union([
  z
    .string()
    .check(z.regex(/^[1-9]\d{0,6}( ?- ?\d{1,7})?$/, "expected characters counted from 1, such as 13-24")),
  z.int().check(z.positive()),
]);
const rowAction = z.enum(["quarantine", "warn", "nullify", "stop"]);
const batchAction = z.enum(["stop", "warn"]);

const TYPE_PATTERN = new RegExp(`^(${PLAIN_TYPES.join("|")}|decimal\\(\\d+, ?\\d+\\))$`);
const columnType = z
  .pipe(
    z.string().check(z.regex(TYPE_PATTERN, `expected one of ${PLAIN_TYPES.join(", ")} or decimal(p,s)`)),
    z.transform((type) => type.replace(" ", "") as ColumnType),
  )
  .check(
    z.refine((type) => {
      const { precision = 1, scale = 0 } = decimalDigits(type) ?? {};
      return precision >= 1 && precision <= 38 && scale <= precision;
    }, "a decimal has 1 to 38 digits, and no more decimal places than digits"),
  );

export type RowAction = z.output<typeof rowAction>;
export type BatchAction = z.output<typeof batchAction>;

/** A rule in its long form, which is how the rest of crivo sees every rule. */
export interface Setting<T, Action = RowAction> {
  value: T;
  name?: string;
  on_fail?: Action;
}

function setting<O, I, Action>(
  value: Part<O, I>,
  action: Part<Action, Action>,
): Part<Setting<O, Action>, I | Setting<I, Action>> {
  const long = z.strictObject({ value, name: z.optional(text), on_fail: z.optional(action) });
  const short = z.pipe(
    value,
    z.transform((given: O) => ({ value: given })),
  );
  return z.union([short, long]) as Part<Setting<O, Action>, I | Setting<I, Action>>;
}

function rule<O, I>(value: Part<O, I>): z.ZodMiniOptional<Part<Setting<O>, I | Setting<I>>> {
  return z.optional(setting(value, rowAction));
}

const named = { name: z.optional(text), on_fail: z.optional(batchAction) };

const driftOptions = z.strictObject({
  of: z.optional(z.enum(["median", "mean", "null_share", "row_count"])),
  max_ratio: z.optional(z.number().check(z.gt(1))),
  runs: z.optional(z.int().check(z.positive())),
  ...named,
});
export type DriftOptions = z.output<typeof driftOptions>;

const drift = z.optional(
  oneOrMore(
    z.union([
      z.pipe(
        z.literal(true),
        z.transform((): DriftOptions => ({})),
      ),
      driftOptions,
    ]),
  ),
);

const referenceTarget = z.strictObject({
  table: z.optional(text),
  file: z.optional(text),
  column: z.optional(text),
});

const { strip_nul, null_values, epoch: _, ...otherFixes } = FIX_SHAPES;

// Stored fingerprints depend on the order of these keys: add keys, but never reorder them.
export const columnShape = z.strictObject({
  type: setting(columnType, rowAction),
  description: z.optional(z.string()),
  nullable: rule(z.boolean()),
  optional: z.optional(z.boolean()),
  sensitive: z.optional(z.boolean()),
  header: z.optional(oneOrMore(text)),
  follows: z.optional(text),
  renamed_from: z.optional(text),
  path: z.optional(text),
  at: z.optional(characters),
  null_values,
  date_format: z.optional(oneOrMore(text)),
  timezone: z.optional(text),
  ...otherFixes,
  gt: rule(bound),
  min: rule(bound),
  lt: rule(bound),
  max: rule(bound),
  in: rule(listOf(scalar)),
  not_in: rule(listOf(scalar)),
  pattern: rule(text),
  min_length: rule(count),
  max_length: rule(count),
  is: rule(z.enum(FORMAT_NAMES)),
  sql: rule(text),
  unique: rule(z.boolean()),
  references: rule(z.union([text, referenceTarget])),
  zscore: rule(positive),
  mad: rule(positive),
  freshness: z.optional(setting(duration, batchAction)),
  drift,
});

const readShape = z.strictObject({
  delimiter: z.optional(
    z.string().check(z.regex(/^(?:[\t -!#-~]|\\t)$/, "expected one ASCII character, such as ;")),
  ),
  encoding: z.optional(text),
  header: z.optional(z.boolean()),
  header_rows: z.optional(z.int().check(z.positive())),
  decimal: z.optional(z.enum([".", ","])),
  date_format: z.optional(oneOrMore(text)),
  null_values,
  timezone: z.optional(text),
  trim: FIX_SHAPES.trim,
  strip_nul,
  multiline: z.optional(z.boolean()),
  skip: z.optional(count),
  skip_rows: z.optional(z.union([oneOrMore(text), z.array(text)])),
  subtotals: z.optional(text),
  sheet: z.optional(z.union([text, z.int().check(z.positive())])),
  quote: z.optional(z.enum(['"', "'", "none"])),
  escape: z.optional(z.literal("\\")),
  short_rows: z.optional(z.enum(["quarantine", "pad"])),
  only_rows: z.optional(text),
  records: z.optional(text),
});

/** A rule on the whole row or batch: exactly one of `sql`, `aggregate`, `unique` and `references`. */
const tableRule = z.strictObject({
  name: text,
  description: z.optional(z.string()),
  sql: z.optional(text),
  aggregate: z.optional(text),
  unique: z.optional(listOf(text)),
  references: z.optional(
    z.strictObject({
      from: listOf(text),
      table: z.optional(text),
      file: z.optional(text),
      to: z.optional(listOf(text)),
    }),
  ),
  column: z.optional(text),
  on_fail: z.optional(rowAction),
});

export const contractShape = z.strictObject({
  $schema: z.optional(z.string()),
  name: text,
  schema: z.optional(text),
  description: z.optional(z.string()),
  version: z._default(z.union([count, text]), 1),
  mode: z._default(z.enum(["append", "replace", "merge"]), "append"),
  read: z._default(readShape, {}),
  extra_columns: z._default(z.enum(["refuse", "drop"]), "refuse"),
  key: rule(oneOrMore(text)),
  keep: z._default(z.union([z.enum(["none", "first", "last"]), z.strictObject({ order_by: text })]), "none"),
  delete_when: z.optional(text),
  columns: z.record(z.string(), columnShape),
  rules: z._default(
    z.array(tableRule) as Part<z.output<typeof tableRule>[], readonly z.input<typeof tableRule>[]>,
    [],
  ),
  row_count: z.optional(z.strictObject({ min: z.optional(count), max: z.optional(count), ...named })),
  drift,
  indexes: z.optional(listOf(oneOrMore(text))),
  retain: z.optional(z.strictObject({ undo: z.optional(count) })),
  breaker: z._default(
    z.strictObject({
      max_quarantined: z.optional(z.union([percent, count])),
      tolerate: z.optional(count),
      max_shrink: z.optional(percent),
      min_input_rows: z.optional(count),
    }),
    {},
  ),
});

export function contractJsonSchema(): object {
  return { ...z.toJSONSchema(contractShape, { io: "input", target: "draft-7" }), title: "crivo contract" };
}
