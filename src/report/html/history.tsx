import type { VNode } from "preact";
import type { HistoryRun } from "../../lifecycle/history.js";
import { quotedList } from "../../text.js";
import { runResult } from "../lifecycle.js";
import { printable } from "../terminal.js";
import { formatTime } from "./format.js";
import { Badge } from "./parts.js";
import type { Tone } from "./problem.js";
import type { TableReport } from "./table-reports.js";

const FIRST_RUNS = 6;

const TONES: Partial<Record<HistoryRun["status"], Tone>> = {
  published: "good",
  replayed: "good",
  tripped: "bad",
  refused: "bad",
};

/** Everything that was done to a table, newest first. */
export function History({ report: { history, shortPath } }: { report: TableReport }): VNode {
  const lines = history.map((run) => (
    <div class="event">
      <time class="muted">{formatTime(run.finishedAt)}</time>
      <span>
        <Badge tone={run.accepted ? "warn" : (TONES[run.status] ?? "idle")}>{labelOf(run)}</Badge>
      </span>
      <span>
        {printable(runResult(run))}
        {run.inputs.length > 0 && <span class="muted"> · {quotedList(run.inputs.map(shortPath), 3)}</span>}
      </span>
    </div>
  ));
  return (
    <>
      <h3>History</h3>
      <div class="card flush">
        {lines.slice(0, FIRST_RUNS)}
        {lines.length > FIRST_RUNS && (
          <details>
            <summary>Earlier runs</summary>
            {lines.slice(FIRST_RUNS)}
          </details>
        )}
      </div>
    </>
  );
}

function labelOf({ status, accepted, inserted }: HistoryRun): string {
  if (status !== "published") return status;
  if (accepted) return "accepted";
  return inserted === undefined ? "published" : "merged";
}
