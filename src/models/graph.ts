import { UsageError } from "../errors.js";
import { displayName, type Node } from "./node.js";

/** A project's enabled nodes, with their edges in both directions. It has no cycle. */
export class Graph {
  private readonly byId: Map<string, Node>;
  private readonly children: Map<Node, Node[]>;

  constructor(readonly nodes: readonly Node[]) {
    this.byId = new Map(nodes.map((node) => [node.unique_id, node]));
    this.children = new Map(nodes.map((node) => [node, []]));
    for (const node of nodes) for (const parent of this.parentsOf(node)) this.childrenOf(parent).push(node);
    this.refuseCycles();
  }

  parentsOf(node: Node): Node[] {
    return node.depends_on.nodes.map((id) => this.byId.get(id) as Node);
  }

  childrenOf(node: Node): Node[] {
    return this.children.get(node) ?? [];
  }

  ancestors(nodes: Iterable<Node>, depth = Number.POSITIVE_INFINITY): Set<Node> {
    return reach(nodes, depth, (node) => this.parentsOf(node));
  }

  descendants(nodes: Iterable<Node>, depth = Number.POSITIVE_INFINITY): Set<Node> {
    return reach(nodes, depth, (node) => this.childrenOf(node));
  }

  private refuseCycles(): void {
    const waiting = new Map(this.nodes.map((node) => [node, node.depends_on.nodes.length]));
    const ready = this.nodes.filter((node) => waiting.get(node) === 0);
    for (const node of ready) {
      waiting.delete(node);
      for (const child of this.childrenOf(node)) {
        const left = (waiting.get(child) as number) - 1;
        waiting.set(child, left);
        if (left === 0) ready.push(child);
      }
    }
    // Every node that is left has a parent that is left too, so following parents must end in a cycle.
    const chain: Node[] = [];
    for (let [node] = waiting.keys(); node; node = this.parentsOf(node).find((each) => waiting.has(each))) {
      if (chain.includes(node)) {
        const names = [...chain.slice(chain.indexOf(node)), node].map(displayName).join(" > ");
        throw new UsageError(
          `${node.original_file_path}: found a cycle: ${names}. Remove one of these refs.`,
        );
      }
      chain.push(node);
    }
  }
}

function reach(from: Iterable<Node>, depth: number, next: (node: Node) => Node[]): Set<Node> {
  const found = new Set<Node>();
  let frontier = [...from];
  for (let step = 0; step < depth && frontier.length > 0; step++) {
    frontier = [...new Set(frontier.flatMap(next))].filter((node) => !found.has(node));
    for (const node of frontier) found.add(node);
  }
  return found;
}
