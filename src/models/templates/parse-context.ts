import { type Callable, fromJs, type Value } from "../../jinja/index.js";
import type { Node, Reference, Settings } from "../node.js";
import { NodeContext } from "./context.js";
import type { Environment } from "./environment.js";
import { BUILTIN_PACKAGE, type PackageMacro } from "./macros.js";
import { synchronous } from "./settings.js";

/** Matches a tag that may call something, which is any tag other than a plain `{{ name }}`. */
const MAY_CALL = /\{%|\{\{(?!\s*\w+\s*\}\})/;

const PYTHON_COMMENT = /("[^"\n]*"|'[^'\n]*')|#.*/g;
/** dbt allows only literals in these calls, and Jinja spells them as Python does. */
const PYTHON_CALL = /(?<=\bdbt\.)(ref|source|config)\(("[^"]*"|'[^']*'|[^()"'])+\)/g;

/** The first pass over a node, with `execute` false: it records the calls to `ref`, `source` and `config`. */
export class ParseContext extends NodeContext {
  private readonly inline: Settings[] = [];

  constructor(environment: Environment, node: Node) {
    super(environment, node, false);
    node.database ??= environment.adapter.database;
    node.schema ||= environment.adapter.schema;
  }

  inspect(text: string): void {
    synchronous(this.render(text));
  }

  /** Returns what the code passed to `config`. */
  inspectCode(): Settings[] {
    const { test_metadata: test, language, raw_code } = this.node;
    if (language === "python") {
      const calls = raw_code.replace(PYTHON_COMMENT, "$1").match(PYTHON_CALL) ?? [];
      this.inspect(calls.map((call) => `{{ ${call} }}`).join(""));
    } else if (test && !this.mayDeclare(this.testMacro())) synchronous(this.testArguments(test.kwargs));
    else synchronous(this.renderCode());
    return this.inline;
  }

  inspectHooks(): void {
    const { config } = this.node;
    // A hook sees the node under its final name.
    this.forget("model");
    this.forget("this");
    for (const hook of [...(config["pre-hook"] ?? []), ...(config["post-hook"] ?? [])])
      this.inspect(hook.sql);
  }

  callMacro(name: string, args: Value[]): Value {
    return synchronous(this.call(this.findMacro(name) as PackageMacro, args));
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
    this.noteUse(macro);
    return super.bind(macro);
  }

  /** Whether a test's macro could reach `ref`, `source` or `config`. An unknown test fails alone, when it runs. */
  private mayDeclare(macro: PackageMacro | undefined): boolean {
    if (!macro) return false;
    // Packages tell a test's kind by this entry, so a built-in macro is listed too.
    this.node.depends_on.macros.push(macro.id);
    return macro.packageName !== BUILTIN_PACKAGE && MAY_CALL.test(macro.macro.block.body);
  }

  private noteUse({ id, packageName }: PackageMacro): void {
    const { macros } = this.node.depends_on;
    if (packageName !== BUILTIN_PACKAGE && !macros.includes(id)) macros.push(id);
  }
}
