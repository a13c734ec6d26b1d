import { resolve, sep } from "node:path";
import { noDestination, UsageError } from "../errors.js";
import type { ResultFile } from "../export/result-file.js";
import type { RunOptions } from "../options.js";
import { objectMaker, type Row, type RowSink } from "../runtime/engine.js";
import type { Scratch } from "../runtime/scratch.js";
import { withWorkspace } from "../runtime/workspace.js";
import { displayName } from "../sql/column-type.js";
import { bindParameters, type Parameters } from "../sql/parameters.js";
import type { Token } from "../sql/script.js";
import { raw, type Sql } from "../sql/sql.js";
import type { Destination } from "./destination.js";
import { readDestination } from "./open.js";
import { withPrevious } from "./previous.js";
import { readStatements } from "./read-only.js";

export interface QueryOptions extends RunOptions {
  /** A folder, a `.duckdb` file, or a `postgres://` or `trino://` URL. */
  on: string;
  /** A list of values for `$1`, `$2` and so on, or an object for names such as `$day`. */
  params?: Parameters;
}

export interface OutOption {
  /** A `.csv`, `.xlsx`, `.jsonl` or `.parquet` file to write the rows to. One that exists is replaced. */
  out: string;
}

/** Runs a query, read-only, in the destination's own engine. `read` may be called again, if a load overtakes it. */
export async function readQuery<T>(
  text: string,
  options: QueryOptions,
  read: (run: (sink: RowSink) => Promise<unknown>, scratch: Scratch) => Promise<T>,
): Promise<T> {
  const statements = statementsOf(text, options);
  return withWorkspace(options, (workspace) =>
    readDestination(options.on, workspace, async (destination) => {
      const engine = await destination.engine();
      return read(async (sink) => {
        for (const statement of statements) await engine.query(textOf(statement, destination), sink);
      }, workspace.scratch);
    }),
  );
}

/** The rows of a query as objects, in which decimals and times are exact text. With `out`, writes them to a file. */
export function query<T = Row>(text: string, options: QueryOptions & { out?: undefined }): Promise<T[]>;
export function query(text: string, options: QueryOptions & OutOption): Promise<ResultFile>;
export function query(text: string, options: QueryOptions & Partial<OutOption>): Promise<Row[] | ResultFile> {
  if (options?.out !== undefined) return writeQuery(text, options.out, options);
  return readQuery(text, options, async (run) => {
    let rows: Row[] = [];
    await run((columns) => {
      const toObject = objectMaker(columns);
      rows = [];
      return (row) => rows.push(toObject(row));
    });
    return rows;
  });
}

/** The result is first saved in scratch space, so the file is written from one state of the destination, with no lock held. */
async function writeQuery(text: string, file: string, options: QueryOptions): Promise<ResultFile> {
  const [{ resultWriter }, { saveEmbedded, saveStreamed }] = await Promise.all([
    import("../export/result-file.js"),
    import("../export/saved-result.js"),
  ]);
  const write = resultWriter(file);
  const statements = statementsOf(text, options);
  const last = statements.pop() ?? [];
  if (/^(set|create)$/i.test(last[0]?.text ?? ""))
    throw new UsageError("The last statement gives no rows to write. End with a query.");
  return withWorkspace(options, async (workspace) => {
    const saved = await readDestination(options.on, workspace, async (destination) => {
      checkOutside(file, destination);
      const engine = await destination.engine();
      for (const statement of statements) await engine.query(textOf(statement, destination), () => () => {});
      const { embedded } = destination.database;
      // These cannot stand inside another statement.
      const standsAlone = last.some(({ text }) => /^(explain|describe|show|summarize|pivot)$/i.test(text));
      return embedded && !standsAlone
        ? saveEmbedded(embedded, textOf(last, destination), workspace)
        : saveStreamed(engine, textOf(last, destination), workspace);
    });
    return write(saved, workspace);
  });
}

function statementsOf(text: string, options: QueryOptions): Token[][] {
  if (!options?.on) throw noDestination("what to query", "--on");
  const statements = readStatements(text);
  return options.params === undefined ? statements : bindParameters(statements, options.params);
}

function textOf(statement: readonly Token[], { tables }: Destination): Sql {
  return raw(
    withPrevious(statement, tables)
      .map(({ lead, text }) => lead + text)
      .join(""),
  );
}

/** Keeps a result from taking the place of a table's file. */
function checkOutside(file: string, { tables, database }: Destination): void {
  const table = tables.find((each) => (resolve(file) + sep).startsWith(resolve(database.locate(each)) + sep));
  if (table) throw new UsageError(`${file} is where ${displayName(table)} is stored. Choose another --out.`);
}
