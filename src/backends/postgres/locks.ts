import { setTimeout as sleep } from "node:timers/promises";
import { CrivoError, codeOf } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { type Sql, sql } from "../../sql/sql.js";

const LOCK_NOT_AVAILABLE = "55P03";
const DEADLOCK = "40P01";

/**
 * Runs work that locks readers out. New readers queue behind a waiting lock, so the work waits only briefly
 * for a long query, then steps back and tries again. `first` runs before each try, and may wait.
 */
export async function withLockRetries<T>(
  engine: Engine,
  { signal, onProgress }: RunOptions,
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
      if (tries === 0)
        onProgress?.({ kind: "notice", message: "Waiting for queries on the old table to end." });
      await sleep(500, undefined, { signal });
    }
  }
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
  return [LOCK_NOT_AVAILABLE, DEADLOCK].includes(sqlState(error) ?? "");
}

/** The server's code for the error at the root of a chain of causes. */
export function sqlState(error: unknown): string | undefined {
  return error instanceof Error && error.cause ? sqlState(error.cause) : codeOf(error);
}
