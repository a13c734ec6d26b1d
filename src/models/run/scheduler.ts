import type { Graph } from "../graph.js";
import { isTest, type Node } from "../node.js";

export interface Schedule {
  graph: Graph;
  selected: ReadonlySet<Node>;
  threads: number;
  /** Whether a node waits for the selected tests on its parents, and is skipped if one fails. */
  testsBlock: boolean;
  /** Resolves to whether the node's descendants may run. */
  run(node: Node): Promise<boolean>;
  skip(node: Node): void;
}

/**
 * Runs each selected node after its ancestors, several at a time.
 * An unselected node is not run, but still passes order and failures on to its descendants.
 */
export async function runInOrder({
  graph,
  selected,
  threads,
  testsBlock,
  run,
  skip,
}: Schedule): Promise<void> {
  const followers = new Map(
    graph.nodes.map((node) => [
      node,
      testsBlock && isTest(node) && selected.has(node) ? blockedBy(node, graph) : graph.childrenOf(node),
    ]),
  );
  if (testsBlock) putUnitTestsFirst(followers, graph, selected);
  const waiting = new Map<Node, number>();
  for (const nodes of followers.values())
    for (const node of nodes) waiting.set(node, (waiting.get(node) ?? 0) + 1);
  const blocked = new Set<Node>();
  // A selected node may be in no graph, like an inline query.
  const ready = [...new Set([...graph.nodes, ...selected])].filter((node) => !waiting.has(node));
  const settle = (node: Node, succeeded: boolean): void => {
    for (const follower of followers.get(node) ?? []) {
      if (!succeeded) blocked.add(follower);
      const left = (waiting.get(follower) as number) - 1;
      waiting.set(follower, left);
      if (left === 0) ready.push(follower);
    }
  };

  const running = new Set<Promise<void>>();
  try {
    for (let next = 0; next < ready.length || running.size > 0; ) {
      if (next === ready.length || running.size >= threads) {
        await Promise.race(running);
        continue;
      }
      const node = ready[next++] as Node;
      if (selected.has(node) && !blocked.has(node)) {
        const work: Promise<void> = run(node).then((succeeded) => {
          running.delete(work);
          settle(node, succeeded);
        });
        running.add(work);
      } else {
        if (selected.has(node)) skip(node);
        settle(node, !blocked.has(node));
      }
    }
  } finally {
    await Promise.allSettled(running);
  }
}

/** A unit test waits for what its model waits for, and the model waits for the test. */
function putUnitTestsFirst(followers: Map<Node, Node[]>, graph: Graph, selected: ReadonlySet<Node>): void {
  const isUnitTest = (node: Node): boolean => node.resource_type === "unit_test" && selected.has(node);
  if (!graph.nodes.some(isUnitTest)) return;
  const withUnitTests = (node: Node): Node[] =>
    isUnitTest(node) ? [] : [...graph.childrenOf(node).filter(isUnitTest), node];
  for (const [node, after] of followers)
    followers.set(node, isUnitTest(node) ? graph.parentsOf(node) : after.flatMap(withUnitTests));
}

/** The nodes that wait for a test: the nearest ones, other than tests, that descend from all of its parents. */
function blockedBy(test: Node, graph: Graph): Node[] {
  const parents = graph.parentsOf(test);
  if (parents.length === 1) return graph.childrenOf(parents[0] as Node).filter((node) => !isTest(node));
  const [first = [], ...others] = parents.map((parent) => graph.descendants([parent]));
  const common = new Set(
    [...first].filter((node) => !isTest(node) && others.every((each) => each.has(node))),
  );
  return [...common].filter((node) => !graph.parentsOf(node).some((parent) => common.has(parent)));
}
