import { mkdirSync } from "node:fs";
import { dirname, extname } from "node:path";
import { dropStatement } from "../../../database/relation.js";
import { UsageError } from "../../../errors.js";
import { id, raw, type Sql, sql } from "../../../sql/sql.js";
import { type Node, type Settings, settingsOf } from "../../node.js";
import type { Outcome } from "../../result.js";
import { checkContract } from "./contract.js";
import { bracketed, type Context } from "./materialization.js";
import { materialize, replace } from "./materialize.js";

const FORMATS = ["parquet", "csv", "json"];
/** The options of `copy` whose values a project may write without quotes. */
const TEXT_OPTIONS = /^(delimiter|quote|escape|null)$/i;

interface ExternalFile {
  location: string;
  /** The options of `copy`. */
  options: Sql[];
  /** A query of all that was written. */
  read: Sql;
}

/** Writes a model's rows to a file, and makes the model a view of that file. */
export async function buildExternal(context: Context): Promise<Outcome> {
  const { node, session } = context;
  const query = bracketed(await context.compile());
  const { location, options, read } = await externalFile(node, context.render, session.adapter.target);
  return materialize(context, "view", async (database, target) => {
    // The query may read the file that it replaces.
    const rows = await database.stageTemporary(target.table, query);
    await checkContract(context, database, rows);
    if (!location.includes("://")) mkdirSync(dirname(location), { recursive: true });
    const { engine } = database;
    const written = await engine.query(sql`copy ${database.nameOf(rows)} to ${location} (${options})`);
    const rowsAffected = written.changed || Number(written.rows[0]?.[0] ?? 0);
    // With no rows, a partitioned model has no file, and one of text does not show its types.
    const nulls = (await session.columnsOf(rows)).map(
      ({ name, dtype }) => sql`cast(null as ${raw(dtype)}) as ${id(name)}`,
    );
    await replace(database, target, rowsAffected > 0 ? read : sql`select ${nulls} where false`);
    await engine.query(dropStatement(database.nameOf(rows), "table"));
    return { message: `COPY ${rowsAffected}`, rowsAffected };
  });
}

/** Where an external model's files are, and how they are written and read. */
export async function externalFile(
  { config, alias }: Node,
  render: (template: string) => Promise<string>,
  target: Settings,
): Promise<ExternalFile> {
  const { format: named, delimiter } = config;
  const options: Record<string, string> = {};
  for (const [key, value] of Object.entries({
    ...settingsOf(config.options),
    ...given({ format: named, delimiter }),
  }))
    options[key] = await render(String(value));
  const partitions = options.partition_by?.replace(/^\((.*)\)$/s, "$1").split(",") ?? [];
  const file = partitions.length > 0 ? alias : `${alias}.${options.format ?? "parquet"}`;
  const location = await render(String(config.location ?? `${target.external_root}/${file}`));
  const extension = extname(location.replace(/\.(gz|zst)$/, "")).slice(1);
  const format = (options.format ?? (extension || (options.delimiter ? "csv" : "parquet"))).toLowerCase();
  if (!FORMATS.includes(format))
    throw new UsageError(
      `An external model's format is parquet, csv or json, not "${format}". Set "format".`,
    );
  options.format = format;
  if (partitions.length > 0) options.partition_by = `(${partitions})`;

  const isFolder = partitions.length > 0 || /^(true|1)$/i.test(options.per_thread_output ?? "");
  const files = isFolder ? [location, ...partitions.map(() => "*"), `*.${format}`].join("/") : location;
  const readOptions = Object.entries(settingsOf(config[`${format}_read_options`])).map(
    ([key, value]) => sql`${raw(key)} = ${typeof value === "string" ? value : raw(duckDbValue(value))}`,
  );
  return {
    location,
    options: Object.entries(options).map(
      ([key, value]) =>
        sql`${raw(key)} ${TEXT_OPTIONS.test(key) && !/^'.*'$/s.test(value) ? value : raw(value)}`,
    ),
    read: sql`select * from ${raw(`read_${format}`)}(${[files, ...readOptions]})`,
  };
}

function given(settings: Settings): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value));
}

/** A list or mapping as DuckDB writes it, which is JSON with single quotes. */
function duckDbValue(value: unknown): string {
  return JSON.stringify(value).replace(/"(?:[^"\\]|\\.)*"/g, (text) => sql`${JSON.parse(text)}`.text);
}
