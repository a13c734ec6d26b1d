import type { VNode } from "preact";
import { grouped, plural } from "../../text.js";
import { type Build, type BuildNode, having, VERBS } from "./build.js";
import { formatTime } from "./format.js";
import { Models } from "./graph.js";
import { MAX_PROBLEMS } from "./overview.js";
import { Badge, Callout, Explanation, FilteredList, Heading, Split, Tile } from "./parts.js";
import type { Problem, Tone } from "./problem.js";
import type { NodeProblem } from "./project-problems.js";
import { SampleRows } from "./sample-rows.js";

const TOTALS: [Tone, string][] = [
  ["good", "Passed"],
  ["warn", "Warned"],
  ["bad", "Failed"],
  ["idle", "Skipped"],
];

export function BuildSection({
  project,
  build: { command, finishedAt, seconds, nodes },
  failures,
  unfinished,
}: {
  project: string;
  build: Build;
  failures: NodeProblem[];
  unfinished: Problem[];
}): VNode {
  const [first] = [...unfinished, ...failures];
  const tone = failures[0]?.tone === "bad" ? "bad" : (first?.tone ?? "good");
  const skipped = having(nodes, "idle");
  return (
    <section id="build">
      <Heading
        note={`Each node's newest result. The last ${command} ended on ${formatTime(finishedAt)}, after ${seconds.toFixed(1)} s.`}
      >
        {project} <Badge tone={tone}>build {unfinished[0]?.status ?? VERBS[tone]}</Badge>
      </Heading>
      {unfinished.map((problem) => (
        <Callout problem={problem} />
      ))}
      <div class="card">
        <dl class="tiles">
          {TOTALS.map(([each, label]) => (
            <Tile label={label} tone={each} value={grouped(having(nodes, each).length)} />
          ))}
        </dl>
        <Split parts={TOTALS.map(([each]) => [each, having(nodes, each).length])} />
      </div>
      {failures.length > 0 && (
        <FilteredList title="Failures and warnings">
          {failures.slice(0, MAX_PROBLEMS).map((problem) => (
            <Failure problem={problem} />
          ))}
        </FilteredList>
      )}
      {failures.length > MAX_PROBLEMS && (
        <p class="muted">And {grouped(failures.length - MAX_PROBLEMS)} more.</p>
      )}
      {skipped.length > 0 && <Skipped nodes={skipped} />}
      <Models nodes={nodes} />
    </section>
  );
}

function Failure({ problem }: { problem: NodeProblem }): VNode {
  const { node, anchor, subject, tone, status, sample } = problem;
  return (
    <details id={anchor} open>
      <summary class="plain">
        <span class="rule">
          <b>{subject}</b> <Badge tone={tone}>{status}</Badge>
          <span class="muted">{node.isTest ? `${node.name} · ${node.file}` : node.file}</span>
        </span>
      </summary>
      <div class="sample">
        <Explanation problem={problem}>
          {sample && (
            <SampleRows
              sample={sample}
              caption={`${plural(sample.rows.length, "row")} of the test's query`}
            />
          )}
        </Explanation>
      </div>
    </details>
  );
}

function Skipped({ nodes }: { nodes: BuildNode[] }): VNode {
  const groups = {
    "Not built": nodes.filter(({ isTest }) => !isTest),
    "Not tested": nodes.filter(({ isTest }) => isTest),
  };
  return (
    <>
      <h3>Skipped</h3>
      <dl class="card skipped">
        {Object.entries(groups).map(
          ([title, members]) =>
            members.length > 0 && [
              <dt>
                {title} ({grouped(members.length)})
              </dt>,
              <dd>
                {members
                  .map(({ name }) => name)
                  .sort()
                  .join(", ")}
              </dd>,
            ],
        )}
      </dl>
    </>
  );
}
