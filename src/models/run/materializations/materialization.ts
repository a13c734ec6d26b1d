import type { Target } from "../../../database/staged.js";
import type { Value } from "../../../jinja/index.js";
import { raw, type Sql } from "../../../sql/sql.js";
import type { Relation } from "../../builtins/index.js";
import type { Node, ResourceType } from "../../node.js";
import type { BuildOptions } from "../../options.js";
import type { Outcome } from "../../result.js";
import type { PackageMacro } from "../../templates/macros.js";
import type { Session } from "../connections.js";

export type Flags = Pick<
  BuildOptions,
  "fullRefresh" | "storeFailures" | "warnError" | "atomic" | "eventTimeStart" | "eventTimeEnd"
>;

/** One stretch of a microbatch model's time. */
export interface Batch {
  id: string;
  start: Date;
  end: Date;
  /** Whether the model's table is there to add to. */
  isIncremental: boolean;
  /** The condition that a column's time is in the batch. */
  holds(column: string): string;
}

/** All that a materialization may use: one node, its templates and its connection. */
export interface Context {
  node: Node;
  relation: Relation;
  session: Session;
  flags: Flags;
  /** Renders the node's SQL and saves it under target/compiled. */
  compile(batch?: Batch): Promise<string>;
  /** Calls a macro: the project's of that name, or else the built-in one. */
  call(macro: string | PackageMacro, args?: Value[]): Promise<Value>;
  /** Whether the project defines this macro, or its own variant of a built-in one. */
  hasOwnMacro(name: string): boolean;
  /** Renders a template from the node's config, such as a hook. */
  render(template: string): Promise<string>;
  /** The node's file, with its name as messages show it. */
  readFile(): { file: string; text: string };
  /** The node's relation, as what a staged table or view is to replace. */
  target(kind: Target["kind"]): Promise<Target>;
}

/** One way to run a node, such as `table` or `seed`. */
export interface Materialization {
  resourceType: ResourceType;
  /** The types of target that have it. Default: all. */
  adapters?: readonly string[];
  /** Whether it is a block of the project or of a package. */
  isOwn?: boolean;
  /** Absent if the node is neither run nor counted. */
  run?(context: Context): Promise<Outcome>;
  /** Whether the node leaves a table or view, and so needs its schema. By default it does. */
  createsRelation?(node: Node, flags: Flags): boolean;
  /** Names a setting of the node that crivo cannot run. */
  unsupportedFeature?(node: Node): string | undefined;
}

/** A project's query in brackets, on lines of its own because it may end in a comment. */
export function bracketed(query: string): Sql {
  return raw(`(\n${query}\n)`);
}
