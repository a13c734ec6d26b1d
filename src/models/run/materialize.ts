import { randomUUID } from "node:crypto";
import type { Engine } from "../../runtime/engine.js";
import { id, join, raw, type Sql, sql } from "../../sql/sql.js";
import { named, type RelationKind, type Replacement, rowsWritten } from "../adapters/adapter.js";
import { type Hook, listOf, settingsOf, textsOf } from "../node.js";
import { asHook } from "../project/config.js";
import type { Outcome } from "../result.js";
import { checkContract, contractedFill } from "./contract.js";
import { mergeIncrement } from "./incremental.js";
import { bracketed, type Job } from "./job.js";

export const MATERIALIZATIONS: readonly string[] = ["view", "table", "incremental", "ephemeral"];

export async function buildModel(job: Job): Promise<Outcome> {
  const { config } = job.node;
  const query = bracketed(await job.compile());
  if (config.materialized === "view") {
    return materialize(job, "view", async (engine, replacement) => {
      await job.session.adapter.replaceView(engine, replacement, query);
      await checkContract(job, engine, replacement.relation);
      return { message: "CREATE VIEW" };
    });
  }
  const fullRefresh = config.full_refresh ?? job.invocation.options.fullRefresh;
  return materialize(job, "table", async (engine, replacement) => {
    if (config.materialized === "incremental" && replacement.existing === "table" && !fullRefresh) {
      return mergeIncrement(job, engine, query);
    }
    const fill =
      contractedFill(job, engine, query) ??
      (async (head: Sql) => rowsWritten(await engine.query(sql`${head} as ${query}`)));
    const rowsAffected = await job.session.adapter.replaceTable(engine, replacement, fill);
    await createIndexes(job, engine);
    return { message: `SELECT ${rowsAffected}`, rowsAffected };
  });
}

/** Builds a relation in one transaction with its hooks, grants and comments: a failure in any leaves the old one. */
export async function materialize(
  job: Job,
  kind: RelationKind,
  build: (engine: Engine, replacement: Replacement) => Promise<Pick<Outcome, "message" | "rowsAffected">>,
): Promise<Outcome> {
  const { node, session, context, relation } = job;
  const render = async ({ sql: text, transaction }: Hook): Promise<Hook> => {
    const hook = asHook((await context.render(text)).trim());
    return { sql: hook.sql, transaction: transaction && hook.transaction };
  };
  /** Runs the hooks that belong on this side of the transaction, and returns the others. */
  const runHooks = async (hooks: readonly Hook[], isInside: boolean): Promise<Hook[]> => {
    const others: Hook[] = [];
    for (const given of hooks) {
      // Only rendering shows that a hook calls `before_begin` or `after_commit`.
      const hook =
        given.transaction === isInside || given.sql.includes("before_begin") ? await render(given) : given;
      if (hook.transaction !== isInside) others.push(hook);
      else if (hook.sql) await session.execute(hook.sql);
    }
    return others;
  };

  const inside = await runHooks(node.config["pre-hook"] ?? [], false);
  let after: Hook[] = [];
  // Listed out here, the schema is remembered for the other nodes.
  await session.kindOf(relation);
  const built = await session.transaction(async (engine) => {
    await runHooks(inside, true);
    if (node.config.sql_header) await session.execute(await context.render(String(node.config.sql_header)));
    const restoreGuards = await session.adapter.rememberGuards?.(engine, named(relation));
    const outcome = await build(engine, await job.replacement());
    await session.remember(relation, kind);
    after = await runHooks(node.config["post-hook"] ?? [], true);
    await restoreGuards?.();
    const grants = settingsOf(node.config.grants) as Record<string, string[]>;
    if (Object.keys(grants).length > 0) await session.adapter.grant?.(engine, relation, grants);
    await persistDocs(job, engine, kind);
    return outcome;
  });
  await session.remember(relation, kind);
  await runHooks(after, false);
  return { status: "success", failures: null, ...built };
}

export async function createIndexes({ node, relation }: Job, engine: Engine): Promise<void> {
  for (const { columns, unique, type } of listOf(node.config.indexes).map(settingsOf)) {
    const name = id(randomUUID().replaceAll("-", ""));
    await engine.query(
      sql`create ${raw(unique ? "unique " : "")}index ${name} on ${named(relation)} ${raw(type ? `using ${type} ` : "")}(${textsOf(columns).map(raw)})`,
    );
  }
}

async function persistDocs(
  { node, relation, session }: Job,
  engine: Engine,
  kind: RelationKind,
): Promise<void> {
  const wanted = settingsOf(node.config.persist_docs);
  const statements: Sql[] = [];
  if (wanted.relation && node.description)
    statements.push(sql`comment on ${raw(kind)} ${named(relation)} is ${node.description}`);
  for (const { name } of wanted.columns ? await session.adapter.columnsOf(engine, relation) : []) {
    const description = Object.values(node.columns).find(
      (each) => each.name.toLowerCase() === name.toLowerCase(),
    )?.description;
    if (description) statements.push(sql`comment on column ${named(relation)}.${id(name)} is ${description}`);
  }
  if (statements.length > 0) await engine.query(join(statements, ";\n"));
}
