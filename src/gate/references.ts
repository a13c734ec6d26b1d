import { resolve } from "node:path";
import type { Column, Contract } from "../contract/model.js";
import { columnsNamed, type Rule, ruleFrom } from "../contract/row-rules.js";
import { messageOf, RefusedError, UsageError } from "../errors.js";
import { resolveInputs } from "../read/inputs.js";
import { readBatch } from "../read/read.js";
import { displayName, sqlType, type TableName } from "../sql/column-type.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { hasMatch, hasValues } from "./duplicates.js";
import type { Judging } from "./judging.js";
import { settleSpellings } from "./spellings.js";
import { TypedRows } from "./typed-rows.js";

interface Reference extends Omit<Rule, "message" | "fails"> {
  table?: string;
  file?: string;
  /** The target's columns, in the order of `columns`. */
  to: string[];
}

export function referencesOf(contract: Contract): Reference[] {
  const ofColumns = contract.columns.flatMap((column): Reference[] => {
    if (!column.references) return [];
    const { value } = column.references;
    // The short form is `table.column`, or `table` when the column has the same name there.
    const [, table = value as string, name] =
      typeof value === "string" ? (/^(.+)\.([^.]+)$/.exec(value) ?? []) : [];
    const target = typeof value === "string" ? { table, column: name } : value;
    return [
      {
        ...ruleFrom("references", column.references, [column]),
        ...target,
        to: [target.column ?? column.name],
      },
    ];
  });
  const ofRows = contract.rules.flatMap(({ references, ...rule }): Reference[] =>
    references
      ? [
          {
            ...ruleFrom(rule.name, rule, columnsNamed(contract, references.from)),
            ...references,
            to: references.to ?? references.from,
          },
        ]
      : [],
  );
  return [...ofColumns, ...ofRows];
}

export async function referenceRules(judging: Judging): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const reference of referencesOf(judging.contract)) {
    const { name, columns, onFail, table, file, to } = reference;
    const target = await (file === undefined
      ? tableValues(judging, reference)
      : fileValues(judging, reference, file));
    const orphans = sql`select dq_n from (${judging.values(columns)}) as dq_new where ${hasValues(columns)} and not ${hasMatch(columns, target)}`;
    const fails = await judging.bench.rowSet(orphans, judging.rowCount).catch((error) => {
      throw new UsageError(
        `${judging.contract.name}: the reference to ${table ?? file} cannot run: ${messageOf(error).split("\n")[0]}`,
      );
    });
    if (fails)
      rules.push({ name, columns, onFail, message: `must be in ${table ?? file} (${to.join(", ")})`, fails });
  }
  return rules;
}

/** The target's values, under the names and types of the columns that refer to them. */
async function tableValues(
  { contract, destination, values }: Judging,
  { table = "", columns, to }: Reference,
): Promise<Sql> {
  const aliased = (source: Sql): Sql =>
    sql`select ${columns.map((column, index) => sql`${comparable(id(to[index]), column)} as ${id(column.name)}`)} from (${source}) as dq_target`;
  const wanted = columns.map(({ type }, index) => ({ name: to[index] ?? "", type }));
  const [, schema, name = table] = /^([^.]+)\.(.+)$/.exec(table) ?? [];
  const named = (candidate: TableName): boolean =>
    candidate.name === table || displayName(candidate) === table;
  if (named(contract)) {
    // A row may refer to one of its own batch, or under append to an earlier one.
    const earlier = contract.mode === "append" ? await destination?.read(contract, wanted) : undefined;
    return sql`${aliased(values(columnsNamed(contract, to)))}${earlier ? sql` union all ${aliased(earlier)}` : sql``}`;
  }
  if (!destination)
    throw new UsageError(`${contract.name} refers to the table ${table}. Say where that is with --on DEST.`);
  const known = destination.tables.find((candidate) => candidate.role === "data" && named(candidate));
  const source = await destination.read(known ?? { schema, name }, wanted);
  if (source) return aliased(source);
  throw new UsageError(
    `${contract.name} refers to the table ${table}, which ${destination.label} does not have. Load that table first.`,
  );
}

/** Numbers of any type compare exactly as they are; a cast could round. */
function comparable(value: Sql, { type }: Column): Sql {
  return type === "text" ? sql`cast(${value} as ${sqlType(type)})` : value;
}

/** The file is read by the referring columns' own types and form fixes. */
async function fileValues(
  { contract, workspace, bench }: Judging,
  reference: Reference,
  file: string,
): Promise<Sql> {
  const columns = reference.columns.map((column, index) => ({
    ...column,
    header: [reference.to[index] ?? ""],
    optional: false,
  }));
  const layout: Contract = { ...contract, columns, extra_columns: "drop", read: {} };
  const batch = await readBatch(
    await resolveInputs(resolve(contract.dir, file), layout, workspace),
    layout,
    [],
    workspace,
  );
  const damaged = batch.sources.find((source) => source.tally.broken > 0);
  if (damaged)
    throw new RefusedError(
      `${damaged.name}, which ${contract.name} refers to, has records that cannot be read. Mend it, or save it as UTF-8.`,
    );
  const rows = new TypedRows(layout, batch, bench.dialect);
  return rows.values(await settleSpellings(layout, batch.sources, rows, {}, bench));
}
