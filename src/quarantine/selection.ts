import type { Contract } from "../contract/model.js";
import { resolveContract } from "../contract/resolve.js";
import type { StoredTable } from "../database/catalog.js";
import type { Destination } from "../destination/destination.js";
import { noDestination, UsageError } from "../errors.js";
import type { RunOptions } from "../options.js";
import type { Dialect } from "../sql/dialect.js";
import { allOf, anyOf, type Sql, sql } from "../sql/sql.js";
import { quotedList } from "../text.js";
import { logs } from "./error-log.js";
import { quarantineOf } from "./tables.js";

/** Picks rows of a quarantine. A row must meet all that is given. */
export interface QuarantineOptions extends RunOptions {
  /** A folder, a `.duckdb` file or a `postgres://` URL. */
  on: string;
  /** The table's name, or its contract. May be left out where the destination has one quarantine. */
  table?: string | Contract;
  batch?: string;
  /** A rule that the rows fail, named as in a run's summary: `amount.gt`, or just `gt`. */
  rule?: string;
  ids?: readonly string[];
}

export function addressOf(options: QuarantineOptions): string {
  if (options?.on) return options.on;
  throw noDestination("where the quarantine is", "--on");
}

export async function findQuarantine(
  destination: Destination,
  { table }: QuarantineOptions,
): Promise<StoredTable> {
  const isContract = typeof table === "object" || /\.(ya?ml|json)(#.+)?$/i.test(table ?? "");
  const name = table && isContract ? (await resolveContract(table)).name : (table as string | undefined);
  const all = destination.tables.filter((each) => each.schema === quarantineOf(each).schema);
  const bare = name?.replace(/^[^.]*\./, "");
  const found = all.find((each) => each.name === name) ?? all.find((each) => each.name === bare);
  if (found) return found;
  if (name === undefined && all[0] && all.length === 1) return all[0];
  if (all.length === 0)
    throw new UsageError(
      `${destination.label} has no quarantine. Check the destination, or load a table first.`,
    );
  const cause = name === undefined ? "several quarantines" : `no quarantine for "${name}"`;
  const names = all.map((each) => each.name);
  throw new UsageError(`${destination.label} has ${cause}. Name one of ${quotedList(names, 20)}.`);
}

export function isSelected({ batch, rule, ids }: QuarantineOptions, dialect: Dialect): Sql {
  const conditions: Sql[] = [];
  if (batch !== undefined) conditions.push(sql`dq_batch = ${batch}`);
  if (rule !== undefined) conditions.push(fails(rule, dialect));
  if (ids !== undefined) conditions.push(ids.length > 0 ? sql`dq_id in (${ids})` : sql`false`);
  return allOf(conditions);
}

/** Columns and rules may have dots in their names, so the label is tried whole and split at each. */
function fails(label: string, dialect: Dialect): Sql {
  const splits = [...label.matchAll(/\./g)].map(({ index }) => ({
    column: label.slice(0, index),
    check: label.slice(index + 1),
  }));
  return anyOf([{ check: label }, ...splits].map((entry) => logs(entry, dialect)));
}
