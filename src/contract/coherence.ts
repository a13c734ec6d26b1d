import { isNumeric, isTemporal } from "../sql/column-type.js";
import { fold } from "../text.js";
import { clockFormatProblem } from "./clocks.js";
import { isEpoch } from "./epoch.js";
import { fixProblems } from "./fix-problems.js";
import { literalProblem, literalRank } from "./literals.js";
import type { Column, Contract, ContractPath, Problem } from "./model.js";
import { positionProblems } from "./positions.js";
import type { DriftOptions } from "./shape.js";
import { formatProblem } from "./times.js";

export const MAX_COLUMNS = 1500;
/** PostgreSQL cuts names at 63 bytes, and a table lends its name to longer ones. */
const MAX_NAME_BYTES = { column: 63, schema: 63, table: 54 };
const RESERVED_FOLDERS = ["quarantine", "_crivo"];

type Problems = Generator<Problem>;

const NEEDS: [keys: (keyof Column)[], kind: string, fits: (column: Column) => boolean][] = [
  [["pattern", "min_length", "max_length", "is", "case"], "a text", ({ type }) => type === "text"],
  [["zscore", "mad", "currency"], "a number", ({ type }) => isNumeric(type)],
  [["implied_decimals"], "a decimal or float", ({ type }) => isNumeric(type) && type !== "integer"],
  [
    ["round"],
    "an integer, decimal, date or time",
    ({ type }) => !["text", "boolean", "float"].includes(type),
  ],
  [["gt", "min", "lt", "max"], "a number, date or time", ({ type }) => type !== "text" && type !== "boolean"],
  [["date_format"], "a date, time or timestamp", ({ type }) => isTemporal(type) || type === "time"],
  [["freshness"], "a date or timestamp", ({ type }) => isTemporal(type)],
  [["timezone"], "a timestamptz", ({ type }) => type === "timestamptz"],
];

/** What makes a well-shaped contract impossible to run as written. */
export function* incoherences(contract: Contract): Problems {
  yield* nameProblems(contract);
  for (const column of contract.columns) yield* columnProblems(column, contract);
  yield* timeProblems(contract.read, ["read"]);
  yield* positionProblems(contract);
  yield* tableRuleProblems(contract);
  yield* mergeProblems(contract);
  for (const drift of contract.drift ?? []) {
    if ((drift.of ?? "row_count") !== "row_count") {
      yield { path: ["drift"], message: `drift of ${drift.of} belongs under a column.` };
    }
  }
  const { min = 0, max = Number.POSITIVE_INFINITY } = contract.row_count ?? {};
  if (min > max)
    yield { path: ["row_count"], message: `no row count is at least ${min} and at most ${max}.` };
}

function* nameProblems({ name, schema, columns }: Contract): Problems {
  yield* badName(name, "table", ["name"]);
  if (schema !== undefined) yield* badName(schema, "schema", ["schema"]);
  if (RESERVED_FOLDERS.includes((schema ?? name).toLowerCase())) {
    yield {
      path: [schema ? "schema" : "name"],
      message: `crivo keeps "${schema ?? name}" for itself. Choose another name.`,
    };
  }
  if (columns.length === 0 || columns.length > MAX_COLUMNS) {
    yield {
      path: ["columns"],
      message: `a contract has 1 to ${MAX_COLUMNS} columns; this one has ${columns.length}.`,
    };
  }
  const names = new Set<string>();
  const headers = new Map<string, Column>();
  for (const column of columns) {
    const path = ["columns", column.name];
    yield* badName(column.name, "column", path);
    if (/^dq_/i.test(column.name)) {
      yield {
        path,
        message: `names that start with dq_ are crivo's. Rename the column, and add "header: ${column.name}".`,
      };
    }
    const rival = headerNames(column)
      .map((header) => headers.get(header))
      .find(Boolean);
    if (rival || names.has(column.name.toLowerCase())) {
      yield {
        path,
        message: `"${column.name}" cannot be told from "${rival?.name ?? column.name.toLowerCase()}": letter case and accents do not count.`,
      };
    }
    names.add(column.name.toLowerCase());
    for (const header of headerNames(column)) headers.set(header, column);
  }
}

