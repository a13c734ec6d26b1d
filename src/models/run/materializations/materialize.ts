import { randomUUID } from "node:crypto";
import type { Engine } from "../../../runtime/engine.js";
import { id, join, raw, type Sql, sql } from "../../../sql/sql.js";
import { named, type RelationKind, type Replacement } from "../../adapters/adapter.js";
import { type Hook, listOf, settingsOf, textsOf } from "../../node.js";
import { asHook } from "../../project/config.js";
import type { Outcome } from "../../result.js";
import type { Context } from "./materialization.js";

export type Built = Pick<Outcome, "message" | "rowsAffected">;

/** Builds a relation in one transaction with its hooks, grants and comments: a failure in any leaves the old one. */
export async function materialize(
  context: Context,
  kind: RelationKind,
  build: (engine: Engine, replacement: Replacement) => Promise<Built>,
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
  let restores: Replacement["restores"] = [];
  // Listed out here, the schema is remembered for the other nodes.
  await session.kindOf(relation);
  const built = await session.transaction(async (engine) => {
    await runHooks(inside, true);
    if (node.config.sql_header) await session.execute(await context.render(String(node.config.sql_header)));
    const replacement = await context.replacement();
    const outcome = await build(engine, replacement);
    restores = replacement.restores;
    await session.remember(relation, kind);
    after = await runHooks(node.config["post-hook"] ?? [], true);
    // A hook after the commit may make an index anew too.
    for (const restore of restores) await restore(after.length > 0 ? "guards" : undefined);
    const grants = settingsOf(node.config.grants) as Record<string, string[]>;
    if (Object.keys(grants).length > 0) await session.adapter.grant?.(engine, relation, grants);
    await persistDocs(context, engine, kind);
    return outcome;
  });
  await session.remember(relation, kind);
  await runHooks(after, false);
  for (const restore of after.length > 0 ? restores : []) await session.transaction(() => restore());
  return { status: "success", failures: null, ...built };
}

export async function createIndexes({ node, relation }: Context, engine: Engine): Promise<void> {
  for (const { columns, unique, type } of listOf(node.config.indexes).map(settingsOf)) {
    const name = id(randomUUID().replaceAll("-", ""));
    await engine.query(
      sql`create ${raw(unique ? "unique " : "")}index ${name} on ${named(relation)} ${raw(type ? `using ${type} ` : "")}(${textsOf(columns).map(raw)})`,
    );
  }
}

async function persistDocs(
  { node, relation, session }: Context,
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
