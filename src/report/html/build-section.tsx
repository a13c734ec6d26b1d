import type { VNode } from "preact";
import type { NodeStatus } from "../../models/result.js";
import { grouped, plural, shorten } from "../../text.js";
import type { Build, BuildNode } from "./build.js";
import { formatTime } from "./format.js";
import { layOut } from "./layout.js";
import { Badge, FilteredList, Split, Tile, type Tone } from "./parts.js";

const TONES: Record<NodeStatus, Tone> = {
  success: "good",
  pass: "good",
  warn: "warn",
  fail: "bad",
  error: "bad",
  skipped: "idle",
  "no-op": "idle",
};
const VERBS: Record<Tone, string> = { good: "Passed", warn: "Warned", bad: "Failed", idle: "Skipped" };
const TOTALS: Tone[] = ["good", "warn", "bad", "idle"];
const WORST_FIRST: Tone[] = ["bad", "warn", "good"];
const BOX = { width: 196, height: 46, across: 244, down: 58, characters: 24 };
const MAX_PROBLEMS = 200;

const toneOf = ({ result }: BuildNode): Tone | undefined => result && (TONES[result.status] ?? "bad");

export function BuildSection({ build, showsErrors }: { build: Build; showsErrors: boolean }): VNode {
  const { project, command, finishedAt, seconds, nodes } = build;
  const having = (tone: Tone): BuildNode[] => nodes.filter((node) => toneOf(node) === tone);
  const hasFailed = having("bad").length > 0;
  const problems = [...having("bad"), ...having("warn")].slice(0, MAX_PROBLEMS);
  return (
    <section id="build">
      <h2>
        {project}{" "}
        <Badge tone={hasFailed ? "bad" : "good"}>{`${command} ${hasFailed ? "failed" : "passed"}`}</Badge>
      </h2>
      <p class="muted">
        {formatTime(finishedAt)} · {seconds.toFixed(1)} s
      </p>
      <div class="card">
        <dl class="tiles">
          {TOTALS.map((tone) => (
            <Tile label={VERBS[tone]} tone={tone} value={grouped(having(tone).length)} />
          ))}
        </dl>
        <Split parts={TOTALS.map((tone) => [tone, having(tone).length])} />
      </div>
      {problems.length > 0 && (
        <FilteredList title="Failures and warnings">
          {problems.map((node) => (
            <Problem node={node} showsErrors={showsErrors} />
          ))}
        </FilteredList>
      )}
      <h3>Models</h3>
      <Graph nodes={nodes} />
    </section>
  );
}

function Problem({ node, showsErrors }: { node: BuildNode; showsErrors: boolean }): VNode {
  const { status, failures, message } = node.result ?? {};
  const isShown = showsErrors || (node.isTest && status !== "error");
  return (
    <details>
      <summary>
        <span class="rule">
          <b>{node.name}</b> <Badge tone={toneOf(node) ?? "idle"}>{status}</Badge>
          <span class="muted">{node.file}</span>
        </span>
        <span class="meter" />
        <span class="count">{failures ? plural(failures, "row") : ""}</span>
      </summary>
      <div class="sample">
        <pre>
          {isShown
            ? shorten(message ?? "", 1000)
            : "The message may quote a cell, so only the job's log has it."}
        </pre>
      </div>
    </details>
  );
}

/** Tests are not drawn: each colours the nodes that it tests. */
function Graph({ nodes }: { nodes: BuildNode[] }): VNode {
  const drawn = nodes.filter(({ isTest, kind }) => !isTest && kind !== "operation");
  const testsOf = new Map(drawn.map(({ id }) => [id, [] as BuildNode[]]));
  for (const test of nodes.filter(({ isTest }) => isTest))
    for (const id of test.subject ? [test.subject] : test.parents) testsOf.get(id)?.push(test);
  const corners = new Map(
    [...layOut(drawn)].map(([id, { column, row }]) => [id, { x: column * BOX.across, y: row * BOX.down }]),
  );
  const cornerOf = (id: string): { x: number; y: number } => corners.get(id) ?? { x: 0, y: 0 };
  const edges = drawn.flatMap(({ id, parents }) =>
    parents.map((parent) => {
      const [from, to] = [cornerOf(parent), cornerOf(id)];
      const [dx, dy] = [to.x - from.x - BOX.width, to.y - from.y];
      return `M${from.x + BOX.width} ${from.y + BOX.height / 2}c${dx / 2} 0 ${dx / 2} ${dy} ${dx} ${dy}`;
    }),
  );
  const extent = (axis: "x" | "y"): number =>
    Math.max(0, ...[...corners.values()].map((corner) => corner[axis]));
  return (
    <div class="card graph">
      <svg
        role="img"
        aria-label="The model graph, coloured by result"
        width={extent("x") + BOX.width}
        height={extent("y") + BOX.height}
      >
        <path d={edges.join("")} />
        {drawn.map((node) => (
          <Box node={node} tests={testsOf.get(node.id) ?? []} {...cornerOf(node.id)} />
        ))}
      </svg>
    </div>
  );
}

function Box({ node, tests, x, y }: { node: BuildNode; tests: BuildNode[]; x: number; y: number }): VNode {
  const { name, kind, result } = node;
  const count = (tone: Tone): number => tests.filter((test) => toneOf(test) === tone).length;
  const tone = WORST_FIRST.find((each) => toneOf(node) === each || count(each) > 0);
  const testTone = WORST_FIRST.find((each) => count(each) > 0);
  const verdict = testTone && `${plural(count(testTone), "test")} ${VERBS[testTone].toLowerCase()}`;
  const state = result && result.status !== "success" ? result.status : verdict;
  return (
    <g class={`node ${tone ?? "idle"}${result ? "" : " outside"}`} transform={`translate(${x} ${y})`}>
      <title>{name}</title>
      <rect width={BOX.width} height={BOX.height} rx={8} />
      <text class="name" x={11} y={19}>
        {shorten(name, BOX.characters)}
      </text>
      <text x={11} y={36}>
        {state ? `${kind} · ${state}` : kind}
      </text>
    </g>
  );
}
