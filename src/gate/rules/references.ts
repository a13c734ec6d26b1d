import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { conversionOf } from "../../contract/cells.js";
import type { Column, Contract } from "../../contract/model.js";
import { agreedConvention, conventionOf } from "../../contract/readings.js";
import { columnsNamed, type Rule, ruleFrom } from "../../contract/row-rules.js";
import type { Destination } from "../../destination/destination.js";
import { RefusedError, UsageError } from "../../errors.js";
import { Fingerprint } from "../../read/inputs/fingerprint.js";
import { resolveInputs } from "../../read/inputs/inputs.js";
import { readBatch } from "../../read/read.js";
import { SettingsError } from "../../read/settings-error.js";
import { QueryError, selectValue } from "../../runtime/engine.js";
import { displayName, type TableName } from "../../sql/column-type.js";
import { id, type Sql, sql, unionAll } from "../../sql/sql.js";
import { quotedList } from "../../text.js";
import { FormatFinder } from "../convert/formats.js";
import { TypedRows, textRowsOf } from "../convert/typed-rows.js";
import { compileRules, goodRows, withFlags } from "../flags.js";
import type { TableRun } from "../run.js";
import type { RuleContext } from "./context.js";
import { hasMatch, hasValues, haveSameValues } from "./duplicates.js";

/** Each link of a chain of references costs a pass over the batch. */
const MAX_CHAIN_LENGTH = 100;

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
    const target = typeof value === "string" ? targetNamed(value) : value;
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

/** The short form is `table.column`, or `table` when the column has the same name there. */
function targetNamed(name: string): { table: string; column?: string } {
  const [, table = name, column] = /^(.+)\.([^.]+)$/.exec(name) ?? [];
  return { table, column };
}

/** The fingerprints of the files that the contract refers to; nothing if there is none. */
export async function referencedContent({
  contract,
  workspace,
  executor,
}: TableRun): Promise<string | undefined> {
  const fingerprints: string[] = [];
  for (const name of referencesOf(contract).flatMap(({ file }) => file ?? []))
    for (const file of await resolveInputs(resolve(contract.dir, name), contract, workspace, executor))
      fingerprints.push(await Fingerprint.of(createReadStream(await file.path())));
  return fingerprints.join() || undefined;
}

/** Whether the contract refers to this table, which is not its own. */
export function refersTo(contract: Contract, other: TableName): boolean {
  return tableReferences(contract).some(({ table }) => isNamed(other, table));
}

/** A fingerprint of the values that the contract refers to in other tables. Nothing if there are none, or the gate runs in a cluster. */
export async function referencedKeys(run: TableRun): Promise<string | undefined> {
  const { contract, destination, executor } = run;
  if (!destination || destination.database.executor) return undefined;
  const fingerprints: string[] = [];
  for (const reference of tableReferences(contract)) {
    const hash = executor.dialect.hash(reference.to.map((name) => id(name)));
    const query = (rows: Sql): Sql =>
      sql`select concat(count(*), ' ', sum(${hash})) from (${rows}) as dq_target`;
    const fingerprint = readTarget(run, reference).then((rows) =>
      selectValue<string>(executor.engine, query(rows)),
    );
    fingerprints.push(await fingerprint.catch(cannotRun(contract, reference)));
  }
  return fingerprints.join() || undefined;
}

function tableReferences(contract: Contract): Reference[] {
  return referencesOf(contract).filter(({ table, file }) => file === undefined && !isNamed(contract, table));
}

function cannotRun(contract: Contract, { table, file }: Reference): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof QueryError)) throw error;
    throw new UsageError(
      `${contract.name}: the reference to ${table ?? file} cannot run: ${error.message.split("\n")[0]}`,
    );
  };
}

export async function referenceRules(context: RuleContext): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const reference of referencesOf(context.contract)) {
    const { name, columns, onFail, table, file, to } = reference;
    const targets =
      file === undefined ? tableValues(context, reference) : fileValues(context, reference, file);
    const fails = await targets
      .then((target) => context.executor.rowSet(orphans(context, columns, target), context.rowCount))
      .catch(cannotRun(context.contract, reference));
    if (fails)
      rules.push({ name, columns, onFail, message: `must be in ${table ?? file} (${to.join(", ")})`, fails });
  }
  return rules;
}

/**
 * Where a table refers to itself: rules for the rows whose target is in the batch, and fails one of `others`.
 * Other rows may refer to such a row, so the search repeats until it finds no more.
 */
export async function selfReferenceRules(context: RuleContext, others: readonly Rule[]): Promise<Rule[]> {
  const { contract, executor, rowCount, values } = context;
  const references = referencesOf(contract).filter(({ table }) => isNamed(contract, table));
  const orphaned = new Map<Reference, Rule>();
  for (let depth = 0; depth <= MAX_CHAIN_LENGTH; depth++) {
    let isGrowing = false;
    for (const reference of references) {
      const { name, columns, onFail, table, to } = reference;
      const rules = compileRules([...others, ...orphaned.values()]);
      const good = await executor.keep(sql`with validated as (${withFlags(values(), rules)})
        select ${to.map((column) => id(column))} from (${goodRows(contract, rules)}) as dq_good`);
      const wanted = await ownValues(context, reference, values(columnsNamed(contract, to)));
      const kept = await ownValues(context, reference, sql`select * from ${good}`);
      const found = sql`${orphans(context, columns, kept)} and ${hasMatch(columns, wanted)}`;
      const known = orphaned.get(reference)?.fails;
      if (known && !(await executor.rowSet(sql`${found} and not ${known}`, rowCount))) continue;
      const fails = await executor.rowSet(found, rowCount);
      if (!fails) continue;
      const message = `refers to a row of ${table} that is not published`;
      orphaned.set(reference, { name, columns, onFail, message, fails });
      isGrowing = true;
    }
    if (!isGrowing) return [...orphaned.values()];
  }
  throw new RefusedError(
    `${contract.name}: a chain of more than ${MAX_CHAIN_LENGTH} rows refers to a row that fails. Set "on_fail: warn" on the reference to see which row that is, and mend it.`,
  );
}

