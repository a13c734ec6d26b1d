import { alteredColumns, fillOf, isReshaped, keptValues } from "../../database/column-changes.js";
import { addedColumns, definitions, type Write } from "../../database/write.js";
import { decimalDigits } from "../../sql/column-type.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { trinoDialect } from "./dialect.js";

/** How a table that stays gets a write's columns, as SQL text for the journal. */
export interface Reshape {
  /** Each may run twice. */
  statements: string[];
  /** Reads the table's rows as they will be. */
  values: string[];
}

/** `present` lists all the table's columns, its user's too. */
export async function planReshape(
  table: Sql,
  write: Write,
  present: () => Promise<string[]>,
): Promise<Reshape | undefined> {
  if (!isReshaped(write)) return undefined;
  const altered = alteredColumns(write);
  const cast = altered.filter(({ from, to }) => from.type !== to.type);
  const statements = altered
    .filter(({ from, to }) => from.name.toLowerCase() !== to.name.toLowerCase())
    .map(
      ({ from, to }) => sql`alter table ${table} rename column if exists ${id(from.name)} to ${id(to.name)}`,
    );
  // Iceberg can only give a decimal more digits before the point. Any other change writes the table anew.
  if (
    cast.every(({ from, to }) => (decimalDigits(from.type)?.scale ?? -1) === decimalDigits(to.type)?.scale)
  ) {
    for (const { to } of cast)
      statements.push(
        sql`alter table ${table} alter column ${id(to.name)} set data type ${trinoDialect.type(to.type)}`,
      );
  } else {
    const values = (await present()).map((name) => {
      const { to } = altered.find(({ from }) => from.name.toLowerCase() === name) ?? {};
      return to ? sql`cast(${id(to.name)} as ${trinoDialect.type(to.type)}) as ${id(to.name)}` : id(name);
    });
    statements.push(sql`create or replace table ${table} as select ${values} from ${table}`);
  }
  for (const column of addedColumns(write)) {
    statements.push(sql`alter table ${table} add column if not exists ${definitions([column])}`);
    const fill = fillOf(write.kept, column);
    if (fill !== null)
      statements.push(sql`update ${table} set ${id(column.name)} = ${fill} where ${id(column.name)} is null`);
  }
  return {
    statements: statements.map(({ text }) => text),
    values: keptValues(write).map(({ text }) => text),
  };
}
