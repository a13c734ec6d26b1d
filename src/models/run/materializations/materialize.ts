import { randomUUID } from "node:crypto";
import type { Database } from "../../../database/database.js";
import type { RelationName } from "../../../database/relation.js";
import type { Fill, Target } from "../../../database/staged.js";
import { toText } from "../../../jinja/index.js";
import { id, join, raw, type Sql, sql } from "../../../sql/sql.js";
import { type Hook, listOf, type Settings, settingsOf, textsOf } from "../../node.js";
import { asHook } from "../../project/config.js";
import type { Outcome } from "../../result.js";
import { withHookIndexes } from "./after-commit.js";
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
  const runHooks = async (
    hooks: readonly Hook[],
    isInside: boolean,
    makeWay?: (hook: string) => Promise<void>,
  ): Promise<Hook[]> => {
    const others: Hook[] = [];
    for (const given of hooks) {
      // Only rendering shows that a hook calls `before_begin` or `after_commit`.
      const hook =
        given.transaction === isInside || given.sql.includes("before_begin") ? await render(given) : given;
      if (hook.transaction !== isInside) others.push(hook);
      else if (hook.sql) {
        await makeWay?.(hook.sql);
        await session.execute(hook.sql);
      }
    }
    return others;
  };

  const inside = await runHooks(node.config["pre-hook"] ?? [], false);
  // Listed out here, the schema is remembered for the other nodes.
  await session.kindOf(relation);
  const { built, after, ...published } = await session.transaction(async (database) => {
    await runHooks(inside, true);
    if (node.config.sql_header) await session.execute(await context.render(String(node.config.sql_header)));
    const target = await context.target(kind);
    const built = await build(database, target);
    await session.remember(relation, kind);
    const after = await runHooks(node.config["post-hook"] ?? [], true);
    const isReplaced = (await database.restoreIndexes?.()) ?? false;
    await applyGrants(database, target.table, settingsOf(node.config.grants));
    await persistDocs(context, database, target);
    return { built, after, table: target.table, isReplaced };
  });
  await session.remember(relation, kind);
  if (after.length > 0)
    await withHookIndexes(await session.database(), published, (makeWay) => runHooks(after, false, makeWay));
  return { status: "success", failures: null, ...built };
}

/** Stages the target and publishes it at once. Returns its number of rows. */
export async function replace(database: Database, target: Target, source: Sql | Fill): Promise<number> {
  const staged = await database.stage(target, source);
  await database.publish([staged]);
  return staged.rows;
}

export function isFullRefresh({ node, flags }: Context): boolean {
  return Boolean(node.config.full_refresh ?? flags.fullRefresh);
}

/** Creates the relation with the project's own `create_table_as` or `create_view_as`, if it has one. */
export function ownCreate(context: Context, kind: "table" | "view", query: Sql): Fill | undefined {
  const { session, relation } = context;
  const macro = `get_create_${kind}_as_sql`;
  if (!context.hasOwnMacro(macro) && !context.hasOwnMacro(`create_${kind}_as`)) return undefined;
  return async (_head, { name }) => {
    const args = [
      relation.with({ identifier: name, type: kind, quote: { identifier: true } }),
      query.text.slice(2, -2),
    ];
    const { changed, rows } = await session.execute(
      toText(await context.call(macro, kind === "table" ? [false, ...args] : args)),
    );
    return changed || Number(rows[0]?.[0] ?? 0);
  };
}

export async function applyGrants(database: Database, table: RelationName, grants: Settings): Promise<void> {
  const entries = Object.entries(grants).map(([privilege, roles]) => [privilege, textsOf(roles)]);
  if (entries.length > 0) await database.grant?.(table, Object.fromEntries(entries));
}

export async function createIndexes({ node }: Context, database: Database, { table }: Target): Promise<void> {
  for (const { columns, unique, type } of listOf(node.config.indexes).map(settingsOf)) {
    const name = id(randomUUID().replaceAll("-", ""));
    await database.engine.query(
      sql`create ${raw(unique ? "unique " : "")}index ${name} on ${database.nameOf(table)} ${raw(type ? `using ${type} ` : "")}(${textsOf(columns).map(raw)})`,
    );
  }
}

export async function persistDocs(
  { node, session }: Context,
  database: Database,
  { table, kind }: Target,
): Promise<void> {
  const wanted = settingsOf(node.config.persist_docs);
  const statements: Sql[] = [];
  if (wanted.relation && node.description)
    statements.push(
      sql`comment on ${raw(kind.replace("_", " "))} ${database.nameOf(table)} is ${node.description}`,
    );
  for (const { name } of wanted.columns ? await session.columnsOf(table) : []) {
    const description = Object.values(node.columns).find(
      (each) => each.name.toLowerCase() === name.toLowerCase(),
    )?.description;
    if (description)
      statements.push(sql`comment on column ${database.nameOf(table)}.${id(name)} is ${description}`);
  }
  if (statements.length > 0) await session.query(join(statements, ";\n").text);
}
