import {
  type Awaitable,
  after,
  type Callable,
  define,
  fromJs,
  isTruthy,
  type Kwargs,
  TemplateError,
  toText,
  type Value,
} from "../../jinja/index.js";
import { id } from "../../sql/sql.js";
import type { Artifacts } from "../artifacts/artifacts.js";
import type { Relation } from "../builtins/index.js";
import { isEphemeral, type Node, type Reference } from "../node.js";
import type { BuildOptions } from "../options.js";
import type { Project } from "../project/project.js";
import { NodeContext } from "../templates/context.js";
import type { PackageMacro } from "../templates/macros.js";
import type { Session } from "./connections.js";
import { databaseMethods } from "./database-methods.js";
import type { Deferral } from "./deferral.js";
import type { Batch } from "./materializations/materialization.js";

/** What templates can see of the run as a whole. */
export interface RunInfo {
  project: Project;
  selected: readonly Node[];
  options: BuildOptions;
  artifacts: Artifacts;
  /** Set under `--defer`. */
  deferral?: Deferral;
  /** The value of `graph`. */
  graphValue(): Value;
  /** The names that only `on-run-end` hooks have. */
  summaryForHooks(): Record<"results" | "schemas" | "database_schemas", unknown[]>;
}

/** The second pass over a node, with `execute` true and the database within reach. */
export class RunContext extends NodeContext {
  /** The ephemeral models that the SQL has named so far. */
  readonly inlined = new Set<Node>();
  /** Gives the further methods of `adapter`, which need a materialization's context. */
  moreMethods: (() => Record<string, Callable>) | undefined;
  private methods: Record<string, Callable> | undefined;

  constructor(
    private readonly run: RunInfo,
    node: Node,
    private readonly session: Session,
    private readonly batch?: Batch,
  ) {
    super(run.project.environment, node, true);
  }

  forNode(node: Node): RunContext {
    return new RunContext(this.run, node, this.session);
  }

  /** A name may start with its package's, as in `utils.name`. */
  macroNamed(name: string): PackageMacro | undefined {
    const [home = "", member] = name.split(".");
    return member ? this.environment.macros.inPackage(home, member) : this.findMacro(name);
  }

  async callMacro(macro: string | PackageMacro, args: Value[] = [], kwargs?: Kwargs): Promise<Value> {
    const found = typeof macro === "string" ? this.macroNamed(macro) : macro;
    if (!found) throw new TemplateError(`There is no macro ${macro}.`);
    return this.call(found, args, kwargs);
  }

  protected ref(reference: Reference): Awaitable<Value> {
    const { node } = this;
    const call = `ref('${reference.name}')`;
    const parent = this.enabled(this.run.project.index.ref(reference, node), call);
    if (
      node.resource_type !== "operation" &&
      parent.unique_id !== node.unique_id &&
      !node.depends_on.nodes.includes(parent.unique_id)
    ) {
      throw new TemplateError(
        `${call} is reached only when the node runs, too late to order the run. Add "-- depends_on: {{ ${call} }}" at the top of ${node.name}.`,
      );
    }
    return this.relationFor(parent);
  }

  protected source(source: string, table: string): Awaitable<Value> {
    const found = this.run.project.index.source(source, table, this.node);
    return this.relationFor(this.enabled(found, `source('${source}', '${table}')`));
  }

  /** What a `ref` or `source` gives for the node that it names. */
  protected relationFor(parent: Node): Awaitable<Value> {
    if (isEphemeral(parent)) this.inlined.add(parent);
    return after(this.located(parent), (relation) => {
      const filter = this.filterOf(parent);
      if (!filter) return relation;
      const alias = this.environment.adapter.aliasesSubqueries
        ? id(filter.prefix + relation.identifier).text
        : "";
      return relation.with({ filter: { where: filter.where, alias } });
    });
  }

  protected located(node: Node): Awaitable<Relation> {
    const { deferral } = this.run;
    return deferral && !isEphemeral(node)
      ? deferral.locate(node, this.session)
      : this.environment.relationOf(node);
  }

  protected configure(): void {}

  protected databaseMethod(name: string): Value | undefined {
    const print = (message: string): void => this.run.options.onEvent?.({ kind: "log", message });
    this.methods ??= { ...databaseMethods(this.session, print), ...this.moreMethods?.() };
    return Object.hasOwn(this.methods, name) ? this.methods[name] : undefined;
  }

  protected ownName(name: string): Value | undefined {
    const { run, node } = this;
    const say = (message: Value, isShown: boolean): Value => {
      if (isShown) run.options.onEvent?.({ kind: "log", message: toText(message) });
      return "";
    };
    switch (name) {
      case "log":
        return define(name, ["msg", "info?"], (message, info) => say(message, isTruthy(info ?? false)));
      case "print":
        return define(name, ["msg"], (message) => say(message, run.options.print !== false));
      case "graph":
        return run.graphValue();
      case "selected_resources":
        return run.selected.map(({ unique_id }) => unique_id);
      case "sql":
      case "compiled_code":
        return node.compiled_code;
      case "pre_hooks":
      case "post_hooks":
        return fromJs(node.config[name === "pre_hooks" ? "pre-hook" : "post-hook"] ?? []);
      case "write":
        return () => "";
      case "is_incremental":
        return this.batch && (() => this.batch?.isIncremental === true);
      case "thread_id":
        return "MainThread";
      case "results":
      case "schemas":
      case "database_schemas":
        return node.tags.includes("on-run-end") ? fromJs(run.summaryForHooks()[name]) : undefined;
      default:
        return undefined;
    }
  }

  /** `--empty` leaves a parent no rows. In a batch, one with an `event_time` has only those of that time. */
  private filterOf({ config }: Node): { where: string; prefix: string } | undefined {
    if (this.run.options.empty) return { where: "false limit 0", prefix: "_dbt_limit_subq_" };
    if (!this.batch || !config.event_time) return undefined;
    return { where: this.batch.holds(String(config.event_time)), prefix: "_dbt_et_filter_subq_" };
  }

  private enabled(node: Node | undefined, call: string): Node {
    if (node?.config.enabled) return node;
    throw new TemplateError(`${call} ${node ? "is disabled" : "was not found"}. Check the name.`);
  }
}
