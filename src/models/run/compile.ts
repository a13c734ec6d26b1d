import { CTE_PREFIX } from "../builtins/index.js";
import type { Node } from "../node.js";
import type { RunContext } from "./run-context.js";

const SPACE_OR_COMMENT = /\s+|--[^\n]*|\/\*.*?\*\//sy;

/** Renders a node's SQL, with the ephemeral models that it reads put first as CTEs. */
export async function compileSql(node: Node, context: RunContext): Promise<string> {
  const ctes = new Map<Node, string>();
  const render = async (each: RunContext): Promise<string> => {
    const text = await each.renderCode();
    for (const parent of each.inlined) {
      if (ctes.has(parent)) continue;
      const body = await render(context.forNode(parent));
      ctes.set(parent, ` ${CTE_PREFIX}${parent.alias} as (\n${body}\n)`);
    }
    return text;
  };
  const text = await render(context);
  return ctes.size === 0 || node.resource_type === "operation" ? text : withCtes(text, [...ctes.values()]);
}

/** Adds CTEs to a query: at the head of its own `with`, if it opens with one. */
export function withCtes(query: string, ctes: readonly string[]): string {
  const list = ctes.join(", ");
  const start = skipBlanks(query, 0);
  if (!/^with\b/i.test(query.slice(start, start + 5))) return `with${list} ${query}`;
  const next = skipBlanks(query, start + "with".length);
  const end = /^recursive\b/i.test(query.slice(next, next + 10))
    ? skipBlanks(query, next + "recursive".length)
    : next;
  return `${query.slice(0, end)}${list}, ${query.slice(end)}`;
}

function skipBlanks(text: string, from: number): number {
  let at = from;
  for (SPACE_OR_COMMENT.lastIndex = at; SPACE_OR_COMMENT.test(text); ) at = SPACE_OR_COMMENT.lastIndex;
  return at;
}
