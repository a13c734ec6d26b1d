import { UsageError } from "../../../errors.js";
import { isEphemeral, isTest, type Node } from "../../node.js";
import { materializationOf } from "../materializations/index.js";
import { createsRelation, type RunState } from "../tasks.js";
import type { AtomicBuild } from "./atomic-build.js";
import { OneTransaction } from "./one-transaction.js";
import { StagingSchemas } from "./staging-schemas.js";

/** Refuses a selection that cannot be published as one, before anything runs. Returns the way to begin. */
export async function planAtomicBuild(run: RunState): Promise<() => Promise<AtomicBuild>> {
  const { environment } = run.project;
  const { type } = environment.adapter;
  if (run.command !== "build")
    throw new UsageError("Only build is atomic, since only it runs the tests too.");
  const drafts = await environment.adapter.drafts?.();
  if (!drafts && type !== "duckdb")
    throw new UsageError("--atomic needs a DuckDB or PostgreSQL target. Build without it.");
  const nodes = run.selected.filter((node) => !isTest(node) && createsRelation(node, run));
  for (const node of nodes) {
    const { materialized } = node.config;
    const isOutOfReach = materialized === "materialized_view" || materializationOf(node, environment)?.isOwn;
    if (materialized === "external" || (drafts && isOutOfReach)) {
      throw new UsageError(
        `--atomic cannot hold back ${node.name}, which is materialized as "${materialized}". ` +
          `Pass --exclude ${node.name}, and build it in a run of its own.`,
      );
    }
  }
  if (!drafts) return () => OneTransaction.begin(run);
  refuseViewsBetween(nodes, run);
  return () => StagingSchemas.begin(run, nodes, drafts);
}

/** A view that is not selected reads the published tables, so what reads it would be built or tested on the old rows. */
function refuseViewsBetween(staged: readonly Node[], { project: { graph }, selected }: RunState): void {
  const isSelected = new Set(selected);
  const reached = new Map<Node, Node | undefined>(staged.map((node) => [node, undefined]));
  for (const [node, view] of reached) {
    for (const child of graph.childrenOf(node)) {
      if (isEphemeral(child)) {
        // One that is also reached through a view must be visited again.
        if (view && !reached.get(child)) reached.delete(child);
        if (!reached.has(child)) reached.set(child, view);
      } else if (!isSelected.has(child)) {
        if (child.config.materialized === "view") reached.set(child, child);
      } else if (view && child.resource_type !== "exposure") {
        throw new UsageError(
          `Under --atomic, ${child.name} would read old rows through the view ${view.name}. Select ${view.name} too.`,
        );
      }
    }
  }
}
