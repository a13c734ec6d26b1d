import type { RunOptions } from "../../options.js";
import { selectValue } from "../../runtime/engine.js";
import { sql } from "../../sql/sql.js";
import type { PostgresEngine } from "./engine.js";
import { withoutTimeouts } from "./locks.js";
import { requireStateRights } from "./rights.js";

/** "crivo" in ASCII: the advisory lock that lets one run write at a time. */
const WRITER_LOCK = 0x637269766f;

/** A stricter level would hide what the last writer committed during the wait. The gate's work leaves the transaction idle. */
const BEGIN = sql`begin isolation level read committed; set local idle_in_transaction_session_timeout = 0;
  set local timezone = 'UTC'`;

/** Begins a transaction once no other run is writing. The lock ends with the transaction, so no pooled connection keeps it. */
export async function beginWriting(
  engine: PostgresEngine,
  label: string,
  { onProgress }: RunOptions,
): Promise<void> {
  if (!(await selectValue(engine, sql`${BEGIN}; select pg_try_advisory_xact_lock(${WRITER_LOCK})`))) {
    onProgress?.({ kind: "notice", message: `Waiting for another run that is writing to ${label}.` });
    await withoutTimeouts(engine, () => engine.query(sql`select pg_advisory_xact_lock(${WRITER_LOCK})`));
  }
  await requireStateRights(engine, label);
  await engine.query(sql`savepoint writing`);
}

export async function rollBackAndKeepWriting(engine: PostgresEngine): Promise<void> {
  await engine.query(sql`rollback to savepoint writing`);
}
