import { setTimeout as sleep } from "node:timers/promises";
import { CrivoError } from "../../errors.js";
import { notify, type RunOptions } from "../../options.js";
import { type Engine, QueryError, selectValue } from "../../runtime/engine.js";
import { type Sql, sql } from "../../sql/sql.js";

/**
 * Runs work that locks readers out. New readers queue behind a waiting lock, so the work waits only briefly
 * for a long query, then steps back and tries again. `first` runs before each try, and may wait.
 */
export async function withLockRetries<T>(
  engine: Engine,
  options: RunOptions,
  first: Sql,
  work: () => Promise<T>,
): Promise<T> {
  const timeout = await selectValue<string>(engine, sql`show lock_timeout`);
  for (let tries = 0; ; tries++) {
    try {
      await engine.query(sql`savepoint locking; ${first}; set local lock_timeout = '250ms'`);
      const result = await work();
      await engine.query(sql`set local lock_timeout = ${timeout}; release savepoint locking`);
      return result;
    } catch (error) {
      if (!isLockFailure(error)) throw error;
      await engine.query(sql`rollback to savepoint locking; release savepoint locking`);
      if (tries === 0) notify(options, "Waiting for queries on the old table to end.");
      await sleep(500, undefined, { signal: options.signal });
    }
  }
}

/** Takes an advisory lock. It ends with the transaction, so no pooled connection keeps it. */
export async function waitForLock(engine: Engine, key: Sql, onWait: () => void): Promise<void> {
  if (await selectValue(engine, sql`select pg_try_advisory_xact_lock(${key})`)) return;
  onWait();
  await withoutTimeouts(engine, () => engine.query(sql`select pg_advisory_xact_lock(${key})`));
}

/** Lifts the role's time limits, for work that lasts as long as crivo reads a file or another run writes. */
export async function withoutTimeouts<T>(engine: Engine, work: () => Promise<T>): Promise<T> {
  const { rows } = await engine.query(
    sql`select current_setting('statement_timeout'), current_setting('lock_timeout')`,
  );
  const [statement, lock] = rows[0] as [string, string];
  if (statement === "0" && lock === "0") return work();
  await engine.query(sql`set local statement_timeout = 0; set local lock_timeout = 0`);
  const result = await work();
  await engine.query(sql`set local statement_timeout = ${statement}; set local lock_timeout = ${lock}`);
  return result;
}

/** Returns the error if the server refuses the work, and leaves the transaction usable. */
export async function refusalOf(
  engine: Engine,
  work: () => Promise<unknown>,
): Promise<CrivoError | undefined> {
  await engine.query(sql`savepoint attempt`);
  try {
    await work();
    return undefined;
  } catch (error) {
    if (!(error instanceof CrivoError) || isLockFailure(error)) throw error;
    await engine.query(sql`rollback to savepoint attempt`);
    return error;
  }
}

function isLockFailure(error: unknown): boolean {
  return error instanceof QueryError
    ? error.kind === "lock"
    : error instanceof Error && isLockFailure(error.cause);
}
