import { createHash } from "node:crypto";
import type * as z from "zod/mini";
import { UsageError } from "../errors.js";
import type { ColumnType } from "../sql/column-type.js";
import { incoherences } from "./coherence.js";
import type { Column, Contract, ContractInput, ContractPath, Problem } from "./model.js";
import { contractShape } from "./shape.js";
import { shapeProblems } from "./shape-problems.js";

/** Where a contract came from, for messages and for the files that it names. */
export interface Origin {
  dir: string;
  /** Names a place in the contract, such as "sales.yml:12:5". */
  locate(path: ContractPath): string;
  /** The columns' order where an object cannot keep it: JavaScript sorts keys such as "2024" first. */
  columnOrder?: string[];
}

/** Checks a contract before any data is read, and reports all its problems at once. */
export function parseContract(input: unknown, origin: Origin): Contract {
  const data = parseShape(contractShape, input, origin);
  // The parser drops this key, which no JavaScript row could hold either.
  if (Object.hasOwn((input as ContractInput).columns, "__proto__")) {
    const message = 'no column can have this name. Rename it, and add "header: __proto__".';
    throw contractError([{ path: ["columns", "__proto__"], message }], origin);
  }
  const names = origin.columnOrder ?? Object.keys(data.columns);
  const undescribed = {
    ...withoutDescription(data),
    $schema: undefined,
    retain: undefined,
    columns: Object.fromEntries(
      Object.entries(data.columns).map(([name, column]) => [name, withoutDescription(column)]),
    ),
    rules: data.rules.map(withoutDescription),
  };
  const contract: Contract = {
    ...data,
    columns: names.map((name) => toColumn(name, data)),
    fingerprint: digest([names, { ...undescribed, breaker: {} }]),
    formerFingerprints: [digest([names, { ...data, retain: undefined }]), digest([names, undescribed])],
    dir: origin.dir,
    locate: origin.locate,
  };
  const problems = [...incoherences(contract)];
  if (problems.length > 0) throw contractError(problems, origin);
  return contract;
}

function withoutDescription(part: { description?: string }): object {
  return { ...part, description: undefined };
}

function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

export function parseShape<Output>(shape: z.ZodMiniType<Output>, input: unknown, origin: Origin): Output {
  const parsed = shape.safeParse(input, { reportInput: true });
  if (!parsed.success) throw contractError(shapeProblems(parsed.error.issues), origin);
  return parsed.data;
}

export function contractError(problems: readonly Problem[], { locate }: Origin): UsageError {
  return new UsageError(problems.map(({ path, message }) => `${locate(path)}: ${message}`).join("\n"));
}

function toColumn(name: string, { columns, read }: z.output<typeof contractShape>): Column {
  const { type, ...column } = columns[name] as (typeof columns)[string];
  return {
    ...(column.derive === undefined && { null_values: read.null_values, trim: read.trim }),
    nullable: { value: (column.optional ?? false) && column.default === undefined },
    ...column,
    // No reader may ask a file for a derived column.
    ...(column.derive !== undefined && { optional: true }),
    name,
    type: type.value,
    typeRule: type,
  };
}

/**
 * Checks a contract written in TypeScript. `RowOf` gives the type of its rows.
 * @example
 * const sales = defineContract({ name: "sales", columns: { id: { type: "integer", min: 1 } } });
 * type Sale = RowOf<typeof sales>; // { id: number }
 */
export function defineContract<const T extends ContractInput>(
  input: T,
): Contract<PublishedRow<T["columns"]>> {
  const locate = (path: ContractPath): string =>
    [`contract ${input?.name}`, path.join(".")].filter(Boolean).join(", ");
  return parseContract(input, { dir: process.cwd(), locate }) as Contract<PublishedRow<T["columns"]>>;
}

export type RowOf<C> = C extends Contract<infer Row> ? Row : never;

type Short<T> = T extends { value: infer V } ? V : T;

type ValueOf<C> = C extends { type: infer T }
  ? Short<T> extends "integer" | "float"
    ? number
    : Short<T> extends "boolean"
      ? boolean
      : C extends { in: readonly (infer Allowed extends string)[]; type: "text" & ColumnType }
        ? Allowed
        : string
  : never;

type NullOf<C> = C extends { default: string | number | boolean }
  ? C extends { nullable: true | object }
    ? null
    : never
  : C extends { nullable: true | object } | { optional: true }
    ? null
    : never;

type PublishedRow<Columns> = {
  -readonly [Name in keyof Columns]: ValueOf<Columns[Name]> | NullOf<Columns[Name]>;
};
