import { readArtifact } from "../artifacts/earlier.js";
import type { Relation } from "../builtins/index.js";
import { type Node, settingsOf } from "../node.js";
import type { Project } from "../project/project.js";
import type { Session } from "./connections.js";

/** `--defer`: a `ref` to a node that this target has not built leads to the relation in an earlier run's manifest. */
export class Deferral {
  private readonly earlier: Record<string, unknown>;
  private readonly selected: ReadonlySet<Node>;

  constructor(
    private readonly project: Project,
    selected: readonly Node[],
  ) {
    const { deferState, state } = project.environment.options;
    const advice = "--defer needs an earlier run. Name the folder of its manifest.json with --state.";
    this.earlier = settingsOf(readArtifact(deferState ?? state, "manifest.json", advice).nodes);
    this.selected = new Set(selected);
  }

  async locate(node: Node, session: Session): Promise<Relation> {
    const { environment } = this.project;
    const own = environment.relationOf(node);
    const { database, schema, alias, relation_name } = settingsOf(
      this.earlier[node.unique_id],
    ) as Partial<Node>;
    if (!relation_name) return own;
    const favorsEarlier = environment.options.favorState && !this.selected.has(node);
    if (!favorsEarlier && (await session.kindOf(own))) return own;
    return own.with({ database, schema, identifier: alias });
  }
}
