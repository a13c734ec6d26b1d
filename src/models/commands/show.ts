import { UsageError } from "../../errors.js";
import { raw, sql } from "../../sql/sql.js";
import type { ShowOptions } from "../options.js";
import { inlineNode } from "../project/inline.js";
import { readProject } from "../project/project.js";
import type { BuildResult } from "../result.js";
import { compileSql } from "../run/compile.js";
import { execute } from "../run/execute.js";
import { bracketed } from "../run/materializations/materialization.js";
import { RunContext } from "../run/run-context.js";
import { selectNodes } from "../selection/select.js";

const DEFAULT_LIMIT = 5;

/** Runs the SQL of the selected nodes, or `inline`, and gives the first rows in each result's `preview`. It builds nothing. */
export async function show(given: ShowOptions = {}): Promise<BuildResult> {
  const { inline, select = [], selector, limit = DEFAULT_LIMIT } = given;
  if ((inline === undefined) === (select.length === 0 && !selector))
    throw new UsageError("Say what to show, with either --select or --inline.");
  if (!Number.isInteger(limit)) throw new UsageError("--limit takes a whole number, or -1 for all rows.");
  const project = await readProject("show", {
    ...given,
    indirectSelection: given.indirectSelection ?? "empty",
  });
  return execute(project, {
    as: "compile",
    selected:
      inline === undefined
        ? selectNodes(project, project.environment.options, ["model", "seed", "snapshot", "test", "analysis"])
        : [inlineNode(inline, project)],
    async work(node, session, run) {
      if (node.language !== "sql") throw new UsageError("crivo does not run Python models.");
      const compiledCode =
        node.resource_type === "seed"
          ? `select * from ${node.relation_name}`
          : await compileSql(node, new RunContext(run, node, session));
      const query = sql`select * from ${bracketed(compiledCode.replace(/;\s*$/, ""))} dq_shown`;
      const { engine } = await session.database();
      const { columns, rows } = await engine.query(
        limit < 0 ? query : sql`${query} limit ${raw(String(limit))}`,
      );
      return { status: "success", failures: null, message: null, compiledCode, preview: { columns, rows } };
    },
  });
}
