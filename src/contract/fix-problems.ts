import { decimalDigits, isNumeric } from "../sql/column-type.js";
import { zoneOf } from "./cells.js";
import { literalProblem, type Scalar } from "./literals.js";
import type { Column, Contract, Problem } from "./model.js";
import { canCatch, columnsReadBy } from "./row-rules.js";

/** The keys that say where a cell is in the file, or change its text. */
const CELL_KEYS = [
  ...["header", "follows", "path", "at", "date_format", "trim", "strip", "null_values", "case"],
  ...["map", "pad", "parse", "currency", "implied_decimals"],
];

/** The form fixes of a column that cannot work, or cannot work together. */
export function fixProblems(column: Column, contract: Contract): Problem[] {
  return [...problemsByKey(column, contract)].flatMap(([key, message]) =>
    message ? { path: ["columns", column.name, key], message } : [],
  );
}

type KeyProblems = Generator<[key: string, message: string | false | undefined]>;

function* problemsByKey(column: Column, contract: Contract): KeyProblems {
  const { name, type } = column;
  if (column.default !== undefined)
    yield ["default", valueProblem("default", column.default, column, contract)];
  for (const [spelling, value] of Object.entries(column.map ?? {})) {
    yield ["map", valueProblem("map", value, column, contract) ?? spellingProblem(spelling, column)];
  }
  if (type === "date" && column.round === "half_up")
    yield ["round", 'a date takes only "round: down", which drops the time of day.'];
  for (const key of ["parse", "derive"] as const) {
    if (!canCatch(column[key] ?? ""))
      yield [
        key,
        `${key} sees one row, so it takes no subquery, window or random value. Use a model for that.`,
      ];
  }
  if (column.parse !== undefined && !columnsReadBy(column.parse, contract).includes(column))
    yield [
      "parse",
      `parse must read the cell's text, as "${name}". To compute a column from others, use derive.`,
    ];
  if (column.derive !== undefined)
    yield* deriveProblems(column, columnsReadBy(column.derive, contract), contract);
}

function* deriveProblems(column: Column, reads: Column[], { columns }: Contract): KeyProblems {
  for (const [key, setting] of Object.entries(column)) {
    if (CELL_KEYS.includes(key) && setting !== undefined)
      yield [key, `${key} is for a cell of the file, and "${column.name}" is derived.`];
  }
  const later = reads.find((read) => read.derive && columns.indexOf(read) > columns.indexOf(column));
  yield ["derive", later && `"${later.name}" is derived too, so it must stand above "${column.name}".`];
  const secret = column.sensitive === undefined && reads.find((read) => read.sensitive);
  yield [
    "derive",
    secret && `"${secret.name}" is sensitive. Say whether "${column.name}" is: "sensitive: true" or false.`,
  ];
  if (columns.every(({ derive }) => derive)) yield ["derive", "a contract needs a column that the file has."];
}

function valueProblem(key: string, value: Scalar, column: Column, contract: Contract): string | undefined {
  const { type } = column;
  const text = String(value);
  const problem =
    text === "" ? 'an empty text is NULL. Use "nullable" or "null_values".' : literalProblem(value, type);
  if (problem) return `${key}: ${problem}`;
  if (type === "timestamptz" && !zoneOf(column, contract) && !/:.*[Z+-]/.test(text))
    return `${key}: "${text}" needs a UTC offset, or the column a "timezone".`;
  const { precision = 19, scale = 0 } = decimalDigits(type) ?? {};
  const [, whole = "", fraction = ""] = /^[+-]?0*(\d*)(?:\.(\d*?)0*)?$/.exec(text) ?? [];
  const isTooFine =
    !column.round && (isNumeric(type) ? fraction.length > scale : type === "date" && /[ T]/.test(text));
  const isTooLarge = isNumeric(type) && whole.length > precision - scale;
  return type !== "float" && (isTooFine || isTooLarge) ? `${key}: ${text} does not fit ${type}.` : undefined;
}

function spellingProblem(spelling: string, column: Column): string | undefined {
  if (spelling === "") return 'map never sees an empty cell. Give its value with "default".';
  if (column.null_values?.some((word) => String(word) === spelling))
    return `map never sees "${spelling}", which null_values makes NULL first. Keep it in one of the two.`;
  const cased = column.case && (column.case === "upper" ? spelling.toUpperCase() : spelling.toLowerCase());
  return cased && cased !== spelling
    ? `map never sees "${spelling}", since case comes first. Write it as "${cased}".`
    : undefined;
}
