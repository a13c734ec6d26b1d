import type { VNode } from "preact";
import { rejects } from "../../gate/flags.js";
import { type Failure, failureLabel } from "../../gate/result.js";
import { share } from "../../gate/rules/batch.js";
import { grouped, plural, shorten } from "../../text.js";
import { percent } from "./format.js";
import { Badge, FilteredList } from "./parts.js";
import type { Tone } from "./problem.js";
import { SampleRows } from "./sample-rows.js";
import type { Run, TableReport } from "./table-reports.js";

const MAX_FAILURES = 100;

const OUTCOMES: Record<Failure["onFail"], [Tone, string?]> = {
  quarantine: ["warn"],
  stop: ["bad", "stops the run"],
  warn: ["idle", "only warns"],
  nullify: ["idle", "sets to NULL"],
};

/** The rules that failed. Each expands to show some of its rows. */
export function Failures({ report: { failures, shortPath }, run }: { report: TableReport; run: Run }): VNode {
  const maxRows = failures[0]?.rows ?? 1;
  return (
    <>
      <FilteredList title="Failures by rule">
        {failures.slice(0, MAX_FAILURES).map((failure, index) => {
          const [tone, outcome] = OUTCOMES[failure.onFail];
          return (
            <details open={index === 0}>
              <summary>
                <span class="rule">
                  <code>{failureLabel(failure)}</code> {outcome && <Badge tone={tone}>{outcome}</Badge>}
                  <span class="muted">{shorten(failure.message, 300)}</span>
                </span>
                <span class="meter">
                  <i class={tone} style={{ width: percent(failure.rows / maxRows) }} />
                </span>
                <span class="count">
                  {grouped(failure.rows)} <small>{share(failure.rows, run.read)}</small>
                </span>
              </summary>
              <div class="sample">
                <SampleRows sample={failure.sample} caption={captionOf(failure, run)} shortPath={shortPath} />
              </div>
            </details>
          );
        })}
      </FilteredList>
      {failures.length > MAX_FAILURES && (
        <p class="muted">And {plural(failures.length - MAX_FAILURES, "rarer rule")}.</p>
      )}
    </>
  );
}

function captionOf(failure: TableReport["failures"][number], { status }: Run): string {
  const { rows, quarantined = 0, sample } = failure;
  if (rejects(failure)) return `${sample.rows.length} of ${plural(rows, "row")}`;
  if (quarantined === rows)
    return `1 of ${plural(rows, "row")}. None was published: each also failed another rule`;
  const others = quarantined > 0 ? `. Another rule kept out ${grouped(quarantined)} more` : "";
  return `1 of ${plural(rows - quarantined, status === "tripped" ? "good row" : "published row")}${others}`;
}
