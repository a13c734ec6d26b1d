import type { FailingRows } from "../../models/artifacts/last-build.js";
import { plural, shorten } from "../../text.js";
import { type Build, type BuildNode, having, toneOf } from "./build.js";
import type { Freshness, SourceAge } from "./freshness.js";
import { type Problem, shellWord } from "./problem.js";
import type { Sample } from "./samples.js";

/** Why cells from a run that ended at this time may not be shown, if they may not. */
export type Withholding = (finishedAt: string) => string | undefined;

export interface NodeProblem extends Problem {
  node: BuildNode;
  sample?: Sample;
}

/** The nodes that failed or warned, the worst first. */
export function nodeProblems({ nodes }: Build, withholding: Withholding): NodeProblem[] {
  return [...having(nodes, "bad"), ...having(nodes, "warn")].map((node) => {
    const { name, subjects, isTest, kind, file, result } = node;
    const { status, failures, message, sample, finishedAt = "" } = result ?? {};
    const withheld = withholding(finishedAt);
    const isFinding = isTest && status !== "error";
    // A data test's message is a count. A unit test's, like an error, may quote cells.
    const isCount = isFinding && kind === "test";
    const text = shorten(message ?? "", 1000);
    const tone = toneOf(node) === "bad" ? "bad" : "warn";
    const rebuilt = (subjects.length > 0 ? subjects : [node]).map(selectorOf).join(" ");
    return {
      node,
      tone,
      anchor: `problem-${node.anchor}`,
      subject: subjects.map((subject) => subject.name).join(", ") || name,
      status: isFinding ? `test ${tone === "bad" ? "failed" : "warned"}` : String(status),
      causes: [
        isTest && (isCount ? `${name} found ${plural(failures ?? 0, "row")}.` : `${name} did not pass.`),
        // The usual threshold goes without saying.
        (isCount ? !text.endsWith("!= 0") : !withheld) && text,
        withheld && `${isCount ? "Its rows are" : "The message is"} left out: ${withheld}`,
      ].filter((cause) => typeof cause === "string"),
      sample: sample && !withheld ? sampleOf(sample) : undefined,
      next: `Correct ${isCount ? "these rows at their source, or the model's SQL" : `the cause, starting from ${file}`}. Then build again:`,
      commands: [kind === "operation" ? "crivo build" : `crivo build --select ${rebuilt}`],
    };
  });
}

function selectorOf({ name, kind }: BuildNode): string {
  return shellWord(`${kind === "source" ? "source:" : ""}${name}+`);
}

function sampleOf({ columns, omitted, rows }: FailingRows): Sample {
  return {
    columns: columns.map((name) => ({ name, isFailing: false, blank: "NULL" })),
    omitted,
    rows: rows.map((cells) => ({ cells })),
  };
}

/** A build that left work undone, though no node's failure says so. */
export function unfinishedBuild({ nodes, command, wasInterrupted }: Build, project: string): Problem[] {
  const skipped = having(nodes, "idle").length;
  const common = { subject: project, anchor: "build", next: "Build again:", commands: ["crivo build"] };
  if (wasInterrupted)
    return [
      {
        ...common,
        tone: "bad",
        status: "stopped",
        causes: [`The ${command} stopped before its end. The job's log has the cause.`],
      },
    ];
  if (skipped === 0 || having(nodes, "bad").length > 0) return [];
  return [
    {
      ...common,
      tone: "warn",
      status: "incomplete",
      causes: [`A build skipped ${plural(skipped, "node")}, which no run has built since.`],
    },
  ];
}

const LOAD_AGAIN =
  "Find out why the job that fills it has brought no new rows. After the next load, check again:";
const SOURCE_STATES: Record<
  Exclude<SourceAge["state"], "fresh">,
  Pick<Problem, "tone" | "status" | "next">
> = {
  stale: { tone: "bad", status: "stale", next: LOAD_AGAIN },
  late: { tone: "warn", status: "late", next: LOAD_AGAIN },
  error: {
    tone: "bad",
    status: "not measured",
    next: "Check that the table and its loaded_at_field exist. Then check again:",
  },
  unknown: { tone: "warn", status: "not checked lately", next: "Check again:" },
};

export function sourceProblems({ sources, checkedAt }: Freshness, withholding: Withholding): Problem[] {
  const withheld = withholding(checkedAt);
  return sources.flatMap(({ name, anchor, state, age, error }) => {
    if (state === "fresh") return [];
    const detail = error ? [withheld ? `The message is left out: ${withheld}` : shorten(error, 1000)] : [];
    return {
      ...SOURCE_STATES[state],
      subject: name,
      anchor,
      causes: [age, ...detail],
      commands: ["crivo source freshness"],
    };
  });
}
