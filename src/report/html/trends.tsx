import type { VNode } from "preact";
import { share } from "../../gate/rules/batch.js";
import { grouped, plural } from "../../text.js";
import { percent } from "./format.js";
import { Figure } from "./parts.js";
import { heightScale, RunPlot, Span } from "./plot.js";
import type { Run } from "./table-reports.js";

const badShare = ({ quarantined, read }: Run): number => quarantined / Math.max(read, 1);

export function Trends({ runs }: { runs: Run[] }): VNode {
  const rows = heightScale(runs.map(({ read }) => read));
  const shares = heightScale(runs.map(badShare));
  const tripped = runs.filter(({ status }) => status === "tripped").length;
  const total = (count: "read" | "quarantined"): number => runs.reduce((sum, run) => sum + run[count], 0);
  return (
    <div class="charts">
      <Figure
        title="Rows per run"
        caption={`The last ${plural(runs.length, "run")}; ${tripped === 0 ? "none tripped" : `${tripped} tripped, in red`}.`}
      >
        <RunPlot
          label="Published and quarantined rows in each run"
          runs={runs}
          y={rows}
          draw={(run) => ({
            title: `${grouped(run.published)} good, ${grouped(run.quarantined)} bad`,
            shape:
              run.status === "tripped" ? (
                <Span y={rows} from={0} to={run.read} kind="bad" />
              ) : (
                [
                  <Span y={rows} from={0} to={run.published} kind="good" />,
                  <Span y={rows} from={run.published} to={run.read} kind="warn" />,
                ]
              ),
          })}
        />
      </Figure>
      <Figure
        title="Share of bad rows"
        caption={`${share(total("quarantined"), total("read"))} over these runs.`}
      >
        <RunPlot
          label="The share of rows that failed in each run"
          runs={runs}
          y={shares}
          format={percent}
          draw={(run) => ({
            title: share(run.quarantined, run.read),
            shape: (
              <Span y={shares} from={0} to={badShare(run)} kind={run.status === "tripped" ? "bad" : "warn"} />
            ),
          })}
        />
      </Figure>
    </div>
  );
}
