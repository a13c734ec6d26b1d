import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import type { BuildNode } from "./build.js";

interface Size {
  width: number;
  height: number;
}

export interface Drawing extends Size {
  /** `x` and `y` are the top left corner. */
  boxes: (Size & Point & { node: BuildNode })[];
  edges: { from: BuildNode; to: BuildNode; path: string }[];
}

/** From left to right, or from top to bottom. */
export type Direction = "LR" | "TB";

/** Places each node after its parents, and leads the edges around the boxes. */
export function layOut(
  nodes: readonly BuildNode[],
  direction: Direction,
  sizeOf: (node: BuildNode) => Size,
): Drawing {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: direction, nodesep: 14, edgesep: 8, ranksep: 48, marginx: 2, marginy: 2 });
  for (const node of nodes) graph.setNode(node.anchor, sizeOf(node));
  const links = nodes.flatMap((to) =>
    to.parents.filter(({ anchor }) => graph.hasNode(anchor)).map((from) => ({ from, to })),
  );
  for (const { from, to } of links) graph.setEdge(from.anchor, to.anchor, {});
  layout(graph);
  const boxOf = (node: BuildNode): Drawing["boxes"][number] => {
    const { x = 0, y = 0, width, height } = graph.node(node.anchor);
    return { node, width, height, x: Math.round(x - width / 2), y: Math.round(y - height / 2) };
  };
  // The middle of the side where edges arrive (0) or leave (1).
  const sideOf = (node: BuildNode, side: 0 | 1): Point => {
    const { x, y, width, height } = boxOf(node);
    return direction === "LR"
      ? { x: x + side * width, y: y + height / 2 }
      : { x: x + width / 2, y: y + side * height };
  };
  const edges = links.map(({ from, to }) => {
    const bends = graph.edge(from.anchor, to.anchor).points?.slice(1, -1) ?? [];
    return { from, to, path: curveThrough([sideOf(from, 1), ...bends, sideOf(to, 0)]) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width: Math.ceil(width), height: Math.ceil(height), boxes: nodes.map(boxOf), edges };
}

/** A line from the first point to the last, rounded at those between. */
function curveThrough(points: readonly Point[]): string {
  const text = ({ x, y }: Point): string => `${Math.round(x)} ${Math.round(y)}`;
  const steps = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${text(point)}`;
    return `Q${text(point)} ${text({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  });
  return steps.join("");
}
