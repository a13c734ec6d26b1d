import { randomUUID } from "node:crypto";
import type { Database } from "../../../database/database.js";
import type { Fill, Target } from "../../../database/staged.js";
import { id, join, raw, type Sql, sql } from "../../../sql/sql.js";
import { type Hook, listOf, settingsOf, textsOf } from "../../node.js";
import { asHook } from "../../project/config.js";
import type { Outcome } from "../../result.js";
import type { Context } from "./materialization.js";

export type Built = Pick<Outcome, "message" | "rowsAffected">;

/** Builds a relation in one transaction with its hooks, grants and comments: a failure in any leaves the old one. */
export async function materialize(
  context: Context,
  kind: Target["kind"],
  build: (database: Database, target: Target) => Promise<Built>,
): Promise<Outcome> {
  const { node, session, relation } = context;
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
  const built = await session.transaction(async (database) => {
    await runHooks(inside, true);
    if (node.config.sql_header) await session.execute(await context.render(String(node.config.sql_header)));
    const target = await context.target(kind);
    const outcome = await build(database, target);
    await session.remember(relation, kind);
    after = await runHooks(node.config["post-hook"] ?? [], true);
    if (after.length === 0) await database.restoreIndexes?.();
    const grants = settingsOf(node.config.grants) as Record<string, string[]>;
    if (Object.keys(grants).length > 0) await database.grant?.(target.table, grants);
    await persistDocs(context, database, target);
    return outcome;
  });
  await session.remember(relation, kind);
  await runHooks(after, false);
  // A hook after the commit may have made an index anew too.
  if (after.length > 0) await session.transaction(async (database) => database.restoreIndexes?.());
  return { status: "success", failures: null, ...built };
}

/** Stages the target and publishes it at once. Returns its number of rows. */
export async function replace(database: Database, target: Target, source: Sql | Fill): Promise<number> {
  const staged = await database.stage(target, source);
  await database.publish([staged]);
  return staged.rows;
}

export async function createIndexes({ node }: Context, database: Database, { table }: Target): Promise<void> {
  for (const { columns, unique, type } of listOf(node.config.indexes).map(settingsOf)) {
    const name = id(randomUUID().replaceAll("-", ""));
    await database.engine.query(
      sql`create ${raw(unique ? "unique " : "")}index ${name} on ${database.nameOf(table)} ${raw(type ? `using ${type} ` : "")}(${textsOf(columns).map(raw)})`,
    );
  }
}

async function persistDocs(
  { node, session }: Context,
  database: Database,
  { table, kind }: Target,
): Promise<void> {
  const wanted = settingsOf(node.config.persist_docs);
  const statements: Sql[] = [];
  if (wanted.relation && node.description)
    statements.push(sql`comment on ${raw(kind)} ${database.nameOf(table)} is ${node.description}`);
  for (const { name } of wanted.columns ? await session.columnsOf(table) : []) {
    const description = Object.values(node.columns).find(
      (each) => each.name.toLowerCase() === name.toLowerCase(),
    )?.description;
    if (description)
      statements.push(sql`comment on column ${database.nameOf(table)}.${id(name)} is ${description}`);
  }
  if (statements.length > 0) await database.engine.query(join(statements, ";\n"));
}
