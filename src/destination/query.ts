import { type Result, type Row, toObjects } from "../engine/engine.js";
import { withWorkspace } from "../engine/workspace.js";
import { UsageError } from "../errors.js";
import type { RunOptions } from "../options.js";
import { raw } from "../sql/sql.js";
import { readDestination } from "./destination.js";

export interface QueryOptions extends RunOptions {
  /** A folder, a `.duckdb` file, or a `postgres://` or `trino://` URL. */
  on: string;
}

/** Runs a query, read-only, in the destination's own engine. */
export function queryResult(text: string, options: QueryOptions): Promise<Result> {
  if (!options?.on) throw new UsageError("Say what to query with --on DEST, or set CRIVO_DEST.");
  return withWorkspace(options, (workspace) =>
    readDestination(options.on, workspace, async (destination) =>
      (await destination.engine()).query(raw(text)),
    ),
  );
}

/** The rows of a query as objects. Decimals and times are exact text. */
export async function query<T = Row>(text: string, options: QueryOptions): Promise<T[]> {
  return toObjects(await queryResult(text, options));
}
