import { zoneOf } from "../../contract/cells.js";
import type { Column, Contract } from "../../contract/model.js";
import type { BatchAction } from "../../contract/shape.js";
import type { Source } from "../../read/batch.js";
import type { Dialect } from "../../sql/dialect.js";
import { authoredSql, id, type Sql, sql } from "../../sql/sql.js";
import { grouped, plural } from "../../text.js";
import { failureLabel, type Objection, type TableResult } from "../result.js";
import { writeModeOf } from "../write-modes.js";

/** The check that sets a row of totals aside. The breaker does not count such rows. */
export const TOTAL_ROW = "total_row";

/** A condition on the good rows taken together. */
export interface AggregateRule extends Objection {
  /** The batch fails when this is false; NULL passes. */
  holds: Sql;
}

const MINUTES: Record<string, number> = { m: 1, h: 60, d: 24 * 60 };
export const DEFAULT_MAX_SHRINK: number = 50;

export function aggregateRules(contract: Contract, dialect: Dialect): AggregateRule[] {
  const freshness = contract.columns.flatMap((column) => freshnessRule(column, contract, dialect) ?? []);
  const authored = contract.rules.flatMap(({ name, aggregate, description, on_fail }): AggregateRule[] => {
    if (!aggregate) return [];
    const message = description ?? `the batch does not satisfy ${aggregate.trim()}`;
    return [
      { check: name, onFail: on_fail === "warn" ? "warn" : "stop", message, holds: authoredSql(aggregate) },
    ];
  });
  return [...freshness, ...authored];
}

export function freshnessRule(
  column: Column,
  contract: Contract,
  dialect: Dialect,
): AggregateRule | undefined {
  if (!column.freshness) return undefined;
  const { value, name = `${column.name}.freshness`, on_fail = "stop" } = column.freshness;
  const [, amount, unit = ""] = /^(\d+) ?([mhd])/.exec(value) ?? [];
  const since = new Date(Date.now() - Number(amount) * (MINUTES[unit] ?? 0) * 60_000).toISOString();
  let limit = sql`cast(${since.replace("T", " ").replace("Z", "+00:00")} as timestamp with time zone)`;
  if (column.type !== "timestamptz") limit = dialect.clockAt(limit, zoneOf(column, contract) ?? "UTC");
  if (column.type === "date") limit = sql`cast(${limit} as date)`;
  return {
    check: name,
    onFail: on_fail,
    message: `the newest ${column.name} is more than ${value} old`,
    holds: sql`coalesce(max(${id(column.name)}) >= ${limit}, false)`,
  };
}

/** The objections that follow from counts alone. `replaced` is the number of stored rows that the batch replaces or is merged into. */
export function countObjections(contract: Contract, result: TableResult, replaced: number): Objection[] {
  const { published, failures } = result;
  // A report's total says nothing about the quality of its rows.
  const totals = failures.reduce((sum, { check, rows }) => sum + (check === TOTAL_ROW ? rows : 0), 0);
  const [read, quarantined] = [result.read - totals, result.quarantined - totals];
  const { max_quarantined = "10%", tolerate = 0 } = contract.breaker;
  const objections: Objection[] = [];
  const object = (check: string, message: string, onFail: BatchAction = "stop"): number =>
    objections.push({ check, onFail, message });

  const isTooMany =
    typeof max_quarantined === "number"
      ? quarantined > max_quarantined
      : 100 * quarantined > Number.parseFloat(max_quarantined) * read;
  if (isTooMany && quarantined > tolerate) {
    object(
      "max_quarantined",
      `${grouped(quarantined)} of ${plural(read, "row")} (${share(quarantined, read)}) failed, and the limit is ${max_quarantined}`,
    );
  }
  const { inserted, deleted = 0 } = result;
  const remaining = inserted === undefined ? published : replaced + inserted - deleted;
  const shrinkage = excessShrinkage(contract, remaining, replaced);
  if (shrinkage) object("max_shrink", shrinkage);
  const { min = 0, max = Number.POSITIVE_INFINITY, name = "row_count", on_fail } = contract.row_count ?? {};
  const has = `the batch has ${plural(published, "good row")}`;
  if (published < min) object(name, `${has}, and needs at least ${grouped(min)}`, on_fail);
  if (published > max) object(name, `${has}, and may have at most ${grouped(max)}`, on_fail);
  for (const failure of failures.filter(({ onFail }) => onFail === "stop")) {
    object(failureLabel(failure), `${plural(failure.rows, "row")} failed a rule that stops the run`);
  }
  return objections;
}

/** Objects to each input that has too few records, such as an empty shard among full ones. */
export function inputObjections({ breaker }: Contract, sources: readonly Source[]): Objection[] {
  const { min_input_rows = 0 } = breaker;
  return sources
    .filter(({ tally }) => tally.records < min_input_rows)
    .map(({ name, tally }) => ({
      check: "min_input_rows",
      onFail: "stop",
      message: `${name} has ${plural(tally.records, "row")}, and needs at least ${grouped(min_input_rows)}`,
    }));
}

/** Says how much would be lost, if that is more than `max_shrink` allows. */
function excessShrinkage(contract: Contract, remaining: number, replaced: number): string | undefined {
  const { max_shrink } = contract.breaker;
  const limit = max_shrink ? Number.parseFloat(max_shrink) : DEFAULT_MAX_SHRINK;
  const { keepsRows, replacedLabel: subject } = writeModeOf(contract);
  // A batch that only adds to the table may be empty.
  if (limit >= 100 || (keepsRows && replaced === 0)) return undefined;
  if (remaining === 0) return `${subject} would be empty`;
  const lost = replaced - remaining;
  if (100 * lost <= limit * replaced) return undefined;
  return `${subject} would shrink from ${grouped(replaced)} to ${plural(remaining, "row")} (${share(lost, replaced)}), and the limit is ${limit}%`;
}

export function share(part: number, whole: number): string {
  const percent = whole === 0 ? 0 : (100 * part) / whole;
  return `${Number(percent > 0 && percent < 0.1 ? percent.toPrecision(1) : percent.toFixed(1))}%`;
}
