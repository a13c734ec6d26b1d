import type { Drift, TableResult } from "../../gate/result.js";
import { MIN_NULL_SHARE, measured } from "../../gate/rules/drift.js";
import { figure, percent } from "./format.js";

export function formatOf({ of }: Drift): (value: number) => string {
  return of === "null_share" ? percent : figure;
}

/** The least and the greatest measure that pass. */
export function passingRange({ of, usual, maxRatio }: Drift): [number, number] {
  const [a, b] = [usual / maxRatio, usual * maxRatio];
  if (of === "null_share") return [a <= MIN_NULL_SHARE ? 0 : a, Math.min(b, 1)];
  return [Math.min(a, b), Math.max(a, b)];
}

/** Such as "the median is 1,200, against a usual 12". For a rule that failed, it adds by how much. */
export function driftText(run: TableResult, drift: Drift, hasDrifted: boolean): string {
  const { of, value, usual, maxRatio } = drift;
  const format = formatOf(drift);
  const isFloor = (share: number): boolean => of === "null_share" && share <= MIN_NULL_SHARE;
  const comparison = `${of.replace("_", " ")} is ${format(measured(run, drift) ?? value)}, against a usual ${format(usual)}${isFloor(usual) ? " or less" : ""}`;
  if (!hasDrifted) return comparison;
  const limit = `The limit is a factor of ${maxRatio}`;
  if (value * usual <= 0) return `${comparison}. ${limit}`;
  const ratio = figure(Number(Math.max(value / usual, usual / value).toPrecision(3)));
  const atLeast = isFloor(value) || isFloor(usual) ? "at least " : "";
  return `${comparison}: it ${value > usual ? "rose" : "fell"} by a factor of ${atLeast}${ratio}. ${limit}`;
}
