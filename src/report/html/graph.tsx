import type { VNode } from "preact";
import { plural, shorten } from "../../text.js";
import { type BuildNode, having, toneOf, VERBS } from "./build.js";
import { type Direction, type Drawing, layOut } from "./layout.js";
import type { Tone } from "./problem.js";

const WORST_FIRST: Tone[] = ["bad", "warn", "good"];
/** Pixels. A character of the name is a little narrower than this in the usual fonts. */
const BOX = { height: 46, padding: 11, character: 7.4 };
/** A graph above `small` opens on the problems alone. One above `drawn` takes too long to lay out, and is a list. */
const LIMITS = { small: 12, nearby: 40, drawn: 500, description: 2000 };

/** Tests are not drawn: each colours the nodes that it tests. */
function colourOf(node: BuildNode): Tone {
  return WORST_FIRST.find((tone) => having([node, ...node.tests], tone).length > 0) ?? "idle";
}

function stateOf({ kind, result, tests }: BuildNode): string {
  const tone = WORST_FIRST.find((each) => having(tests, each).length > 0);
  const verdict = tone && `${plural(having(tests, tone).length, "test")} ${VERBS[tone]}`;
  const state = result && result.status !== "success" ? result.status : verdict;
  return state ? `${kind} · ${state}` : kind;
}

/** The model graph, with the description of the chosen node beside it. */
export function Models({ nodes }: { nodes: BuildNode[] }): VNode | null {
  const models = nodes.filter(({ isTest, kind }) => !isTest && kind !== "operation");
  const problems = (["bad", "warn"] as const).flatMap((tone) =>
    models.filter((node) => colourOf(node) === tone),
  );
  const chosen = problems[0] ?? models.find(({ description }) => description) ?? models[0];
  if (!chosen) return null;
  const neighbours = problems.flatMap(({ parents, children }) => [...parents, ...children]);
  const nearby = [...new Set([...problems, ...neighbours])].slice(0, LIMITS.nearby);
  const whole =
    models.length > LIMITS.drawn ? (
      <p class="card graph">
        <NodeLinks nodes={models} />
      </p>
    ) : (
      <Graph nodes={models} chosen={chosen} direction="LR" />
    );
  const isFocused = problems.length > 0 && models.length > LIMITS.small;
  return (
    <>
      <h3>{isFocused ? "Models around the problems" : "Models"}</h3>
      <div class="models">
        {isFocused ? <Graph nodes={nearby} chosen={chosen} direction="TB" /> : whole}
        <aside class="card">
          {models.map((node) => (
            <About node={node} isChosen={node === chosen} />
          ))}
        </aside>
        {isFocused && (
          <details>
            <summary>The whole graph: {plural(models.length, "node")}</summary>
            {whole}
          </details>
        )}
      </div>
    </>
  );
}

function Graph({
  nodes,
  chosen,
  direction,
}: {
  nodes: BuildNode[];
  chosen: BuildNode;
  direction: Direction;
}): VNode {
  const { width, height, boxes, edges } = layOut(nodes, direction, (node) => ({
    width:
      Math.ceil(BOX.character * Math.max(node.name.length, 0.85 * stateOf(node).length)) + 2 * BOX.padding,
    height: BOX.height,
  }));
  return (
    <div class="card graph">
      <svg aria-label="The model graph, coloured by result" width={width} height={height}>
        {edges.map(({ from, to, path }) => (
          <path
            d={path}
            data-nodes={`${from.anchor} ${to.anchor}`}
            class={[from, to].includes(chosen) ? "chosen" : undefined}
          />
        ))}
        {boxes.map((box) => (
          <Box {...box} isChosen={box.node === chosen} />
        ))}
      </svg>
    </div>
  );
}

function Box({
  node,
  x,
  y,
  width,
  height,
  isChosen,
}: Drawing["boxes"][number] & { isChosen: boolean }): VNode {
  const classes = ["node", colourOf(node), !toneOf(node) && "outside", isChosen && "chosen"];
  return (
    <a href={`#${node.anchor}`} data-nodes={node.anchor} class={classes.filter(Boolean).join(" ")}>
      <rect x={x} y={y} width={width} height={height} rx={8} />
      <text class="name" x={x + BOX.padding} y={y + 19}>
        {node.name}
      </text>
      <text x={x + BOX.padding} y={y + 36}>
        {stateOf(node)}
      </text>
    </a>
  );
}

function About({ node, isChosen }: { node: BuildNode; isChosen: boolean }): VNode {
  const { anchor, name, file, description, columns, parents, children } = node;
  return (
    <article id={anchor} data-nodes={anchor} class={isChosen ? "chosen" : undefined}>
      <h4>{name}</h4>
      <p class="muted">
        {stateOf(node)} · {file}
      </p>
      <p class="prose">{shorten(description, LIMITS.description) || <em>It has no description.</em>}</p>
      <dl>
        {parents.length > 0 && [
          <dt>Built from</dt>,
          <dd>
            <NodeLinks nodes={parents} />
          </dd>,
        ]}
        {children.length > 0 && [
          <dt>Used by</dt>,
          <dd>
            <NodeLinks nodes={children} />
          </dd>,
        ]}
        {columns.map((column) => [
          <dt>
            <code>{column.name}</code>
          </dt>,
          <dd class="prose">{shorten(column.description ?? "", LIMITS.description)}</dd>,
        ])}
      </dl>
    </article>
  );
}

function NodeLinks({ nodes }: { nodes: BuildNode[] }): VNode {
  return (
    <>{nodes.map(({ anchor, name }, index) => [index > 0 && ", ", <a href={`#${anchor}`}>{name}</a>])}</>
  );
}
