import { createHash } from "node:crypto";
import type { SourceTable } from "../../database/executor.js";
import { RefusedError, UsageError } from "../../errors.js";
import { failedWith, QueryError, selectValue } from "../../runtime/engine.js";
import { firstOf, id, type Sql, sql } from "../../sql/sql.js";
import { withoutSecrets } from "../../text.js";
import { parseTrinoAddress } from "./address.js";
import type { TrinoCluster } from "./cluster.js";
import { trinoDialect } from "./dialect.js";

/** Opens a table or view as an input. */
export async function openTable({ engine, target }: TrinoCluster, address: string): Promise<SourceTable> {
  const { host, port, catalog, schema, table } = parseTrinoAddress(address, "table");
  const label = withoutSecrets(address);
  if (host !== target.host || port !== target.port) {
    throw new UsageError(
      `${label} is not in the cluster at ${target.host}:${target.port}. A run reads and writes in one cluster.`,
    );
  }
  const relation = id(catalog, schema, table);
  const { rows } = await engine.query(sql`show columns from ${relation}`).catch((error) => {
    if (!(error instanceof QueryError)) throw error;
    throw new UsageError(`Cannot read ${label}: ${error.reason}. Check the address.`);
  });
  const definition = await selectValue<string>(engine, sql`show create table ${relation}`).catch((error) => {
    // Trino refuses this statement for a view.
    if (failedWith(error, "statement")) return "";
    throw error;
  });
  const [, format] = /^\s*format = '(CSV|TEXTFILE)'/m.exec(definition) ?? [];
  if (format) {
    throw new RefusedError(
      `${label} is stored as ${format}, and Trino's reader pads, cuts and splits such rows without an error. Land the data as Parquet.`,
      { code: "unsupported" },
    );
  }
  const fields = (rows as [name: string, type: string][]).map(([name, type]) => ({
    name,
    text: asText(id(name), type),
    isText: /^(var)?char/.test(type),
  }));
  const row = trinoDialect.hash(fields.map(({ text }) => text));
  const summary = await engine.query(sql`select count(*), lower(to_hex(checksum(${row}))) from ${relation}`);
  const [count, checksum] = summary.rows[0] as [number, string | null];
  const content = JSON.stringify([fields.map(({ name }) => name), count, checksum]);
  return { relation, fields, rows: count, fingerprint: createHash("sha256").update(content).digest("hex") };
}

/** A value as text, as DuckDB would write the same value from a Parquet file. */
function asText(value: Sql, type: string): Sql {
  const text = sql`cast(${value} as varchar)`;
  const trimmed = (digits: Sql): Sql => sql`regexp_replace(${digits}, '(\\.\\d*[1-9])0+$|\\.0+$', '$1')`;
  if (/^(var)?char/.test(type)) return sql`nullif(${text}, '')`;
  if (/^(array|map|row|json)/.test(type)) return sql`json_format(cast(${value} as json))`;
  if (type === "varbinary") return sql`from_utf8(${value})`;
  if (/^timestamp.* with time zone/.test(type))
    return sql`${trimmed(sql`replace(cast(at_timezone(${value}, 'UTC') as varchar), ' UTC')`)} || '+00'`;
  if (type.startsWith("time")) return trimmed(text);
  if (type !== "double" && type !== "real") return text;
  // Trino writes 1.5 as 1.5E0.
  const plain = sql`regexp_replace(cast(cast(${text} as decimal(38, 21)) as varchar), '(\\.\\d+?)0*$', '$1')`;
  return firstOf([[sql`${value} = 0 or abs(${value}) >= 1e-4 and abs(${value}) < 1e16`, plain]], text);
}