/** The folded names under which a file may hold the column. */
export function headerNames(column: Pick<Column, "name" | "header">): string[] {
  return (column.header ?? [column.name]).map(fold);
}

function* badName(name: string, kind: keyof typeof MAX_NAME_BYTES, path: ContractPath): Problems {
  if (name.trim() === "" || /\p{Cc}/u.test(name) || Buffer.byteLength(name) > MAX_NAME_BYTES[kind]) {
    yield {
      path,
      message: `a ${kind}'s name has 1 to ${MAX_NAME_BYTES[kind]} bytes and no control character.`,
    };
  }
}

function* columnProblems(column: Column, contract: Contract): Problems {
  const at = (key: string): ContractPath => ["columns", column.name, key];
  const misfits = NEEDS.flatMap(([keys, kind, fits]) =>
    keys
      .filter((key) => column[key] !== undefined && !fits(column))
      .map((key) => ({
        path: at(key),
        message: `${key} needs ${kind} column, and "${column.name}" is ${column.type}.`,
      })),
  );
  if (misfits.length > 0) return yield* misfits;
  yield* timeProblems(column, ["columns", column.name]);
  for (const key of ["gt", "min", "lt", "max", "in", "not_in"] as const) {
    for (const value of [column[key]?.value ?? []].flat()) {
      const problem = literalProblem(value, column.type);
      if (problem) yield { path: at(key), message: `${key}: ${problem}` };
    }
  }
  yield* emptyRanges(column);
  yield* fixProblems(column, contract);
  for (const [key, setting] of Object.entries(column)) {
    const onFail = (setting as { on_fail?: string })?.on_fail;
    if ((onFail === "nullify" || (onFail === "warn" && key === "typeRule")) && !column.nullable.value) {
      const path = at(key === "typeRule" ? "type" : key);
      yield { path, message: `${onFail} publishes NULL here, so "${column.name}" needs "nullable: true".` };
    }
  }
  if (column.optional && !column.nullable.value && (column.derive ?? column.default) === undefined) {
    yield {
      path: at("optional"),
      message: "an optional column is NULL when the file lacks it, so it must be nullable.",
    };
  }
  if (column.nullable.value && contract.key?.value.includes(column.name)) {
    yield {
      path: at("nullable"),
      message: `"${column.name}" is part of the key and cannot be nullable. Use "unique" instead.`,
    };
  }
  const former = column.renamed_from;
  const isClaimed = (other: Column): boolean =>
    other.name === former || (other !== column && other.renamed_from === former);
  if (former !== undefined && (/^dq_/i.test(former) || contract.columns.some(isClaimed))) {
    yield {
      path: at("renamed_from"),
      message: `the name "${former}" is still in use, so no column can come from it.`,
    };
  }
  if (column.follows !== undefined) {
    const above = contract.columns[contract.columns.indexOf(column) - 1];
    if (above?.name !== column.follows) {
      yield { path: at("follows"), message: "follows must name the column right above this one." };
    }
  }
  const target = column.references?.value;
  if (typeof target === "object") yield* targetProblems(target, at("references"));
  if (!isNumeric(column.type) && column.drift?.some(needsNumbers)) {
    yield {
      path: at("drift"),
      message: `a ${column.type} column has no median or mean. Use "drift: { of: null_share }".`,
    };
  }
}

function needsNumbers({ of = "median" }: DriftOptions): boolean {
  return of === "median" || of === "mean";
}

function* emptyRanges(column: Column): Problems {
  const pairs = [
    ["gt", "lt"],
    ["gt", "max"],
    ["min", "lt"],
    ["min", "max"],
    ["min_length", "max_length"],
  ] as const;
  for (const [lower, upper] of pairs) {
    const [low, high] = [column[lower]?.value, column[upper]?.value];
    if (low === undefined || high === undefined) continue;
    const gap = literalRank(high) - literalRank(low);
    if (gap < 0 || (gap === 0 && (lower === "gt" || upper === "lt"))) {
      yield {
        path: ["columns", column.name, upper],
        message: `no value can meet both ${lower}: ${low} and ${upper}: ${high}.`,
      };
    }
  }
  const allowed = column.in?.value;
  if (allowed?.every((value) => column.not_in?.value.includes(value))) {
    yield { path: ["columns", column.name, "not_in"], message: "not_in forbids every value that in allows." };
  }
}

