import { pluralOf } from "../models/node.js";
import {
  type BuildEvent,
  type BuildResult,
  type NodeInfo,
  type NodeResult,
  type NodeStatus,
  problemsOf,
} from "../models/result.js";
import type { Row } from "../runtime/engine.js";
import { grouped, plural, shorten } from "../text.js";
import { tableLines } from "./rows.js";
import { failureLines, noteLines } from "./summary.js";
import { type Paint, printable, printableLines, type Style } from "./terminal.js";

const LINE_WIDTH = 80;
const MAX_CELL_LENGTH = 40;

const STYLES: Record<NodeStatus, Style> = {
  success: "green",
  pass: "green",
  warn: "yellow",
  skipped: "yellow",
  "no-op": "yellow",
  fail: "red",
  error: "red",
};

/** dbt's lines for an event, without their time. Orchestrators match on this wording. */
export function eventLines(event: BuildEvent, paint: Paint): string[] {
  switch (event.kind) {
    case "found": {
      const counts = Object.entries(event.counts).map(([type, count]) => counted(count, type));
      return [`Found ${counts.join(", ") || "no nodes"}`];
    }
    case "begin":
      return [`Concurrency: ${event.threads} threads (target='${printable(event.target)}')`, ""];
    case "start":
      return [dotted(`${event.index} of ${event.total} START ${subject(event.node)}`, "RUN")];
    case "finish": {
      const { node, index, total } = event;
      const [lead, statusText] = wordsFor(node);
      const time = node.status === "skipped" ? "" : ` in ${node.seconds.toFixed(2)}s`;
      const findings = Object.values(node.load?.tables ?? {}).flatMap((table) => [
        ...failureLines(table.failures, paint),
        ...noteLines(table, paint),
      ]);
      return [
        dotted(`${index} of ${total} ${lead}`, paint(STYLES[node.status], statusText) + time),
        ...findings.map((line) => `    ${line}`),
      ];
    }
    case "warning":
      return [`[${paint("yellow", "WARNING")}]: ${printableLines(event.message)}`];
    case "log":
      return [printableLines(event.message)];
  }
}

/** The SQL of each node that `compile` was asked for by name. */
export function compiledLines(
  { results }: BuildResult,
  { select = [], inline, quiet }: { select?: readonly string[]; inline?: string; quiet?: boolean },
): string[] {
  return results.flatMap(({ name, compiledCode }) => {
    if (compiledCode === undefined || !(inline || select.includes(name))) return [];
    return quiet ? [compiledCode] : [`Compiled node '${name}' is:`, compiledCode];
  });
}

/** What went wrong, what was left out, and the `Done.` line. */
export function closingLines({ results, counts, seconds }: BuildResult, paint: Paint): string[] {
  if (results.length === 0) return [];
  const { pass, warn, error, skip, noOp, total } = counts;
  const statusText =
    error + warn === 0
      ? paint("green", "Completed successfully")
      : paint(
          error > 0 ? "red" : "yellow",
          `Completed with ${plural(error, "error")} and ${plural(warn, "warning")}:`,
        );
  const leftOut = results.filter(({ status }) => status === "no-op");
  return [
    "",
    `Finished running ${plural(total, "node")} in ${seconds.toFixed(2)} seconds.`,
    "",
    statusText,
    "",
    ...problemsOf(results).flatMap((node) => [...problemLines(node, paint), ""]),
    ...leftOut.map(({ name, path, message }) =>
      paint("yellow", printable(`Left out ${name} (${path}): ${message}`)),
    ),
    ...(leftOut.length > 0 ? [""] : []),
    `Done. PASS=${pass} WARN=${warn} ERROR=${error} SKIP=${skip} NO-OP=${noOp} TOTAL=${total}`,
  ];
}

function counted(count: number, type: string): string {
  const noun = type === "test" ? "data_test" : type;
  return `${grouped(count)} ${(count === 1 ? noun : pluralOf(noun)).replace("_", " ")}`;
}

function dotted(text: string, statusText: string): string {
  return `${`${printable(text)} `.padEnd(LINE_WIDTH, ".")} [${statusText}]`;
}

function subject({ resourceType, materialized, relation, name }: NodeInfo): string {
  if (resourceType === "model") return `sql ${materialized} model ${relation ?? name}`;
  if (resourceType === "snapshot") return `snapshot ${relation}`;
  if (resourceType === "seed") return `seed file ${relation}`;
  if (resourceType === "operation") return `hook: ${name.replace(/^(\w+)-(.+)-(\d+)$/, "$1.$2.$3")}`;
  return `${resourceType} ${name}`;
}

function wordsFor(node: NodeResult): [lead: string, statusText: string] {
  const { resourceType, status, failures, name, message } = node;
  if (status === "no-op") return [`NO-OP ${subject(node)}`, "NO-OP"];
  if (status === "skipped")
    return [resourceType === "model" ? `SKIP relation ${node.relation}` : `SKIP ${subject(node)}`, "SKIP"];
  if (resourceType === "test" || resourceType === "unit_test") {
    const statusText = status.toUpperCase() + (status === "warn" || status === "fail" ? ` ${failures}` : "");
    return [`${statusText} ${name}`, statusText];
  }
  if (node.freshness) {
    const statusText = status === "error" ? "ERROR STALE" : status.toUpperCase();
    return [`${statusText} freshness of ${name}`, statusText];
  }
  const isOk = status === "success";
  if (resourceType === "operation")
    return [`${isOk ? "OK" : "ERROR"} ${subject(node)}`, isOk ? "OK" : "ERROR"];
  const [done, doing] = ["model", "snapshot"].includes(resourceType)
    ? ["created", "creating"]
    : ["loaded", "loading"];
  return isOk
    ? [`OK ${done} ${subject(node)}`, printable(message ?? "OK")]
    : [`ERROR ${doing} ${subject(node)}`, "ERROR"];
}

function problemLines(node: NodeResult, paint: Paint): string[] {
  const { status, resourceType, name, path, message, sample, compiledPath, relation } = node;
  const heading = `${status === "warn" ? "Warning" : "Failure"} in ${resourceType} ${name} (${path})`;
  const details = printableLines(message ?? "").split("\n");
  if (sample?.length) details.push("", ...sampleLines(sample, paint));
  else if (!sample && status !== "error" && !node.freshness)
    details.push("No rows are shown: the database has sensitive columns.");
  if (compiledPath) details.push("", `compiled code at ${printable(compiledPath)}`);
  if (resourceType === "test" && relation)
    details.push(`all failing rows: select * from ${printable(relation)}`);
  return [paint(STYLES[status], printable(heading)), ...details.map((line) => line && `  ${line}`)];
}

function sampleLines(sample: Row[], paint: Paint): string[] {
  const columns = Object.keys(sample[0] ?? {}).map((name) => ({ name, kind: "other" as const }));
  const rows = sample.map((row) =>
    Object.values(row).map((value) => (typeof value === "string" ? shorten(value, MAX_CELL_LENGTH) : value)),
  );
  return tableLines({ columns, rows }, paint);
}
