import { UsageError } from "../errors.js";
import type { RunOptions } from "../options.js";
import { objectMaker, type Row, type RowSink } from "../runtime/engine.js";
import type { Scratch } from "../runtime/scratch.js";
import { withWorkspace } from "../runtime/workspace.js";
import type { Token } from "../sql/script.js";
import { raw, type Sql } from "../sql/sql.js";
import { readDestination } from "./destination.js";
import { withPrevious } from "./previous.js";
import { readStatements } from "./read-only.js";

export interface QueryOptions extends RunOptions {
  /** A folder, a `.duckdb` file, or a `postgres://` or `trino://` URL. */
  on: string;
}

/** Runs a query, read-only, in the destination's own engine. `read` may be called again, if a load overtakes it. */
export async function readQuery<T>(
  text: string,
  options: QueryOptions,
  read: (run: (sink: RowSink) => Promise<unknown>, scratch: Scratch) => Promise<T>,
): Promise<T> {
  if (!options?.on) throw new UsageError("Say what to query with --on DEST, or set CRIVO_DEST.");
  const statements = readStatements(text);
  return withWorkspace(options, (workspace) =>
    readDestination(options.on, workspace, async (destination) => {
      const engine = await destination.engine();
      return read(async (sink) => {
        for (const statement of statements)
          await engine.query(textOf(withPrevious(statement, destination.tables)), sink);
      }, workspace.scratch);
    }),
  );
}

function textOf(tokens: readonly Token[]): Sql {
  return raw(tokens.map(({ lead, text }) => lead + text).join(""));
}

/** The rows of a query as objects. Decimals and times are exact text. */
export function query<T = Row>(text: string, options: QueryOptions): Promise<T[]> {
  return readQuery(text, options, async (run) => {
    let rows: Row[] = [];
    await run((columns) => {
      const toObject = objectMaker(columns);
      rows = [];
      return (row) => rows.push(toObject(row));
    });
    return rows as T[];
  });
}
