import { resolve } from "node:path";
import { UsageError } from "../../errors.js";
import { Dict, fromJs, iterate, toText, type Value } from "../../jinja/index.js";
import { plural } from "../../text.js";
import { DateTime } from "../builtins/index.js";
import { type Node, type Settings, settingsOf } from "../node.js";
import type { FreshnessOptions } from "../options.js";
import { levelOf } from "../project/flags.js";
import { readProject } from "../project/project.js";
import type { BuildResult, NodeResult, Outcome } from "../result.js";
import { execute } from "../run/execute.js";
import { RunContext } from "../run/run-context.js";
import { selectNodes } from "../selection/select.js";

const SECONDS: Record<string, number> = { minute: 60, hour: 3600, day: 86_400 };
/** What dbt takes for the newest row of an empty table. */
const NEVER = "0001-01-01T00:00:00Z";

/** Compares the age of each selected source's newest row with its `freshness`, and writes sources.json. */
export async function sourceFreshness(given: FreshnessOptions = {}): Promise<BuildResult> {
  const project = await readProject("freshness", given);
  const { options, setup } = project.environment;
  const warning = levelOf("LogFreshnessResult", options) === "error" ? "error" : "warn";
  return execute(project, {
    as: setup.flags.source_freshness_run_project_hooks === false ? "compile" : "test",
    selected: selectNodes(project, options, ["source"]).filter((node) => limitsOf(node).length > 0),
    work: (node, session, run) => measure(node, new RunContext(run, node, session), warning),
    save({ artifacts, results }, seconds): void {
      const entries = [...results].filter(([node]) => node.resource_type === "source");
      artifacts.save(given.output ? resolve(given.output) : "sources.json", "sources/v3", {
        results: entries.map(([node, result]) => entryOf(node, result, artifacts.resultEntry(node, result))),
        elapsed_time: seconds,
      });
    },
  });
}

/** The source's thresholds, the stricter verdict first. */
function limitsOf({ freshness }: Node): { key: string; count: number; period: string }[] {
  return ["error_after", "warn_after"].flatMap((key) => {
    const { count, period } = settingsOf(settingsOf(freshness)[key]);
    return count == null && period == null ? [] : [{ key, count: Number(count), period: String(period) }];
  });
}

async function measure(node: Node, context: RunContext, warning: "warn" | "error"): Promise<Outcome> {
  const limits = limitsOf(node);
  const wrong = limits.find(({ count, period }) => !(count >= 0) || !Object.hasOwn(SECONDS, period));
  if (wrong) throw new UsageError(`${wrong.key} takes a "count", and a "period" of minute, hour or day.`);
  const [newest = null, now = null] = await collect(node, context);
  const maxLoadedAt = instantOf(newest);
  const snapshottedAt = instantOf(now);
  const ageSeconds = (snapshottedAt.getTime() - maxLoadedAt.getTime()) / 1000;
  const freshness = {
    maxLoadedAt: maxLoadedAt.toISOString(),
    snapshottedAt: snapshottedAt.toISOString(),
    ageSeconds,
  };
  const passed = limits.find(({ count, period }) => ageSeconds > count * Number(SECONDS[period]));
  if (!passed) return { status: "pass", failures: null, message: null, freshness };
  const found =
    newest === null ? "It has no row with a time" : `Its newest row is from ${freshness.maxLoadedAt}`;
  const message = `${found}, and ${passed.key} is ${plural(passed.count, passed.period)}.`;
  return { status: passed.key === "error_after" ? "error" : warning, failures: null, message, freshness };
}

/** The newest time and the database's clock, through the macros that a project may override. */
async function collect({ config, freshness }: Node, context: RunContext): Promise<readonly Value[]> {
  const { loaded_at_field: field, loaded_at_query: query } = config;
  if (!field && !query)
    throw new UsageError(
      'Set "loaded_at_field" to the column that says when a row arrived, or "freshness" to null.',
    );
  const source = context.globals("this") as Value;
  const result = query
    ? await context.callMacro("collect_freshness_custom_sql", [source, await context.render(String(query))])
    : await context.callMacro("collect_freshness", [
        source,
        String(field),
        fromJs(settingsOf(freshness).filter),
      ]);
  const [row] = iterate((result instanceof Dict ? result.get("table") : result) ?? []);
  return iterate(row ?? []);
}

/** A time without a zone is taken as UTC, as in dbt. */
function instantOf(value: Value): Date {
  if (value === null) return new Date(NEVER);
  const text = value instanceof DateTime ? toText(value).replace(" ", "T") : "";
  const instant = new Date(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
  if (!Number.isNaN(instant.getTime())) return instant;
  throw new UsageError('The time of loading must be a timestamp or a date. Cast it in "loaded_at_field".');
}

function entryOf(node: Node, { freshness, status, message }: NodeResult, common: Settings): Settings {
  const { unique_id, adapter_response, timing, thread_id, execution_time } = common;
  if (!freshness) return { unique_id, error: message, status: "runtime error" };
  return {
    unique_id,
    max_loaded_at: freshness.maxLoadedAt,
    snapshotted_at: freshness.snapshottedAt,
    max_loaded_at_time_ago_in_s: freshness.ageSeconds,
    status,
    criteria: node.freshness,
    adapter_response,
    timing,
    thread_id,
    execution_time,
  };
}
