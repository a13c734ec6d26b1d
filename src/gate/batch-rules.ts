import { zoneOf } from "../contract/cells.js";
import type { Column, Contract } from "../contract/model.js";
import { authoredSql } from "../contract/row-rules.js";
import type { BatchAction } from "../contract/shape.js";
import type { Dialect } from "../sql/dialect.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { grouped, plural } from "../text.js";
import { failureLabel, type Objection, type TableResult } from "./result.js";
import { TOTAL_ROW } from "./total-rows.js";

/** A condition on the good rows taken together. */
export interface AggregateRule extends Objection {
  /** The batch fails when this is false; NULL passes. */
  holds: Sql;
}

const MINUTES: Record<string, number> = { m: 1, h: 60, d: 24 * 60 };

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

function freshnessRule(column: Column, contract: Contract, dialect: Dialect): AggregateRule | undefined {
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

/** What the counts alone give cause to object to. `previousRows` is the size of a table that is being replaced. */
export function countObjections(contract: Contract, result: TableResult, previousRows: number): Objection[] {
  const { published, failures } = result;
  // A report's total says nothing about the quality of its rows.
  const totals = failures.find(({ check }) => check === TOTAL_ROW)?.rows ?? 0;
  const [read, quarantined] = [result.read - totals, result.quarantined - totals];
  const { max_quarantined = "10%", tolerate = 0, max_shrink = "50%" } = contract.breaker;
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
  const shrinkLimit = Number.parseFloat(max_shrink);
  if (contract.mode === "replace" && shrinkLimit < 100) {
    if (published === 0) object("max_shrink", "the table would be empty");
    else if (100 * (previousRows - published) > shrinkLimit * previousRows) {
      const lost = share(previousRows - published, previousRows);
      object(
        "max_shrink",
        `the table would shrink from ${grouped(previousRows)} to ${plural(published, "row")} (${lost}), and the limit is ${max_shrink}`,
      );
    }
  }
  const { min = 0, max = Number.POSITIVE_INFINITY, name = "row_count", on_fail } = contract.row_count ?? {};
  const has = `the batch has ${plural(published, "good row")}`;
  if (published < min) object(name, `${has}, and needs at least ${grouped(min)}`, on_fail);
  if (published > max) object(name, `${has}, and may have at most ${grouped(max)}`, on_fail);
  for (const failure of failures.filter(({ onFail }) => onFail === "stop")) {
    object(failureLabel(failure), `${plural(failure.rows, "row")} failed a rule that stops the run`);
  }
  return objections;
}

export function share(part: number, whole: number): string {
  const percent = whole === 0 ? 0 : (100 * part) / whole;
  return `${Number(percent > 0 && percent < 0.1 ? percent.toPrecision(1) : percent.toFixed(1))}%`;
}