function orphans({ executor, values }: RuleContext, columns: readonly Column[], target: Sql): Sql {
  const unmatched = executor.dialect.antiJoin(
    sql`(${values(columns)}) as dq_new`,
    sql`(${target}) as dq_other`,
    haveSameValues(columns),
  );
  return sql`select dq_n from (${unmatched}) as dq_new where ${hasValues(columns)}`;
}

function isNamed(candidate: TableName, table: string | undefined): boolean {
  return candidate.name === table || displayName(candidate) === table;
}

/** The target's values, under the names and types of the columns that refer to them. */
async function aliased(
  { contract, executor }: RuleContext,
  { columns, to }: Reference,
  source: Sql,
): Promise<Sql> {
  const from = sql`from (${source}) as dq_target`;
  const targets = await executor.engine.query(sql`select ${to.map((name) => id(name))} ${from} limit 0`);
  const values = columns.map((column, index) => {
    const value = id(to[index]);
    const text = sql`cast(${value} as varchar)`;
    // Numbers of any type compare exactly as they are, and text is read as a cell is: the engine's casts round.
    if (column.type !== "text" && targets.columns[index]?.kind !== "other")
      return sql`${value} as ${id(column.name)}`;
    const conversion = conversionOf(column, "plain", contract, executor.dialect);
    return sql`${conversion?.exact(text) ?? text} as ${id(column.name)}`;
  });
  return sql`select ${values} ${from}`;
}

/** A row may refer to one of its own batch, or under append to one of another. */
async function ownValues(context: RuleContext, reference: Reference, batch: Sql): Promise<Sql> {
  const { contract, stored } = context;
  const earlier = await stored(columnsNamed(contract, reference.to));
  const own = await aliased(context, reference, batch);
  return earlier ? unionAll([own, await aliased(context, reference, earlier)]) : own;
}

async function tableValues(context: RuleContext, reference: Reference): Promise<Sql> {
  const { contract, values } = context;
  if (isNamed(contract, reference.table))
    return ownValues(context, reference, values(columnsNamed(contract, reference.to)));
  return aliased(context, reference, await readTarget(context, reference));
}

/** A database may have to copy a table out, so the rule and the fingerprint share one read. */
const targetReads = new WeakMap<Destination, Map<string, Sql>>();

async function readTarget({ contract, destination }: TableRun, reference: Reference): Promise<Sql> {
  const { table = "", columns, to } = reference;
  const wanted = columns.map(({ type }, index) => ({ name: to[index] ?? "", type }));
  const [, schema, name = table] = /^([^.]+)\.(.+)$/.exec(table) ?? [];
  if (!destination)
    throw new UsageError(`${contract.name} refers to the table ${table}. Say where that is with --on DEST.`);
  const known = destination.tables.find(
    (candidate) => candidate.role === "data" && isNamed(candidate, table),
  );
  const reads = targetReads.get(destination) ?? new Map<string, Sql>();
  const key = JSON.stringify([table, wanted, known?.revision]);
  const source = reads.get(key) ?? (await destination.read(known ?? { schema, name }, wanted));
  if (!source)
    throw new UsageError(
      `${contract.name} refers to the table ${table}, which ${destination.label} does not have. Load that table first.`,
    );
  targetReads.set(destination, reads.set(key, source));
  return source;
}

/** The file is read by the referring columns' own types and form fixes. The contract's declared formats apply only to ambiguous values. */
async function fileValues(
  { contract, workspace, executor }: RuleContext,
  reference: Reference,
  file: string,
): Promise<Sql> {
  const columns = reference.columns.map((column, index) => ({
    ...column,
    header: [reference.to[index] ?? ""],
    path: undefined,
    at: undefined,
    optional: false,
    // These describe the contract's own inputs.
    ...{ derive: undefined, parse: undefined, implied_decimals: undefined, default: undefined },
  }));
  const layout: Contract = { ...contract, columns, extra_columns: "drop", read: {} };
  const batch = await readBatch(
    await resolveInputs(resolve(contract.dir, file), layout, workspace, executor),
    layout,
    [],
    workspace,
    executor,
  ).catch((error) => {
    if (!(error instanceof RefusedError)) throw error;
    // The reader's advice names settings that apply only to the inputs.
    const cause = error instanceof SettingsError ? `${error.finding}.` : error.message;
    throw new RefusedError(
      `${cause} ${contract.name} refers to this file, which must be UTF-8 with a header that has ${quotedList(reference.to)}.`,
    );
  });
  const damaged = batch.sources.find((source) => source.tally.broken > 0);
  if (damaged)
    throw new RefusedError(
      `${damaged.name}, which ${contract.name} refers to, has records that cannot be read. Mend it, or save it as UTF-8.`,
    );
  const rows = new TypedRows(layout, textRowsOf(batch), executor.dialect);
  const declared = columns.flatMap(({ name, type }) => {
    const { decimal = [], date_format = [] } = contract.read;
    const convention = agreedConvention(type, [decimal, date_format].flat().map(conventionOf));
    return convention ? [[name, convention]] : [];
  });
  const finder = new FormatFinder(layout, batch.sources, rows, Object.fromEntries(declared), executor);
  const formats = await finder.find();
  await finder.confirm(rows, () => sql`true`);
  return rows.values(formats);
}
