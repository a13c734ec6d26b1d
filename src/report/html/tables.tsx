import type { VNode } from "preact";
import { share } from "../../gate/rules/batch.js";
import { grouped, quotedList } from "../../text.js";
import { notes } from "../summary.js";
import { distributions } from "./distributions.js";
import { Failures } from "./failures.js";
import { formatTime } from "./format.js";
import { Badge, Split, Tile, type Tone } from "./parts.js";
import type { Run, TableReport } from "./table-reports.js";
import { Trends } from "./trends.js";

const STATUSES: Record<Run["status"], [Tone, string]> = {
  published: ["good", "published"],
  accepted: ["warn", "published with --accept"],
  tripped: ["bad", "tripped"],
};

function Status({ run }: { run: Run }): VNode {
  const [tone, text] = STATUSES[run.status];
  return <Badge tone={tone}>{text}</Badge>;
}

function RowSplit({ run }: { run: Run }): VNode {
  return (
    <Split
      parts={[
        [run.status === "tripped" ? "idle" : "good", run.published],
        ["warn", run.quarantined],
      ]}
    />
  );
}

/** A line for each table's last run, linked to its section. */
export function Overview({ reports }: { reports: TableReport[] }): VNode {
  return (
    <nav class="card flush" aria-label="Tables">
      {reports.map(({ name, last }, index) => (
        <a href={`#table-${index}`}>
          <span class="rule">
            <b>{name}</b> <Status run={last} />
          </span>
          <RowSplit run={last} />
          <span class="count">
            {grouped(last.read)} <small>{share(last.quarantined, last.read)} bad</small>
          </span>
        </a>
      ))}
    </nav>
  );
}

export function TableSection({ report, index }: { report: TableReport; index: number }): VNode {
  const { name, last, runs, now, failures } = report;
  const { read, published, quarantined } = last;
  const isTripped = last.status === "tripped";
  const charts = distributions(report);
  const remarks = [
    ...notes(last),
    ...(last.sensitive.length > 0 ? [`Sensitive, so shown nowhere: ${quotedList(last.sensitive)}.`] : []),
    ...Object.entries(last.locations).map(
      ([kind, place]) => `The ${kind === "rejected" ? "rejected rows are" : `${kind} is`} at ${place}`,
    ),
  ];
  return (
    <section id={`table-${index}`}>
      <h2>
        {name} <Status run={last} />
      </h2>
      <p class="muted">
        {formatTime(last.finishedAt)} ·{" "}
        {quotedList(
          last.inputs.map((input) => input.replace(/.*[\\/]/s, "")),
          3,
        )}{" "}
        · batch {last.batch}
      </p>
      {last.objections.map(({ check, onFail, message }) => (
        <p class={`callout ${onFail === "stop" ? "bad" : "warn"}`}>
          <b>{check}</b> {message}
        </p>
      ))}
      <div class="card">
        <dl class="tiles">
          <Tile label="Read" value={grouped(read)} />
          <Tile
            label={isTripped ? "Good, held back" : "Published"}
            tone={isTripped ? "idle" : "good"}
            value={grouped(published)}
          />
          <Tile
            label={isTripped ? "Bad" : "Quarantined"}
            tone="warn"
            value={grouped(quarantined)}
            note={share(quarantined, read)}
          />
          <Tile
            label="In the table now"
            value={grouped(now.rows)}
            note={`+ ${grouped(now.quarantined)} in quarantine`}
          />
        </dl>
        <RowSplit run={last} />
      </div>
      {failures.length > 0 && <Failures report={report} />}
      {runs.length > 1 && [<h3>Across runs</h3>, <Trends runs={runs} />]}
      {charts.length > 0 && [<h3>Distributions</h3>, <div class="charts">{charts}</div>]}
      <ul class="notes muted">
        {remarks.map((remark) => (
          <li>{remark}</li>
        ))}
      </ul>
    </section>
  );
}
