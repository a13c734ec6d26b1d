import type { InputIdentity } from "../../database/catalog.js";
import type { Executor, SourceTable } from "../../database/executor.js";
import { RefusedError, UsageError } from "../../errors.js";
import { selectValue } from "../../runtime/engine.js";
import { isNumeric, isTemporal, noRows } from "../../sql/column-type.js";
import { id, type Sql, sql, unionAll } from "../../sql/sql.js";
import { type Batch, rawName, type Source, withOrigin } from "../batch.js";
import { HeaderMatcher, type Layout, skipTest } from "../header.js";
import { BROKEN_COLUMNS, tallyOf } from "../spool/sink.js";
import type { InputFile, InputTable } from "./inputs.js";

/** Rows are numbered in groups of about this size, so that every node can number some. */
const ROWS_PER_GROUP = 100_000;

export function areTables(inputs: InputFile[]): inputs is InputTable[] {
  const tables = inputs.filter((input) => "table" in input);
  if (tables.length > 0 && tables.length < inputs.length)
    throw new UsageError("A run reads tables or files, not both. Load them one after the other.");
  return tables.length > 0;
}

/** A batch that was read from files, copied to the executor's engine. */
export async function sendBatch(batch: Batch, layout: Layout, executor: Executor): Promise<Batch> {
  const cells = layout.columns.map((_, position) => rawName(position));
  return {
    ...batch,
    preparsed: undefined,
    spool: undefined,
    rows: await executor.fromEmbedded(batch.rows, withOrigin(cells)),
    broken: await executor.fromEmbedded(batch.broken, withOrigin(BROKEN_COLUMNS)),
  };
}

/** Copies the tables' cells as text within their database, so that each row has one number for all the gate's queries. */
export async function readTables(
  inputs: readonly InputTable[],
  layout: Layout,
  known: readonly InputIdentity[],
  executor: Executor,
): Promise<Batch> {
  if (skipTest(layout))
    throw new UsageError(
      '"skip_rows" cannot run on a table. Leave those rows out with a view, and load the view.',
    );
  const sources: Source[] = [];
  const skipped: InputIdentity[] = [];
  const copies: Sql[] = [];
  let first = 0;
  for (const { name, address, table } of inputs) {
    const { rows, fingerprint } = table;
    const identity = { name, fingerprint, sizeBytes: 0 };
    if ([...known, ...sources].some((input) => input.fingerprint === fingerprint)) {
      skipped.push(identity);
      continue;
    }
    const { cells, ...found } = bindCells(table, layout, name);
    const groups = Math.ceil((rows + 1) / ROWS_PER_GROUP);
    const copy = await executor.keep(sql`select
        ${first} + (row_number() over (partition by dq_group) - 1) * ${groups} + dq_group as dq_n,
        ${sources.length} as dq_file, cast(null as bigint) as dq_line, ${rawNames(layout)}
      from (select random(${groups}) as dq_group, ${cells} from ${table.relation}) as dq_source`);
    if ((await executor.openTable(address)).fingerprint !== fingerprint)
      throw new RefusedError(
        `${name}: the table changed while it was read. Run this again once it is complete.`,
        { code: "unavailable" },
      );
    sources.push({ ...identity, tally: tallyOf(rows), first, ...found });
    copies.push(sql`select * from ${copy}`);
    if (name !== inputs.at(-1)?.name)
      first = await selectValue(executor.engine, sql`select coalesce(max(dq_n) + 1, ${first}) from ${copy}`);
  }
  return {
    sources,
    known: skipped,
    rows: unionAll(copies),
    rowCount: sources.reduce((sum, { tally }) => sum + tally.records, 0),
    isUnordered: true,
    broken: noRows(withOrigin(BROKEN_COLUMNS)),
    release: async () => {},
  };
}

function rawNames({ columns }: Layout): Sql[] {
  return columns.map((_, position) => id(rawName(position)));
}

function bindCells(
  { fields }: SourceTable,
  layout: Layout,
  name: string,
): Pick<Source, "native" | "withNul" | "leftOut"> & { cells: Sql[] } {
  const binding = new HeaderMatcher(layout).bind(
    fields.map((field) => field.name),
    name,
  );
  const native = new Set<number>();
  const withNul = new Set<number>();
  const texts = layout.columns.map(({ type }, column) => {
    const field = fields[binding.fields[column] ?? -1];
    if (!field) return sql`cast(null as varchar)`;
    if (field.isText) withNul.add(column);
    else if (isNumeric(type) || isTemporal(type)) native.add(column);
    return field.text;
  });
  return {
    native,
    withNul,
    leftOut: binding.leftOut,
    cells: rawNames(layout).map((raw, column) => sql`${texts[column] ?? null} as ${raw}`),
  };
}
