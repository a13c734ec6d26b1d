import { join, type Sql, sql } from "../../../sql/sql.js";
import type { Client } from "./connect.js";

/** What a caller may choose about its session. */
export interface SessionOptions {
  /** Keeps the server's time zone, in place of UTC. */
  useServerTimeZone?: boolean;
  /** Each is what follows `set`, such as `role analyst`. */
  settings?: readonly Sql[];
}

/**
 * Makes the session's settings, and returns those that each transaction must make for itself.
 * A pooler in transaction mode lends another server connection to each transaction. It carries over
 * the time zone, the date style and the string syntax, and would leave any other setting to the next client.
 */
export async function setUpSession(client: Client, options: SessionOptions): Promise<string | undefined> {
  const zone = options.useServerTimeZone ? "" : "set timezone = 'UTC';";
  const results = await client.query(
    `${zone} set datestyle = 'ISO'; set standard_conforming_strings = on;
     select pg_backend_pid() as pid, current_setting('extra_float_digits')::int < 1 as "roundsFloats"`,
  );
  const { pid, roundsFloats } = [results].flat().at(-1)?.rows[0] ?? {};
  const settings = [...(roundsFloats ? [sql`extra_float_digits = 3`] : []), ...(options.settings ?? [])];
  if (settings.length === 0) return undefined;
  // A pooler announces a process ID of its own making.
  const isPooled = pid !== client.processID;
  const { text } = join(
    settings.map((setting) => (isPooled ? sql`set local ${setting}` : sql`set ${setting}`)),
    ";",
  );
  await client.query(text);
  return isPooled ? text : undefined;
}
