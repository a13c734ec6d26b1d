import { significant } from "../../sql/script.js";
import { CTE_PREFIX } from "../builtins/index.js";
import type { Node } from "../node.js";
import type { RunContext } from "./run-context.js";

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
  const [first, second, third] = significant(query);
  if (first?.text.toLowerCase() !== "with") return `with${list} ${query}`;
  const start = (second?.text.toLowerCase() === "recursive" ? third : second)?.start ?? query.length;
  return `${query.slice(0, start)}${list}, ${query.slice(start)}`;
}
