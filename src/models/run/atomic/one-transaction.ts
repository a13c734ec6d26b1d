import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../../../database/database.js";
import type { RelationName } from "../../../database/relation.js";
import { UsageError } from "../../../errors.js";
import { sql } from "../../../sql/sql.js";
import type { Outcome } from "../../result.js";
import { Session } from "../connections.js";
import type { Context } from "../materializations/materialization.js";
import { replace } from "../materializations/materialize.js";
import { createsRelation, type RunState } from "../tasks.js";
import { type AtomicBuild, statementsIn } from "./atomic-build.js";

const TRANSACTION_CONTROL = /^(begin|start|commit|end)\b/i;

/** For DuckDB, which has no readers while it is written and uses every core for one query. */
export class OneTransaction implements AtomicBuild {
  readonly session: Session;
  isBroken = false;
  private isPublished = false;
  /** The file that holds each test's stored failures, since a rollback takes their tables too. */
  private readonly failures = new Map<string, RelationName>();
  private readonly folder: string;

  private constructor(
    private readonly run: RunState,
    private readonly database: Database,
  ) {
    this.session = new Session(run.connections, () => database);
    this.folder = join(run.project.targetPath, "stored_failures");
  }

  static async begin(run: RunState): Promise<OneTransaction> {
    const database = await run.connections.adapter.connect();
    await database.begin();
    return new OneTransaction(run, database);
  }

  async runNode(context: Context, work: (context: Context) => Promise<Outcome>): Promise<Outcome> {
    try {
      const outcome = await work(context);
      if (context.node.resource_type === "test" && createsRelation(context.node, this.run))
        await this.saveFailures(this.session.nameOf(context.relation));
      return outcome;
    } catch (error) {
      // DuckDB has no savepoints, so a failed statement cannot be undone alone.
      this.isBroken = true;
      throw error;
    }
  }

  runNow(statements: string): string {
    if (!/\b(begin|start|commit|end|rollback|abort)\b/i.test(statements)) return statements;
    const all = statementsIn(statements);
    if (all.some((text) => /^(rollback|abort)\b/i.test(text)))
      throw new UsageError("Under --atomic, a rollback would undo the whole build. Remove it.");
    return all.filter((text) => !TRANSACTION_CONTROL.test(text)).join(";\n");
  }

  async publish(): Promise<void> {
    // After an error that nothing reported, `commit` would roll back in silence. Any other statement fails.
    await this.database.engine.query(sql`select 1`);
    await this.database.commit();
    this.isPublished = true;
  }

  async end(): Promise<void> {
    await this.database.close();
    try {
      if (!this.isPublished && this.failures.size > 0) await this.restoreFailures();
    } finally {
      if (this.failures.size > 0) rmSync(this.folder, { recursive: true, force: true });
    }
  }

  private async saveFailures(table: RelationName): Promise<void> {
    const file = join(this.folder, `${this.failures.size}.parquet`);
    mkdirSync(this.folder, { recursive: true });
    await this.database.engine.query(sql`copy ${this.database.nameOf(table)} to ${file}`);
    this.failures.set(file, table);
  }

  private restoreFailures(): Promise<void> {
    return this.run.connections.use((session) =>
      session.transaction(async (database) => {
        for (const [file, table] of this.failures)
          await replace(database, { table, kind: "table" }, sql`from read_parquet(${file})`);
      }),
    );
  }
}
