import { RefusedError } from "../errors.js";
import {
  type ColumnType,
  decimalDigits,
  displayName,
  sqlType,
  type TypedColumn,
} from "../sql/column-type.js";
import { id, type Sql, sql } from "../sql/sql.js";
import type { StoredTable } from "./catalog.js";
import { addedColumns, definitions, type Write } from "./write.js";

/** A stored column that takes another name or a wider type. */
export interface Alteration {
  from: TypedColumn;
  to: TypedColumn;
}

/** The stored column that holds this one's values. */
export function storedColumn(stored: readonly TypedColumn[], column: TypedColumn): TypedColumn | undefined {
  return (
    stored.find(({ name }) => name === column.name) ?? stored.find(({ name }) => name === column.renamed_from)
  );
}

/** Whether a value of one type keeps its meaning in the other. Whether a decimal holds some integers depends on them. */
function widens(from: ColumnType, to: ColumnType): boolean {
  const [before, after] = [decimalDigits(from), decimalDigits(to)];
  if (before && after)
    return after.scale >= before.scale && after.precision - after.scale >= before.precision - before.scale;
  return (
    from === to || (from === "integer" && after !== undefined) || (from === "date" && to === "timestamp")
  );
}

/** The columns of a table that keeps its rows: its own in their order, renamed and widened, and then the new ones. */
export function followedColumns(kept: StoredTable, wanted: readonly TypedColumn[]): TypedColumn[] {
  const refuse = (cause: string): RefusedError =>
    new RefusedError(
      `${displayName(kept)} cannot take these rows: ${cause}. Undo that in the contract, give the contract a new name, ` +
        "or drop the table and load all its files again.",
    );
  const followed = kept.columns.map((own) => {
    const now = wanted.find((column) => storedColumn(kept.columns, column) === own);
    if (!now) throw refuse(`its column "${own.name}" is gone, and no other is "renamed_from" it`);
    if (!widens(own.type, now.type)) throw refuse(`its column "${own.name}" is ${own.type}, not ${now.type}`);
    return now;
  });
  return [...followed, ...wanted.filter((column) => !followed.includes(column))];
}

export function alteredColumns({ kept, columns }: Write): Alteration[] {
  return (kept?.columns ?? []).flatMap((from, position) => {
    const to = columns[position] ?? from;
    return to.name === from.name && to.type === from.type ? [] : { from, to };
  });
}

/** Whether a table that stays has its columns changed. */
export function isReshaped(write: Write): boolean {
  return write.kept !== undefined && addedColumns(write).length + alteredColumns(write).length > 0;
}

/** What the stored rows get in a new column: NULL, unless it is the one that marks off their part. */
export function fillOf(table: StoredTable | undefined, { name }: TypedColumn): string | null {
  return Object.entries(table?.parts[0]?.key ?? {}).find(([column]) => column === name)?.[1] ?? null;
}

/** A select list that reads a table's rows as the wanted columns. */
export function valuesAs(table: StoredTable | undefined, wanted: readonly TypedColumn[]): Sql[] {
  return wanted.map((column) => {
    const own = storedColumn(table?.columns ?? [], column);
    const value = own ? id(own.name) : fillOf(table, column);
    return sql`${own?.type === column.type ? value : sql`cast(${value} as ${sqlType(column.type)})`} as ${id(column.name)}`;
  });
}

/** The same for the rows that a write keeps. */
export function keptValues({ kept, columns }: Write): Sql[] {
  return valuesAs(
    kept,
    columns.map((column, position) => ({ ...column, renamed_from: kept?.columns[position]?.name })),
  );
}

/** The standard statements that give a table the write's columns, in the order in which they run. */
export function reshapeStatements(
  table: Sql,
  write: Write,
): Record<"renames" | "casts" | "additions", Sql[]> {
  const altered = alteredColumns(write);
  return {
    renames: altered
      .filter(({ from, to }) => from.name !== to.name)
      .map(({ from, to }) => sql`alter table ${table} rename column ${id(from.name)} to ${id(to.name)}`),
    casts: altered
      .filter(({ from, to }) => from.type !== to.type)
      .map(
        ({ to }) => sql`alter table ${table} alter column ${id(to.name)} set data type ${sqlType(to.type)}`,
      ),
    additions: addedColumns(write).flatMap((column) => {
      const add = sql`alter table ${table} add column ${definitions([column])}`;
      const fill = fillOf(write.kept, column);
      if (fill === null) return add;
      return [
        sql`${add} default ${fill}`,
        sql`alter table ${table} alter column ${id(column.name)} drop default`,
      ];
    }),
  };
}
