import type { PartKey, StoredTable } from "../database/catalog.js";
import { within } from "../database/write.js";
import type { Destination } from "../destination/destination.js";
import { UsageError } from "../errors.js";
import { selectValue } from "../runtime/engine.js";
import { displayName, type TableName, type TypedColumn } from "../sql/column-type.js";
import { allOf, id, type Sql, sql } from "../sql/sql.js";

/** What taking a load back does to its table. */
export interface Reversal {
  removed: number;
  restored: number;
  stage(): Promise<void>;
}

/** Gives a table the columns, indexes and rows that a load replaced. It is published as a load's table is. */
export async function restoreTable(
  destination: Destination,
  table: TableName,
  earlier: StoredTable,
): Promise<void> {
  const now = destination.table(table);
  const { columns } = earlier;
  // Format 1 did not record a table's indexes.
  const isAlike = JSON.stringify(now?.columns) === JSON.stringify(columns);
  const indexing = earlier.indexing ?? (isAlike ? now?.indexing : undefined);
  await stageParts(destination, earlier, { table, columns, ...indexing }, { replaces: "table" });
}

/** Puts earlier rows in the place of those within `key`. The table keeps any columns that it has gained. */
export async function restoreParts(
  destination: Destination,
  table: TableName,
  key: PartKey,
  earlier: StoredTable,
): Promise<void> {
  const { columns } = destination.table(table) as StoredTable;
  const isOnePart =
    earlier.parts.length === 1 && JSON.stringify(earlier.parts[0]?.key) === JSON.stringify(key);
  if (!isOnePart) await destination.editRows(table, { where: within(key) });
  await stageParts(destination, earlier, { table, columns }, { replaces: "part" });
}

/** Refuses a batch's earlier rows if the table can no longer take them. */
export async function checkRestorable(
  destination: Destination,
  table: StoredTable,
  part: PartKey,
  earlier: StoredTable,
): Promise<void> {
  const refuse = (cause: string): UsageError =>
    new UsageError(
      `The earlier rows of the batch "${part.dq_batch}" cannot go back into ${displayName(table)}: ${cause}. Load its earlier files again with that name as --batch.`,
    );
  const lost = lostColumn(earlier, table);
  if (lost) throw refuse(`the column "${lost}" has another name now`);
  // A replay may have released a row with one of their keys into another batch.
  for (const names of earlier.undo?.unique ?? []) {
    const columns = table.columns.filter(({ name }) => [...names, "dq_batch"].includes(name));
    const isSame = allOf(names.map((name) => sql`dq_now.${id(name)} = dq_earlier.${id(name)}`));
    const isRepeated = await selectValue(
      destination.executor.engine,
      sql`select 1 from (select * from (${(await destination.read(table, columns)) as Sql}) as dq_all where not ${within(part)}) as dq_now
          join (${await rowsAs(destination, earlier, columns)}) as dq_earlier on ${isSame} limit 1`,
    );
    if (isRepeated) throw refuse(`another batch now has one of their values of ${names.join(", ")}`);
  }
}

export function lostColumn(earlier: StoredTable, table: StoredTable): string | undefined {
  const names = table.columns.map(({ name }) => name);
  return earlier.columns.find(({ name }) => !name.startsWith("dq_") && !names.includes(name))?.name;
}

/** A table's rows with these columns, which may be wider than its own, or new. */
export async function rowsAs(
  destination: Destination,
  table: StoredTable,
  columns: readonly TypedColumn[],
): Promise<Sql> {
  const values = columns.map(({ name, type }) => {
    const value = table.columns.some((column) => column.name === name) ? id(name) : null;
    return sql`cast(${value} as ${destination.executor.dialect.type(type)}) as ${id(name)}`;
  });
  return sql`select ${values} from (${(await destination.read(table)) as Sql}) as dq_retained`;
}

async function stageParts(
  destination: Destination,
  earlier: StoredTable,
  change: { table: TableName; columns: TypedColumn[] } & StoredTable["indexing"],
  first: { replaces: "table" | "part" },
): Promise<void> {
  const rows = await rowsAs(destination, earlier, change.columns);
  const role = earlier.role === "undo" ? "data" : earlier.role;
  for (const [index, { key, provenance }] of earlier.parts.entries()) {
    await destination.stage(
      { ...change, role, part: key, replaces: index === 0 ? first.replaces : "part" },
      { select: sql`select * from (${rows}) as dq_earlier where ${within(key)}` },
    );
    if (provenance) destination.setProvenance(change.table, key, provenance);
  }
}
