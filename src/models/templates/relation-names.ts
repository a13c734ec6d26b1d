import { type Dict, fromJs, HostObject, toText, type Value } from "../../jinja/index.js";
import { type Node, newNode } from "../node.js";
import type { Environment } from "./environment.js";
import { ParseContext } from "./parse-context.js";

type Part = "database" | "schema" | "alias";

/** The `node` argument of the naming macros. It converts fields on demand, and records whether any was read. */
class NodeView extends HostObject {
  readonly typeName = "dict";
  wasRead = false;

  constructor(private readonly node: Node) {
    super();
  }

  override attribute(name: string): Value | undefined {
    this.wasRead = true;
    if (name === "version" || Object.hasOwn(this.node, name)) return fromJs(this.node[name as keyof Node]);
    return (fromJs(this.node) as Dict).attribute(name);
  }

  override item(key: Value): Value | undefined {
    return this.attribute(toText(key));
  }
}

/** Names one package's relations with the `generate_*_name` macros. A result that ignores the node is cached. */
export class RelationNames {
  private readonly context: ParseContext;
  private readonly shared = new Map<string, string>();

  constructor(environment: Environment, packageName: string) {
    const standIn = newNode({
      resource_type: "operation",
      package_name: packageName,
      name: "",
      path: "",
      original_file_path: "",
    });
    this.context = new ParseContext(environment, standIn);
  }

  assign(node: Node): void {
    node.database = String(node.config.target_database ?? this.generate("database", node));
    node.schema = String(node.config.target_schema ?? this.generate("schema", node));
    node.alias = this.generate("alias", node);
  }

  private generate(part: Part, node: Node): string {
    const key = part + JSON.stringify(node.config[part]);
    let name = this.shared.get(key);
    if (name === undefined) {
      const view = new NodeView(node);
      name = toText(
        this.context.callMacro(`generate_${part}_name`, [fromJs(node.config[part]), view]),
      ).trim();
      if (!view.wasRead) this.shared.set(key, name);
    }
    return name;
  }
}
