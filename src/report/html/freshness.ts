import { plural } from "../../text.js";
import { type Limits, type Manifest, nameOf } from "./build.js";

/** The last check of the sources' ages. */
export interface Freshness {
  checkedAt: string;
  sources: SourceAge[];
}

export interface SourceAge {
  name: string;
  anchor: string;
  /** `unknown` passed a check that is now older than the source's own limit. */
  state: "fresh" | "late" | "stale" | "error" | "unknown";
  /** The age and the limits, in a sentence. */
  age: string;
  /** Why the age could not be measured. It may quote a cell. */
  error?: string;
}

export interface SourceResults {
  metadata: { generated_at: string };
  results: {
    unique_id: string;
    status: string;
    max_loaded_at?: string;
    max_loaded_at_time_ago_in_s?: number;
    criteria?: Limits;
    error?: string | null;
  }[];
}

const SECONDS: Record<string, number> = { day: 86_400, hour: 3600, minute: 60 };
const STATES: Record<string, SourceAge["state"]> = { pass: "fresh", warn: "late", error: "stale" };

export function freshnessOf({ metadata, results }: SourceResults, manifest: Manifest): Freshness {
  const sinceCheck = (Date.now() - Date.parse(metadata.generated_at)) / 1000;
  const sources = results.flatMap((result, index): SourceAge[] => {
    const entry = manifest.sources[result.unique_id];
    if (!entry) return [];
    const source = { name: nameOf(entry), anchor: `source-${index}` };
    const state = STATES[result.status];
    if (!state)
      return [
        { ...source, state: "error", age: "Its age could not be measured.", error: result.error ?? "" },
      ];
    const limits = Object.entries(result.criteria ?? {}).flatMap(([key, limit]) =>
      limit?.count == null || !limit.period ? [] : { key, count: limit.count, period: limit.period },
    );
    const isOutdated = limits.some(({ count, period }) => sinceCheck > count * Number(SECONDS[period]));
    // dbt's time for an empty table is in the year 1.
    const found = result.max_loaded_at?.startsWith("0001")
      ? "It had no row with a time"
      : `Its newest row was ${duration(result.max_loaded_at_time_ago_in_s ?? 0)} old`;
    const allowed = limits
      .map(({ key, count, period }) => `${key} is ${plural(count, period)}`)
      .join(", and ");
    const when = isOutdated ? ` at the last check, ${duration(sinceCheck)} ago` : "";
    return [
      {
        ...source,
        state: state === "fresh" && isOutdated ? "unknown" : state,
        age: `${found}${when}; ${allowed}.`,
      },
    ];
  });
  return { checkedAt: metadata.generated_at, sources };
}

function duration(seconds: number): string {
  const [unit, size] = Object.entries(SECONDS).find(([, each]) => seconds >= 2 * each) ?? ["minute", 60];
  return plural(Math.max(0, Math.floor(seconds / size)), unit);
}
