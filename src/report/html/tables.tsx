import type { VNode } from "preact";
import { share } from "../../gate/rules/batch.js";
import { grouped, plural, quotedList } from "../../text.js";
import { mergeLine, notes } from "../summary.js";
import { distributions } from "./distributions.js";
import { Failures } from "./failures.js";
import { formatTime } from "./format.js";
import { History } from "./history.js";
import { Badge, Callout, Heading, Split, Tile } from "./parts.js";
import type { Problem } from "./problem.js";
import type { Run, TableReport } from "./table-reports.js";
import { Trends } from "./trends.js";

export interface TableView {
  report: TableReport;
  /** The worst first. */
  problems: Problem[];
}

function Status({ report: { last }, problems: [worst] }: TableView): VNode {
  if (worst) return <Badge tone={worst.tone}>{worst.status}</Badge>;
  return last ? <Badge tone="good">published</Badge> : <Badge tone="idle">no load stands</Badge>;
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

/** A line for each table, linked to its section. */
export function TableList({ tables }: { tables: TableView[] }): VNode {
  return (
    <section id="tables">
      <h3>Tables</h3>
      <nav class="card flush" aria-label="Tables">
        {tables.map((table) => {
          const { name, anchor, last, refusal, now } = table.report;
          return (
            <a href={`#${anchor}`}>
              <span class="rule">
                <b>{name}</b> <Status {...table} />
              </span>
              {last && !refusal ? <RowSplit run={last} /> : <span class="split" />}
              <span class="count">{plural(now.rows, "row")}</span>
            </a>
          );
        })}
      </nav>
    </section>
  );
}

export function TableSection(table: TableView): VNode {
  const { report, problems } = table;
  const { name, anchor, last, refusal, runs, failures, sensitive, shortPath } = report;
  const newest = refusal ?? last;
  const charts = last ? distributions(last, runs) : [];
  const remarks = [
    ...(last ? notes(last) : []),
    ...(sensitive.length > 0 ? [`Sensitive, so shown nowhere: ${quotedList(sensitive)}.`] : []),
    ...Object.entries(last?.locations ?? {}).map(
      ([kind, place]) => `The ${kind === "rejected" ? "rejected rows are" : `${kind} is`} at ${place}`,
    ),
  ];
  const origin = ({ finishedAt, inputs, batch }: Pick<Run, "finishedAt" | "inputs" | "batch">): string =>
    [formatTime(finishedAt), quotedList(inputs.map(shortPath), 3), batch && `batch ${batch}`]
      .filter(Boolean)
      .join(" · ");
  return (
    <section id={anchor}>
      <Heading note={newest && origin(newest)}>
        {name} <Status {...table} />
      </Heading>
      {problems.map((problem) => (
        <Callout problem={problem} />
      ))}
      {last && refusal && [<h3>The load before it</h3>, <p class="note muted">{origin(last)}</p>]}
      {last && <Counts run={last} now={report.now} />}
      {last && failures.length > 0 && <Failures report={report} run={last} />}
      <History report={report} />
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

function Counts({ run, now }: { run: Run; now: TableReport["now"] }): VNode {
  const { read, published, quarantined } = run;
  const isTripped = run.status === "tripped";
  return (
    <div class="card">
      <dl class="tiles">
        <Tile label="Read" value={grouped(read)} />
        {isTripped ? (
          <Tile label="Published" tone="bad" value="0" note={`${grouped(published)} good, held back`} />
        ) : (
          <Tile label="Published" tone="good" value={grouped(published)} note={mergeLine(run)[0]} />
        )}
        <Tile
          label={isTripped ? "Bad" : "Quarantined"}
          tone="warn"
          value={grouped(quarantined)}
          note={share(quarantined, read)}
        />
        <Tile
          label={isTripped ? "From earlier loads" : "In the table now"}
          value={grouped(now.rows)}
          note={`+ ${grouped(now.quarantined)} in quarantine`}
        />
      </dl>
      <RowSplit run={run} />
    </div>
  );
}
