import { UsageError } from "../../errors.js";
import { isTest, type Node, type Reference } from "../node.js";
import type { Warn } from "./flags.js";
import { linkSemanticLayer } from "./semantic-layer.js";

const REFERABLE = new Set(["model", "seed", "snapshot"]);

/** Finds the nodes that `ref` and `source` name. */
export class NodeIndex {
  private readonly byName = new Map<string, Node[]>();

  constructor(
    nodes: readonly Node[],
    private readonly rootName: string,
    /** Whether a package's own node comes before the root project's of the same name. */
    private readonly prefersOwnPackage: boolean,
  ) {
    for (const node of nodes) {
      if (!REFERABLE.has(node.resource_type) && node.resource_type !== "source") continue;
      const key = node.source_name === undefined ? node.name : `${node.source_name}\0${node.name}`;
      this.byName.set(key, [...(this.byName.get(key) ?? []), node]);
    }
  }

  ref({ name, package: home, version }: Reference, from: Node): Node | undefined {
    // Compared as text: `v=2` names version "2", and neither side has one in a model without versions.
    const candidates = (this.byName.get(name) ?? []).filter(
      (node) =>
        (home ?? node.package_name) === node.package_name &&
        `${version ?? node.latest_version}` === `${node.version}`,
    );
    return this.nearest(candidates, from);
  }

  source(source: string, table: string, from: Node): Node | undefined {
    return this.nearest(this.byName.get(`${source}\0${table}`) ?? [], from);
  }

  /** Prefers an enabled node: the root project's, then the referring package's, then any other. */
  private nearest(candidates: Node[], from: Node): Node | undefined {
    const rank = ({ config, package_name }: Node): number => {
      if (!config.enabled) return 0;
      if (this.prefersOwnPackage && package_name === from.package_name) return 4;
      if (package_name === this.rootName) return 3;
      return package_name === from.package_name ? 2 : 1;
    };
    return candidates.sort((a, b) => rank(b) - rank(a))[0];
  }
}

/** Fills in each node's parents and returns the enabled nodes. All broken references are reported at once. */
export function link(
  nodes: readonly Node[],
  index: NodeIndex,
  fileOf: (node: Node) => string,
  warn: Warn,
): Node[] {
  const faults: string[] = [];
  for (const node of nodes.filter(({ config }) => config.enabled)) {
    const wanted = [
      ...node.sources.map(
        (names) => [`source('${names.join("', '")}')`, index.source(...names, node)] as const,
      ),
      ...node.refs.map((ref) => [`ref('${ref.name}')`, index.ref(ref, node)] as const),
    ];
    for (const [call, parent] of wanted) {
      if (parent?.config.enabled) {
        if (!node.depends_on.nodes.includes(parent.unique_id)) node.depends_on.nodes.push(parent.unique_id);
        continue;
      }
      const fault = `${fileOf(node)}: ${node.name} depends on ${call}, which ${parent ? "is disabled" : "was not found"}.`;
      if (isTest(node)) {
        node.config.enabled = false;
        if (!parent) warn(`${fault} The test does not run.`, "NodeNotFoundOrDisabled");
      } else {
        faults.push(`${fault} ${parent ? "Enable it" : "Check the name"}, or remove the call.`);
      }
    }
  }
  const enabled = nodes.filter(({ config }) => config.enabled);
  linkSemanticLayer(enabled);
  faults.push(...clashes(enabled, fileOf));
  if (faults.length > 0) throw new UsageError(faults.join("\n"));
  return enabled;
}

function clashes(nodes: readonly Node[], fileOf: (node: Node) => string): string[] {
  const owners = new Map<string, Node>();
  return nodes.flatMap((node) => {
    const keys = REFERABLE.has(node.resource_type)
      ? [`the name ${node.unique_id.slice(node.resource_type.length + 1)}`]
      : [`the id ${node.unique_id}`];
    if (node.relation_name && node.resource_type !== "source")
      keys.push(`the relation ${node.relation_name}`);
    for (const key of keys) {
      const other = owners.get(key);
      if (other) return `${fileOf(other)} and ${fileOf(node)} both have ${key}. Rename or remove one.`;
      owners.set(key, node);
    }
    return [];
  });
}
