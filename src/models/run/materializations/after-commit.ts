import type { Database } from "../../../database/database.js";
import type { Index, RelationName } from "../../../database/relation.js";
import { raw } from "../../../sql/sql.js";
import { literalPattern } from "../../../text.js";

/**
 * Runs the hooks that follow a table's commit. The user's indexes are back by then, so that a kill loses none.
 * Those that the hooks make are marked, so that the next rebuild leaves them to the hooks.
 * `run` calls `makeWay` before each hook, for an index that the same hook made unmarked, as under dbt.
 */
export async function withHookIndexes(
  database: Database,
  { table, isReplaced }: { table: RelationName; isReplaced: boolean },
  run: (makeWay: (hook: string) => Promise<void>) => Promise<unknown>,
): Promise<void> {
  const list = async (): Promise<Index[]> => (await database.indexesOf?.(table)) ?? [];
  const before = new Map((await list()).map((index) => [index.name, index]));
  await run(async (hook) => {
    for (const index of isReplaced ? before.values() : []) {
      if (!creates(hook, table, index)) continue;
      await database.engine.query(raw(index.drop));
      before.delete(index.name);
    }
  });
  for (const { name, mark } of await list())
    if (mark && !before.has(name)) await database.engine.query(raw(mark));
}

/** Whether the SQL gives the table an index or constraint of this name, or another primary key. */
function creates(hook: string, table: RelationName, { name, isPrimary }: Index): boolean {
  const [own, target] = [literalPattern(name), String.raw`(only )?(\S+\.)?${literalPattern(table.name)}`];
  const patterns = [
    `create (unique )?index (concurrently )?(if not exists )?${own} on ${target}[ (]`,
    `alter table ${target} add constraint ${own} `,
    ...(isPrimary ? [String.raw`alter table ${target} add (constraint \S+ )?primary key`] : []),
  ];
  const words = hook.replace(/--.*|\/\*[\s\S]*?\*\/|'[^']*'|"/g, "").replace(/\s+/g, " ");
  return new RegExp(patterns.join("|"), "i").test(words);
}
