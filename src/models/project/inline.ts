import { type Node, newNode } from "../node.js";
import { ParseContext } from "../templates/parse-context.js";
import { link } from "./link.js";
import type { Project } from "./project.js";

const INLINE = "--inline";

/** A node outside the graph, for a query given on the command line. */
export function inlineNode(text: string, { root, environment, index }: Project): Node {
  const node = newNode({
    resource_type: "analysis",
    package_name: root.name,
    name: "inline_query",
    path: INLINE,
    original_file_path: INLINE,
    raw_code: text,
  });
  new ParseContext(environment, node).inspectCode();
  link([node], index, () => INLINE, environment.warn);
  return node;
}
