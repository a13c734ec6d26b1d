import type { Dialect } from "../sql/dialect.js";
import { type Sql, sql } from "../sql/sql.js";

/**
 * Whether a quarantined row's log has an entry with these members. A search of its text is enough,
 * since JSON escapes the quotes in a value, and it needs no engine's JSON functions.
 */
export function logs(
  { column, check }: { column?: string | null; check?: string },
  { contains }: Pick<Dialect, "contains">,
): Sql {
  return contains(sql`dq_error_log`, JSON.stringify({ column, check }).slice(1, -1));
}
