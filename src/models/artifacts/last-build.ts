import { UsageError } from "../../errors.js";
import { shorten } from "../../text.js";
import { listOf, type Settings, settingsOf } from "../node.js";
import type { NodeResult } from "../result.js";
import { readArtifact } from "./earlier.js";

/** Each node's newest result, for the report. `compile`, `show` or a run of other nodes replaces run_results.json, but hides no failure here. */
export const LAST_BUILD = "last_build.json";

/** The commands whose results say whether the data is sound. */
export const BUILDING_COMMANDS: readonly string[] = ["build", "run", "test", "seed", "snapshot"];

const MAX_COLUMNS = 30;
const MAX_CHARACTERS = 80;

/** A few of the rows that failed a test, as text. */
export interface FailingRows {
  columns: string[];
  /** The number of columns that did not fit. */
  omitted: number;
  rows: (string | null)[][];
}

/** The results that earlier commands left for this target. A missing or damaged file must not fail a build. */
export function earlierResults(folder: string, target: string): Settings[] {
  try {
    const { args, results } = readArtifact(folder, LAST_BUILD, "");
    return settingsOf(args).target === target ? listOf(results).map(settingsOf) : [];
  } catch (error) {
    if (error instanceof UsageError) return [];
    throw error;
  }
}

export function failingRows({ sample = [] }: NodeResult): FailingRows | undefined {
  if (!sample[0]) return undefined;
  const names = Object.keys(sample[0]);
  const columns = names.slice(0, MAX_COLUMNS);
  const textOf = (value: unknown): string | null =>
    value === null
      ? null
      : shorten(typeof value === "object" ? JSON.stringify(value) : String(value), MAX_CHARACTERS);
  return {
    columns,
    omitted: names.length - columns.length,
    rows: sample.map((row) => columns.map((name) => textOf(row[name]))),
  };
}
