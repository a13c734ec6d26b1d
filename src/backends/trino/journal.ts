import { setTimeout as sleep } from "node:timers/promises";
import { STATE_SCHEMA } from "../../database/catalog.js";
import { messageOf, UsageError } from "../../errors.js";
import { notify, type RunOptions } from "../../options.js";
import { type ErrorKind, failedWith, QueryError, select, selectValue } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { sourceOf, type TrinoCluster } from "./cluster.js";
import { type Step, statementsFor } from "./steps.js";

/** A live client polls about once a second. One that is silent for this long has died. */
const SILENCE_SECONDS = 20;

/**
 * Stands in for the lock and the transaction that Trino lacks, with two views: `writer` names the one run
 * that may write, and `pending` holds the steps of a commit until all are applied, by that run or the next.
 */
export class TrinoJournal {
  private isWriter = false;
  private readonly expiredLocks: Sql[] = [];

  constructor(
    private readonly cluster: TrinoCluster,
    private readonly options: RunOptions,
  ) {}

  /** Becomes the writer, and finishes the commit that an earlier one left. */
  async begin(): Promise<void> {
    const { engine, session, target } = this.cluster;
    await this.cluster.ensureSchema(STATE_SCHEMA);
    const dead: string[] = [];
    while (!this.isWriter) {
      const lock = sql`create view ${this.name("writer")} as select ${session} as session, ${target.user} as owner`;
      try {
        await engine.query(lock);
        this.isWriter = true;
      } catch (error) {
        if (!failedWith(error, "already exists")) throw error;
        dead.push(...(await this.waitForWriter()));
      }
    }
    const { rows } = await engine.query(sql`show tables from ${id(target.catalog, STATE_SCHEMA)}`);
    if (rows.flat().includes("pending")) {
      notify(this.options, "Finishing a commit that an earlier run left incomplete.");
      await this.finish(
        JSON.parse(await selectValue(engine, sql`select steps from ${this.name("pending")}`)),
      );
    }
    for (const each of dead) await this.cluster.dropLeftoversOf(each);
  }

  async commit(steps: readonly Step[]): Promise<void> {
    const { engine, session } = this.cluster;
    if ((await selectValue(engine, sql`select session from ${this.name("writer")}`)) !== session) {
      this.isWriter = false;
      throw new UsageError("This run was silent for so long that another took its turn. Run this again.");
    }
    this.cluster.keepOnClose(stagedBy(steps));
    await engine.query(sql`create view ${this.name("pending")} as select ${JSON.stringify(steps)} as steps`);
    await this.finish(steps);
  }

  async end(): Promise<void> {
    const views = [...(this.isWriter ? [this.name("writer")] : []), ...this.expiredLocks];
    await this.cluster.engine.cleanUp(...views.map((view) => sql`drop view if exists ${view}`));
  }

  private async finish(steps: readonly Step[]): Promise<void> {
    const { engine, target } = this.cluster;
    try {
      // A step that failed for a lost node is tried once more, on the nodes that remain.
      for (const step of steps)
        await this.apply(step).catch((error) =>
          error instanceof QueryError ? Promise.reject(error) : this.apply(step),
        );
      await engine.query(sql`drop view ${this.name("pending")}`);
    } catch (error) {
      throw new UsageError(
        `${this.options.signal?.aborted ? "Interrupted." : messageOf(error)}\nThe commit has begun: each table is whole, old or new, and the next load into ${target.catalog} finishes it.`,
      );
    }
    this.cluster.dropOnClose(stagedBy(steps));
  }

  private async apply(step: Step): Promise<void> {
    const { catalog } = this.cluster.target;
    const engine = step.view ? this.cluster.engineIn(step.view.defaultSchema) : this.cluster.engine;
    if (step.displaces)
      // An earlier attempt may have dropped it, and even created the other kind in its place.
      await engine
        .query(sql`drop ${raw(step.displaces)} ${id(catalog, step.schema, step.name)}`)
        .catch(ignoring("missing table", "statement"));
    for (const statement of statementsFor(step, catalog)) await engine.query(statement);
  }

  /** Waits until the writer has ended. If it died, removes its lock and returns its session. */
  private async waitForWriter(): Promise<string[]> {
    const { engine, target } = this.cluster;
    for (let round = 0; ; round++, await sleep(1000, undefined, { signal: this.options.signal })) {
      const writers = await select<{ session: string; owner: string }>(
        engine,
        sql`select * from ${this.name("writer")}`,
      ).catch(ignoring("missing table"));
      const writer = writers?.[0];
      if (!writer) return [];
      // Trino may hide another user's queries, which would look like silence.
      if (writer.owner !== target.user) {
        throw new UsageError(
          `${writer.owner} is loading into ${target.catalog}. Run this again later; if that run has died, drop the view ${STATE_SCHEMA}.writer.`,
        );
      }
      if (round === 0) notify(this.options, `Waiting for another run that writes to ${target.catalog}.`);
      const queries = await select<{ query_id: string; is_recent: boolean; is_running: boolean }>(
        engine,
        sql`select query_id, date_diff('second', last_heartbeat, now()) < ${SILENCE_SECONDS} as is_recent,
              state not in ('FINISHED', 'FAILED') as is_running
            from system.runtime.queries where source = ${sourceOf(writer.session)}`,
      );
      if (queries.some((query) => query.is_recent)) continue;
      const running = queries.filter((query) => query.is_running);
      for (const query of running) await engine.cancel(query.query_id);
      if (running.length > 0) continue;
      // If two runs find the same dead writer, only one of them can rename its lock.
      const expired = this.name(`dead_${writer.session}`);
      const renamed = await engine
        .query(sql`alter view ${this.name("writer")} rename to ${expired}`)
        .catch(ignoring("missing table", "already exists", "statement"));
      if (!renamed) return [];
      this.expiredLocks.push(expired);
      return [writer.session];
    }
  }

  private name(name: string): Sql {
    return id(this.cluster.target.catalog, STATE_SCHEMA, name);
  }
}

function stagedBy(steps: readonly Step[]): string[] {
  return steps.flatMap((step) => step.staged || []);
}

function ignoring(...kinds: ErrorKind[]): (error: unknown) => undefined {
  return (error) => {
    if (!failedWith(error, ...kinds)) throw error;
  };
}