function* timeProblems(
  { type, date_format, timezone }: Partial<Pick<Column, "type" | "date_format" | "timezone">>,
  path: ContractPath,
): Problems {
  for (const message of (date_format ?? []).map(type === "time" ? clockFormatProblem : formatProblem)) {
    if (message) yield { path: [...path, "date_format"], message };
  }
  if (
    date_format?.some(isEpoch) &&
    date_format.filter((format) => /^(%[^bB])+$|^epoch/.test(format)).length > 1
  ) {
    const message =
      "date_format: an epoch cannot be told from another format of digits alone. Keep one of them.";
    yield { path: [...path, "date_format"], message };
  }
  try {
    if (timezone !== undefined) new Intl.DateTimeFormat("en", { timeZone: timezone });
  } catch {
    yield {
      path: [...path, "timezone"],
      message: `unknown time zone "${timezone}". Use a name such as America/Sao_Paulo.`,
    };
  }
}

function* targetProblems({ table, file }: { table?: string; file?: string }, path: ContractPath): Problems {
  if ((table === undefined) === (file === undefined)) {
    yield { path, message: 'references takes either a "table" or a "file".' };
  }
}

function* tableRuleProblems(contract: Contract): Problems {
  const column = (name: string): Column | undefined =>
    contract.columns.find((candidate) => candidate.name === name);
  const unknown = (names: string[] = [], ...path: ContractPath): Problem[] =>
    names.filter((name) => !column(name)).map((name) => ({ path, message: `there is no column "${name}".` }));
  yield* unknown(contract.key?.value, "key");
  yield* unknown(contract.indexes?.flat(), "indexes");
  if (contract.key?.on_fail === "nullify") yield { path: ["key"], message: "a key cannot be nullified." };
  const hasUnique =
    contract.key || contract.columns.some((c) => c.unique?.value) || contract.rules.some((r) => r.unique);
  if (contract.keep !== "none" && !hasUnique) {
    yield { path: ["keep"], message: 'keep chooses among duplicates, so it needs a "key".' };
  }
  const names = new Set<string>();
  for (const [index, rule] of contract.rules.entries()) {
    const path = ["rules", index];
    const { sql, aggregate, unique, references, on_fail } = rule;
    if ([sql, aggregate, unique, references].filter(Boolean).length !== 1) {
      yield { path, message: 'a rule has exactly one of "sql", "aggregate", "unique" and "references".' };
    }
    if (names.has(rule.name)) yield { path, message: `two rules are named "${rule.name}".` };
    names.add(rule.name);
    yield* unknown([rule.column ?? [], unique ?? [], references?.from ?? []].flat(), ...path);
    if (references) yield* targetProblems(references, path);
    if (references?.to && references.to.length !== references.from.length) {
      yield { path, message: '"from" and "to" must name as many columns.' };
    }
    if (aggregate && (on_fail === "quarantine" || on_fail === "nullify")) {
      yield { path, message: "an aggregate judges the whole batch, so on_fail is stop or warn." };
    } else if (on_fail === "nullify" && !column(rule.column ?? "")?.nullable.value) {
      yield { path, message: 'nullify needs "column", naming the nullable column to clear.' };
    }
  }
}

function* mergeProblems({ mode, key, keep, delete_when, columns }: Contract): Problems {
  if (mode !== "merge") {
    if (delete_when) yield { path: ["delete_when"], message: 'delete_when needs "mode: merge".' };
    return;
  }
  if (!key) return yield { path: ["mode"], message: 'a merge finds rows by their key, so it needs a "key".' };
  if (delete_when && keep === "first") {
    const message =
      'under "keep: first" the stored row always wins, so nothing would be deleted. Write "keep: last".';
    yield { path: ["delete_when"], message };
  }
  const settings = columns
    .filter(({ name }) => key.value.includes(name))
    .flatMap(({ typeRule, nullable }) => [typeRule, nullable]);
  if ([key, ...settings].some(({ on_fail }) => on_fail === "warn"))
    yield { path: ["key"], message: 'a merge needs a whole, unique key, so take out "on_fail: warn".' };
}
