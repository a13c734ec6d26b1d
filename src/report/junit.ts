import { failureLabel, type LoadResult, type TableResult } from "../gate/result.js";
import type { BuildResult, NodeResult, NodeStatus } from "../models/result.js";
import { grouped, plural } from "../text.js";
import { placeOf, printableLines } from "./terminal.js";

interface Case {
  suite: string;
  name: string;
  /** The XML element for a case that did not pass. */
  marker?: "failure" | "error" | "skipped";
  message?: string;
  seconds?: number;
}

const MARKERS: Partial<Record<NodeStatus, Case["marker"]>> = {
  fail: "failure",
  error: "error",
  skipped: "skipped",
  "no-op": "skipped",
};

/**
 * A result as JUnit XML. It has no sample rows, since many people can read a CI server's results.
 * @example
 * const xml = toJUnit(await check("sales.yml", "sales.csv"));
 */
export function toJUnit(result: LoadResult | BuildResult): string {
  const cases = "results" in result ? result.results.map(nodeCase) : gateCases(result);
  const bySuite = new Map(cases.map(({ suite }) => [suite, [] as Case[]]));
  for (const each of cases) bySuite.get(each.suite)?.push(each);
  const suites = [...bySuite].map(([name, own]) =>
    element("testsuite", { name, ...tally(own) }, own.map(testCase)),
  );
  const root = element("testsuites", { name: "crivo", ...tally(cases), time: result.seconds }, suites);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`;
}

function nodeCase({ path, name, status, message, seconds }: NodeResult): Case {
  return { suite: path, name, marker: MARKERS[status], message: message ?? undefined, seconds };
}

function gateCases({ status, tables }: LoadResult): Case[] {
  if (status === "refused") {
    const message = "The input was refused. The job's log has the cause.";
    return [{ suite: "crivo", name: "input", marker: "error", message }];
  }
  return Object.entries(tables).flatMap(([name, table]) => tableCases(name, table));
}

/** One case for the table, which is always there, and one for each rule that found something. */
function tableCases(suite: string, { read, quarantined, failures, objections }: TableResult): Case[] {
  const entry = (name: string, hasFailed: boolean, message: string): Case => ({
    suite,
    name,
    marker: hasFailed ? "failure" : undefined,
    message,
  });
  return [
    entry("contract", quarantined > 0, `${grouped(quarantined)} of ${plural(read, "row")} failed`),
    ...failures.map((failure) => {
      const { rows, message, onFail, example } = failure;
      const text = `${plural(rows, "row")}: ${message}. First at ${placeOf(example)}`;
      return entry(failureLabel(failure), onFail === "quarantine" || onFail === "stop", text);
    }),
    ...objections.map(({ check, onFail, message }) => entry(check, onFail === "stop", message)),
  ];
}

function tally(cases: readonly Case[]): Record<string, number> {
  const count = (wanted: Case["marker"]): number => cases.filter(({ marker }) => marker === wanted).length;
  return {
    tests: cases.length,
    failures: count("failure"),
    errors: count("error"),
    skipped: count("skipped"),
  };
}

function testCase({ suite, name, marker, message = "", seconds = 0 }: Case): string {
  const text = escaped(message);
  const body = marker
    ? `<${marker} message="${text}">${text}</${marker}>`
    : text && `<system-out>${text}</system-out>`;
  return element("testcase", { classname: suite, name, time: seconds.toFixed(3) }, body ? [body] : []);
}

function element(
  tag: string,
  attributes: Record<string, string | number>,
  children: readonly string[],
): string {
  const start = [
    tag,
    ...Object.entries(attributes).map(([name, value]) => `${name}="${escaped(String(value))}"`),
  ].join(" ");
  return [`<${start}>`, ...children, `</${tag}>`].join("\n");
}

/** XML cannot hold most control characters or these two code points, even as references. */
function escaped(text: string): string {
  return printableLines(text)
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[<>&"\n]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
