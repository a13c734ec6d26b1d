import { UsageError } from "../../../errors.js";
import { fromJs, toJs, toText } from "../../../jinja/index.js";
import { anyOf, id, raw, type Sql, sql } from "../../../sql/sql.js";
import { quotedList } from "../../../text.js";
import { type NodeConfig, settingsOf, textsOf } from "../../node.js";
import type { Context } from "./materialization.js";

/** The names that a strategy's SQL has for a key's current row and for its row in the query. They are dbt's. */
export const OLD: Sql = raw("snapshotted_data");
export const NEW: Sql = raw("source_data");

const HARD_DELETES = ["ignore", "invalidate", "new_record"] as const;
const META_COLUMNS = [
  "dbt_scd_id",
  "dbt_updated_at",
  "dbt_valid_from",
  "dbt_valid_to",
  "dbt_is_deleted",
] as const;

export type MetaColumns = Record<(typeof META_COLUMNS)[number], Sql>;

/** How a snapshot tells a row's versions apart. */
export interface Strategy {
  keys: Sql[];
  /** When the query's row came to be as it is. */
  updatedAt: Sql;
  /** The id of that version. */
  scdId: Sql;
  /** Holds when NEW is a later version of OLD. */
  hasChanged: Sql;
}

/** An existing snapshot: the names of its table's columns, and a table with the query's rows. */
export interface Comparison {
  columns: readonly string[];
  source: Sql;
}

export function metaColumnsOf(config: NodeConfig): MetaColumns {
  const names = settingsOf(config.snapshot_meta_column_names);
  return Object.fromEntries(
    META_COLUMNS.map((name) => [name, raw(String(names[name] ?? name))]),
  ) as MetaColumns;
}

export function hardDeletesOf(config: NodeConfig): (typeof HARD_DELETES)[number] {
  const { hard_deletes: given, invalidate_hard_deletes: invalidates } = config;
  if (given != null && invalidates != null)
    throw new UsageError("Set hard_deletes or invalidate_hard_deletes, not both.");
  const found = HARD_DELETES.find((each) => each === (given ?? (invalidates ? "invalidate" : "ignore")));
  if (!found)
    throw new UsageError(`hard_deletes is one of ${quotedList([...HARD_DELETES])}, not "${given}".`);
  return found;
}

export async function snapshotTime(context: Context): Promise<Sql> {
  return raw(toText(await context.call("snapshot_get_time")));
}

export async function hashOf(context: Context, values: readonly Sql[]): Promise<Sql> {
  return raw(toText(await context.call("snapshot_hash_arguments", [values.map(({ text }) => text)])));
}

export async function strategyOf(context: Context, comparison?: Comparison): Promise<Strategy> {
  const { config } = context.node;
  const required = (key: string): string[] => {
    const values = textsOf(config[key]);
    if (values.length === 0) throw new UsageError(`This snapshot needs "${key}" in its config.`);
    return values;
  };
  const [name] = required("strategy");
  const macro = String(name).replace(/[^.]+$/, "snapshot_$&_strategy");
  if (context.hasOwnMacro(macro)) return ownStrategy(context, macro, comparison !== undefined);
  if (name !== "timestamp" && name !== "check")
    throw new UsageError(
      `strategy is "timestamp" or "check", not "${name}". There is no macro ${macro} either.`,
    );

  const keys = required("unique_key").map(raw);
  const updatedAt =
    name === "timestamp" || config.updated_at
      ? raw(String(required("updated_at")))
      : await snapshotTime(context);
  const hasChanged =
    name === "timestamp"
      ? sql`${OLD}.${metaColumnsOf(config).dbt_valid_from} < ${NEW}.dbt_changed_at`
      : await differsIn(context, required("check_cols"), comparison);
  return { keys, updatedAt, scdId: await hashOf(context, [...keys, updatedAt]), hasChanged };
}

async function differsIn({ session }: Context, checked: string[], comparison?: Comparison): Promise<Sql> {
  if (!comparison) return sql`true`;
  const list = String(checked) === "all" ? [sql`*`] : checked.map(raw);
  const { engine } = await session.database();
  const { columns } = await engine.query(sql`select ${list} from ${comparison.source} limit 0`);
  const keyOf = (name: string): string => session.adapter.nameKey(name, true);
  const old = new Set(comparison.columns.map(keyOf));
  // A checked column that is new makes every row a new version.
  if (columns.some(({ name }) => !old.has(keyOf(name)))) return sql`true`;
  return anyOf(columns.map(({ name }) => sql`${OLD}.${id(name)} is distinct from ${NEW}.${id(name)}`));
}

async function ownStrategy(context: Context, macro: string, exists: boolean): Promise<Strategy> {
  const { node } = context;
  const args = [fromJs(node), OLD.text, NEW.text, fromJs(node.config), exists];
  const given = settingsOf(toJs(await context.call(macro, args)));
  const missing = ["unique_key", "updated_at", "scd_id", "row_changed"].filter((key) => !given[key]);
  if (missing.length > 0) throw new UsageError(`${macro} must return a mapping with ${quotedList(missing)}.`);
  return {
    keys: textsOf(given.unique_key).map(raw),
    updatedAt: raw(String(given.updated_at)),
    scdId: raw(String(given.scd_id)),
    hasChanged: raw(String(given.row_changed)),
  };
}
