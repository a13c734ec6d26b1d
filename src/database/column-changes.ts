import { sqlType, type TypedColumn } from "../sql/column-type.js";
import { id, type Sql, sql } from "../sql/sql.js";

/** The stored column that holds this one's values. */
export function storedColumn(stored: readonly TypedColumn[], { name }: TypedColumn): TypedColumn | undefined {
  return stored.find((own) => own.name === name);
}

/** A select list that reads stored columns as the wanted ones. */
export function valuesAs(stored: readonly TypedColumn[], wanted: readonly TypedColumn[]): Sql[] {
  return wanted.map((column) => {
    const own = storedColumn(stored, column);
    if (own?.type === column.type) return sql`${id(own.name)} as ${id(column.name)}`;
    return sql`cast(${own ? id(own.name) : null} as ${sqlType(column.type)}) as ${id(column.name)}`;
  });
}
