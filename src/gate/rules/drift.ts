import type { Column, Contract } from "../../contract/model.js";
import type { DriftOptions } from "../../contract/shape.js";
import type { Destination } from "../../destination/destination.js";
import { plural } from "../../text.js";
import type { Drift, Objection, TableResult } from "../result.js";
import { rounded } from "./outliers.js";

type Measure = Drift["of"];

/** Smaller shares are raised to this. Otherwise the first NULL in a column would give an infinite ratio. */
export const MIN_NULL_SHARE = 0.01;

function measureOf(result: TableResult, of: Measure, column: string | undefined): number | undefined {
  if (of === "row_count") return result.published;
  const profile = result.profiles.find((each) => each.column === column);
  if (of === "null_share") return profile && Math.max(profile.nullShare, MIN_NULL_SHARE);
  return of === "mean" ? profile?.mean : profile?.quantiles?.[10];
}

/** What a run measured, with no floor. */
export function measured(run: TableResult, { of, column }: Pick<Drift, "of" | "column">): number | undefined {
  if (of !== "null_share") return measureOf(run, of, column);
  return run.profiles.find((profile) => profile.column === column)?.nullShare;
}

function withDefaults(
  options: DriftOptions,
  column: Column | undefined,
): Required<DriftOptions> & { column?: Column } {
  const { of = column ? "median" : "row_count", name = column ? `${column.name}.drift` : "drift" } = options;
  const { max_ratio = 3, runs = 7, on_fail = "stop" } = options;
  return { of, name, max_ratio, runs, on_fail, column };
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

/** Compares the batch with the median of the table's last published runs. */
export async function driftObjections(
  contract: Contract,
  result: TableResult,
  destination: Destination,
): Promise<Objection[]> {
  const drifts = [
    ...contract.columns.flatMap((column) => (column.drift ?? []).map((drift) => withDefaults(drift, column))),
    ...(contract.drift ?? []).map((drift) => withDefaults(drift, undefined)),
  ];
  if (drifts.length === 0) return [];
  const limit = Math.max(...drifts.map((drift) => drift.runs));
  const history = await destination.history<TableResult>({
    table: contract.name,
    status: "published",
    limit,
  });

  return drifts.flatMap(({ of, column, max_ratio, runs, name: check, on_fail }) => {
    const now = measureOf(result, of, column?.name);
    const earlier = history.slice(0, runs).flatMap(({ detail }) => measureOf(detail, of, column?.name) ?? []);
    if (earlier.length === 0)
      result.notices.push(`${check} has no history to compare with yet, so it passes.`);
    if (now === undefined || earlier.length === 0) return [];
    const usual = median(earlier);
    result.drifts.push({ check, column: column?.name, of, value: now, usual, maxRatio: max_ratio });
    const ratio = now * usual > 0 ? Math.max(now / usual, usual / now) : Number.POSITIVE_INFINITY;
    if (now === usual || ratio <= max_ratio) return [];
    const orLess = of === "null_share" && usual <= MIN_NULL_SHARE ? " or less" : "";
    const figures = column?.sensitive
      ? "has moved from that of"
      : `is ${rounded(measured(result, { of, column: column?.name }) ?? now)}, against ${rounded(usual)}${orLess} in`;
    return {
      check,
      onFail: on_fail,
      message: `the ${of.replace("_", " ")} ${figures} the last ${plural(earlier.length, "run")}; the limit is a ratio of ${max_ratio}`,
    };
  });
}
