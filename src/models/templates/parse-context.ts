import { type Callable, fromJs, toText, type Value } from "../../jinja/index.js";
import type { Node, Reference, Settings } from "../node.js";
import { NodeContext } from "./context.js";
import type { Environment } from "./environment.js";
import { BUILTIN_PACKAGE, type PackageMacro } from "./macros.js";
import { now } from "./settings.js";

/** The first pass over a node, with `execute` false: it records the calls to `ref`, `source` and `config`. */
export class ParseContext extends NodeContext {
  private readonly inline: Settings[] = [];

  constructor(environment: Environment, node: Node) {
    super(environment, node, false);
    node.database ??= environment.adapter.database;
    node.schema ||= environment.adapter.schema;
  }

  inspect(text: string): void {
    now(this.render(text));
  }

  /** Returns what the code passed to `config`. */
  inspectCode(): Settings[] {
    const { test_metadata: test, language, raw_code } = this.node;
    if (language === "python") {
      const calls = raw_code.match(/(?<=\bdbt\.)(ref|source)\((\s*("[^"]*"|'[^']*')\s*,?\s*)+\)/g) ?? [];
      this.inspect(calls.map((call) => `{{ ${call} }}`).join(""));
    } else if (test && (this.testMacro()?.packageName ?? BUILTIN_PACKAGE) === BUILTIN_PACKAGE) {
      // A built-in test calls nothing of interest, and an unknown one fails alone when it runs.
      now(this.testArguments(test.kwargs));
    } else now(this.renderCode());
    return this.inline;
  }

  inspectHooks(): void {
    const { config } = this.node;
    for (const hook of [...(config["pre-hook"] ?? []), ...(config["post-hook"] ?? [])])
      this.inspect(hook.sql);
  }

  /** Sets the node's database, schema and alias by the `generate_*_name` macros. */
  nameRelation(): void {
    const { node } = this;
    const generate = (part: "database" | "schema" | "alias"): string => {
      const macro = this.findMacro(`generate_${part}_name`) as PackageMacro;
      return toText(
        now(this.call(macro, [fromJs(node.config[part]), this.globals("model") as Value])),
      ).trim();
    };
    this.forget("model");
    this.forget("this");
    node.database = String(node.config.target_database ?? generate("database"));
    node.schema = String(node.config.target_schema ?? generate("schema"));
    node.alias = generate("alias");
  }

  protected ref(reference: Reference): Value {
    this.node.refs.push(reference);
    return this.environment.relationOf(this.node);
  }

  protected source(source: string, table: string): Value {
    this.node.sources.push([source, table]);
    return this.environment.relationOf(this.node);
  }

  protected configure(settings: Settings): void {
    this.inline.push(settings);
  }

  protected databaseMethod(name: string): Value {
    return () => (/^(get_columns|get_missing|list_)/.test(name) ? [] : null);
  }

  protected ownName(name: string): Value | undefined {
    if (name === "graph") return fromJs({});
    if (name === "selected_resources") return [];
    return name === "log" || name === "print" ? () => "" : undefined;
  }

  protected override bind(macro: PackageMacro): Callable {
    const { macros } = this.node.depends_on;
    if (macro.packageName !== BUILTIN_PACKAGE && !macros.includes(macro.id)) macros.push(macro.id);
    return super.bind(macro);
  }
}
