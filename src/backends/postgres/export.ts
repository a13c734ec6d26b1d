import { rm } from "node:fs/promises";
import { type ExportRequest, isExported, noSuchTable, type TypedField } from "../../database/table-export.js";
import { readOwnCsv } from "../../database/table-files.js";
import { select } from "../../runtime/engine.js";
import type { Workspace } from "../../runtime/workspace.js";
import { SCRATCH_FORMAT } from "../../sql/duckdb-dialect.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { PostgresEngine } from "./engine.js";

interface Field {
  relation: string;
  name: string;
  /** `pg_type.typcategory`, which a domain inherits: N is a number, D a date or time, B a boolean, A an array, C a composite. */
  category: string;
  type: string;
  /** The type with its precision and scale. */
  declared: string;
}

/** As `ExportTable`. Every value stays the server's own text, since `numeric` and `date` hold more than Parquet's types. */
export async function exportTable(
  request: ExportRequest,
  { duckdb, scratch, options }: Workspace,
): Promise<TypedField[]> {
  const csv = scratch.path("table.csv");
  const engine = await PostgresEngine.connect(request.address, options.signal);
  let fields: Field[];
  try {
    await engine.query(sql`begin read only`);
    fields = (await fieldsOf(request, engine)).filter(isExported);
    const [first] = fields;
    if (!first) throw noSuchTable(request);
    // The constant keeps a row of one NULL from being a blank line.
    await engine.copyToCsv(sql`select 0, ${fields.map(exported)} from ${raw(first.relation)}`, csv);
  } finally {
    await engine.close();
  }
  const cells = Array.from({ length: fields.length + 1 }, (_, at) => ({
    name: `dq_${at}`,
    type: "text" as const,
  }));
  const named = fields.map(({ name }, at) => sql`${id(`dq_${at + 1}`)} as ${id(name)}`);
  await duckdb.query(
    sql`copy (select ${named} from ${readOwnCsv([csv], cells)}) to ${request.path} (format parquet, ${SCRATCH_FORMAT})`,
  );
  await rm(csv);
  return fields
    .filter(({ category }) => "NDB".includes(category))
    .map(({ name, declared }) => ({ name, type: declared }));
}

/** The name is taken as written or, failing that, in lower case as SQL would take it. */
function fieldsOf({ table: { schema, name } }: ExportRequest, engine: PostgresEngine): Promise<Field[]> {
  const { text } = schema === undefined ? id(name) : id(schema, name);
  return select(
    engine,
    sql`select attrelid::regclass::text as relation, attname as name, typcategory::text as category,
          format_type(coalesce(nullif(typbasetype, 0), atttypid), null) as type,
          format_type(coalesce(nullif(typbasetype, 0), atttypid), greatest(atttypmod, typtypmod)) as declared
        from pg_attribute join pg_type t on t.oid = atttypid
        where attrelid = coalesce(to_regclass(${text}), to_regclass(${text.toLowerCase()})) and attnum > 0 and not attisdropped
        order by attnum`,
  );
}

function exported({ name, category, type }: Field): Sql {
  if (category === "A" || category === "C") return sql`to_json(${id(name)})`;
  // `copy` would write money in the server's locale, a boolean as `t`, and `char(n)` with its padding.
  if (type === "money") return sql`cast(${id(name)} as numeric)`;
  return type === "boolean" || type === "character" ? sql`cast(${id(name)} as text)` : id(name);
}
