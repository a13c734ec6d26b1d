import { withWorkspace } from "../../src/runtime/workspace.js";
import { raw } from "../../src/sql/sql.js";

/** Runs SQL in an empty DuckDB, such as a `copy` that writes an input file. */
export function duckdb(statement: string) {
  return withWorkspace({}, (workspace) => workspace.duckdb.query(raw(statement)));
}
