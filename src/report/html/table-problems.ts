import { rejects } from "../../gate/flags.js";
import { failureLabel, type Objection } from "../../gate/result.js";
import type { HistoryRun } from "../../lifecycle/history.js";
import { plural, quotedList, shorten } from "../../text.js";
import { driftText } from "./drift-text.js";
import { type Problem, shellWord } from "./problem.js";
import type { Run, TableReport } from "./table-reports.js";

type Finding = Omit<Problem, "subject" | "anchor">;

/** What needs a person in one table, the worst first. `on` is the destination's address. */
export function tableProblems(report: TableReport, on: string): Problem[] {
  const { name, anchor, refusal, last } = report;
  const findings = [
    refusal && refused(refusal),
    last?.status === "tripped" ? tripped(last) : last && objectedTo(last, name, on),
    missedFiles(report),
    quarantined(report, on),
    last && last.status !== "tripped" ? warned(report) : undefined,
  ];
  return findings.flatMap((finding) => (finding ? { ...finding, subject: name, anchor } : []));
}

function refused({ reason }: HistoryRun): Finding {
  const cause = reason ?? "The cause may quote a sensitive value, so only the job's log has it.";
  return {
    tone: "bad",
    status: "refused",
    causes: ["Nothing was published.", shorten(cause, 2000)],
    next: "Correct the file or the contract, and load it again. This tries the file and changes nothing:",
    commands: ["crivo check CONTRACT FILE"],
  };
}

function tripped(run: Run): Finding {
  const stops = run.objections.filter(({ onFail }) => onFail === "stop");
  const hasDrifted = stops.some(({ check }) => run.drifts.some((drift) => drift.check === check));
  const correction = hasDrifted
    ? "Ask whether the file is whole and its units are the same. If not, load a corrected file. If the change is real"
    : "Correct the input and load it again. To publish its good rows as they are";
  const causes = run.objections.map((objection) => causeOf(objection, run));
  return {
    tone: "bad",
    status: "tripped",
    causes: [
      "Nothing was published.",
      ...(stops.length > 0 ? [] : ["Another table of the same run tripped."]),
      ...causes,
    ],
    next:
      stops.length > 0
        ? `${correction}, load it again with --accept.`
        : "Correct that table's input, and run the load again.",
  };
}

function missedFiles({ missed, shortPath }: TableReport): Finding | undefined {
  if (missed.length === 0) return undefined;
  const causes = missed.map(
    ({ inputs, status, reason }) =>
      `${quotedList(inputs.map(shortPath), 3)} ${status === "refused" ? "was refused" : "tripped"}${reason ? `: ${shorten(reason, 500)}` : "."}`,
  );
  return {
    tone: "warn",
    status: "files not loaded",
    causes: [`${plural(missed.length, "load")} failed shortly before the last.`, ...causes.slice(0, 10)],
    next: "Correct these files and load them again, unless their rows have come under another name.",
  };
}

function objectedTo(run: Run, table: string, on: string): Finding | undefined {
  if (run.objections.length === 0) return undefined;
  return {
    tone: "warn",
    status: run.status === "accepted" ? "published with --accept" : "published with a warning",
    causes: run.objections.map((objection) => causeOf(objection, run)),
    next: "Check that the input is right. If it is not, take the load back:",
    commands: [`crivo undo ${shellWord(table)} --on ${shellWord(on)}`],
  };
}

function causeOf({ check, message }: Objection, run: Run): string {
  const drift = run.drifts.find((each) => each.check === check);
  return `${check}: ${drift ? `the ${driftText(run, drift, true)}` : message}.`;
}

function quarantined({ name, now, last, failures }: TableReport, on: string): Finding | undefined {
  if (now.quarantined === 0) return undefined;
  const commonest = last?.status === "tripped" ? undefined : failures.find(rejects);
  return {
    tone: "warn",
    status: "rows in quarantine",
    causes: [
      `The quarantine holds ${plural(now.quarantined, "row")}.`,
      ...(commonest
        ? [`In the last load, ${plural(commonest.rows, "row")} failed ${failureLabel(commonest)}.`]
        : []),
    ],
    next: "Export the rows, correct them in the workbook, and replay it:",
    commands: [
      `crivo quarantine export ${shellWord(name)} --on ${shellWord(on)} --out fix.xlsx`,
      `crivo replay CONTRACT --to ${shellWord(on)} --from fix.xlsx`,
    ],
  };
}

function warned({ failures }: TableReport): Finding | undefined {
  const causes = failures.flatMap((failure) => {
    const rows = failure.rows - (failure.quarantined ?? 0);
    if (rejects(failure) || rows === 0) return [];
    const outcome = failure.onFail === "nullify" ? ", with NULL for the value" : "";
    return `${failureLabel(failure)}: ${plural(rows, "published row")} failed${outcome}.`;
  });
  if (causes.length === 0) return undefined;
  return {
    tone: "warn",
    status: "published with a warning",
    causes: causes.slice(0, 5),
    next: "Look at the examples below. To keep such rows out, set the rule's on_fail to quarantine.",
  };
}
