import {
  type Awaitable,
  after,
  type Callable,
  callValue,
  Dict,
  define,
  fromJs,
  type Globals,
  hasTemplateSyntax,
  iterate,
  type Kwargs,
  Module,
  mapInOrder,
  NO_KWARGS,
  type Run,
  TemplateError,
  toText,
  type Value,
} from "../../jinja/index.js";
import { id } from "../../sql/sql.js";
import { entryOf } from "../artifacts/entries.js";
import { newRun, resultStore } from "../builtins/index.js";
import { isSettings, type Node, type Reference, type Settings } from "../node.js";
import { configModule, getter } from "./config-module.js";
import type { Environment } from "./environment.js";
import { BUILTIN_PACKAGE, type PackageMacro } from "./macros.js";
import { varFunction } from "./settings.js";

/** A test's argument that is just one of these calls, such as `ref('x')`, needs no braces. */
const BARE_CALL = /^\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*$/;

/**
 * What a node's templates can name. Each node is rendered twice: to learn its parents and configuration,
 * then for real. The two subclasses hold what differs. A name is built when it is first used.
 */
export abstract class NodeContext {
  private readonly known = new Map<string, Value | undefined>();
  private results: Record<string, Value> | undefined;

  constructor(
    protected readonly environment: Environment,
    protected readonly node: Node,
    private readonly execute: boolean,
  ) {}

  protected abstract ref(reference: Reference): Awaitable<Value>;
  protected abstract source(source: string, table: string): Awaitable<Value>;
  protected abstract configure(settings: Settings): void;
  /** A method of `adapter` that needs the database. */
  protected abstract databaseMethod(name: string): Value | undefined;
  /** A template variable that exists only in this pass. */
  protected abstract ownName(name: string): Value | undefined;

  readonly globals: Globals = (name) => {
    if (!this.known.has(name)) this.known.set(name, this.lookUp(name));
    return this.known.get(name);
  };

  /** When a template calls `render`, it passes its own `run`, so that both count towards one limit. */
  render(text: string, run = this.newRun()): Awaitable<string> {
    if (!hasTemplateSyntax(text)) return text;
    return this.environment.template(this.node, text).render(this.globals, run);
  }

  /** The node's own SQL: for a generic test, what its macro gives. */
  renderCode(): Awaitable<string> {
    const test = this.node.test_metadata;
    if (!test) return this.render(this.node.raw_code);
    return after(this.testArguments(test.kwargs), (kwargs) => {
      const macro = this.testMacro();
      if (!macro) {
        throw new TemplateError(
          `${this.environment.fileOf(this.node)}: there is no test named "${test.namespace ? `${test.namespace}.` : ""}${test.name}". ` +
            "Check the name, and that its package is installed.",
        );
      }
      return after(callValue(this.bind(macro), [], kwargs, this.newRun()), toText);
    });
  }

  protected testMacro(): PackageMacro | undefined {
    const { name, namespace } = this.node.test_metadata ?? {};
    return namespace
      ? this.environment.macros.inPackage(namespace, `test_${name}`)
      : this.findMacro(`test_${name}`);
  }

  protected testArguments(kwargs: Settings): Awaitable<Kwargs> {
    const entries = mapInOrder(Object.entries(kwargs), ([key, value]) =>
      after(
        key === "column_name" ? fromJs(value) : this.renderArgument(value),
        (each) => [key, each] as const,
      ),
    );
    return after(entries, (all) => new Map(all));
  }

  protected findMacro(name: string): PackageMacro | undefined {
    const { macros } = this.environment;
    return macros.visibleFrom(this.node.package_name, name) ?? macros.inPackage(BUILTIN_PACKAGE, name);
  }

  protected call(macro: PackageMacro, args: Value[], kwargs: Kwargs = NO_KWARGS): Awaitable<Value> {
    return callValue(this.bind(macro), args, kwargs, this.newRun());
  }

  protected bind({ macro }: PackageMacro): Callable {
    return macro.bind(this.globals);
  }

  protected vars(): Settings {
    return this.environment.varsOf(this.node.package_name);
  }

  /** What stands in for a name, or for a macro named as `package.macro`. */
  protected replacement(_name: string): Value | undefined {
    return undefined;
  }

  /** Drops a name's cached value, so that it is built again. */
  protected forget(name: string): void {
    this.known.delete(name);
  }

  private newRun(native = false): Run {
    return newRun({ parsing: !this.execute, native });
  }

  private renderArgument(value: unknown): Awaitable<Value> {
    if (Array.isArray(value)) return mapInOrder(value, (item) => this.renderArgument(item));
    if (isSettings(value)) return after(this.testArguments(value), (entries) => new Dict([...entries]));
    if (typeof value !== "string") return fromJs(value);
    const text = BARE_CALL.test(value) ? `{{ ${value} }}` : value;
    if (!hasTemplateSyntax(text)) return text;
    return this.environment.template(this.node, text).renderNative(this.globals, this.newRun(true));
  }

  /** A project's macro shadows a context name. `builtins` still gives the original. */
  private lookUp(name: string): Value | undefined {
    const { macros } = this.environment;
    const replaced = this.replacement(name);
    if (replaced !== undefined) return replaced;
    const own = macros.visibleFrom(this.node.package_name, name);
    if (own) return this.bind(own);
    const given = this.contextName(name);
    if (given !== undefined) return given;
    if (macros.hasPackage(name)) return new Module(name, (member) => this.packageMember(name, member));
    return this.packageMember(BUILTIN_PACKAGE, name);
  }

  private packageMember(packageName: string, name: string): Value | undefined {
    const macro = this.environment.macros.inPackage(packageName, name);
    return macro && (this.replacement(`${packageName}.${name}`) ?? this.bind(macro));
  }

  private contextName(name: string): Value | undefined {
    const { environment, node } = this;
    switch (name) {
      case "execute":
        return this.execute;
      case "ref":
        return new Module(
          name,
          (member) => (member === "config" ? this.runtimeConfig() : undefined),
          (args, kwargs) => this.ref(referenceOf(args, kwargs)),
        );
      case "source":
        return define(name, ["source_name", "table_name"], (source, table) =>
          this.source(toText(source), toText(table)),
        );
      case "config":
        return configModule(node, this.execute, (settings) => this.configure(settings));
      case "var":
        return varFunction(
          this.vars(),
          (value, run) => (typeof value === "string" ? this.render(value, run) : fromJs(value)),
          this.execute ? undefined : null,
        );
      case "this":
        return environment.relationOf(node);
      case "model":
        return fromJs(entryOf(node, environment));
      case "database":
      case "schema":
        return node[name];
      case "adapter":
        return new Module(name, (method) => this.adapterMethod(method) ?? this.databaseMethod(method));
      case "render":
        return define(name, ["string"], (text, run) => this.render(toText(text), run));
      case "builtins":
        return new Module(name, (member) => this.contextName(member));
      case "context":
        return new Module(name, (member) => this.contextMember(member));
      case "store_result":
      case "store_raw_result":
      case "load_result":
        this.results ??= resultStore();
        return this.results[name];
      default:
        return environment.globals.has(name) ? environment.globals.get(name) : this.ownName(name);
    }
  }

  /** `context` is a dict in dbt, and packages keep their own values in it. */
  private contextMember(name: string): Value | undefined {
    if (name === "get") return getter(this.globals);
    if (name !== "update") return this.globals(name);
    return (args, kwargs) => {
      const [values = new Dict(kwargs)] = args;
      if (!(values instanceof Dict)) throw new TemplateError("context.update takes a dict.");
      for (const key of iterate(values)) this.known.set(toText(key), values.get(key));
      return null;
    };
  }

  /** The parts of dbt's Python-side configuration that packages reach through `ref.config` or `adapter.config`. */
  private runtimeConfig(): Value {
    const { root, setup, args } = this.environment;
    const { target_name, profile_name, threads } = setup.target;
    const projects = setup.packages.map(({ name, dir, settings }) => [
      name,
      { project_name: name, project_root: dir, version: settings.version ?? null },
    ]);
    const dependencies = Object.fromEntries(projects);
    return fromJs({
      ...dependencies[root.name],
      dependencies,
      target_name,
      profile_name,
      threads,
      cli_vars: setup.vars,
      args,
    });
  }

  private adapterMethod(name: string): Value | undefined {
    const { adapter, macros } = this.environment;
    if (name === "config") return this.runtimeConfig();
    if (name === "type") return () => adapter.type;
    if (name === "quote") return define(name, ["identifier"], (text) => id(toText(text)).text);
    if (name !== "dispatch") return undefined;
    return define(name, ["macro_name", "macro_namespace?"], (given, namespace) => {
      const wanted = toText(given);
      const macro = macros.dispatch(
        wanted,
        typeof namespace === "string" ? namespace : undefined,
        this.node.package_name,
      );
      if (macro) return this.bind(macro);
      throw new TemplateError(
        `There is no macro ${adapter.type}__${wanted} or default__${wanted} to dispatch to.`,
      );
    });
  }
}

function referenceOf(args: Value[], kwargs: Kwargs): Reference {
  const [name, home = null, ...surplus] = args.toReversed();
  if (typeof name !== "string" || (home !== null && typeof home !== "string") || surplus.length > 0) {
    throw new TemplateError("ref takes a name as text, or a package and a name.");
  }
  const version = kwargs.get("version") ?? kwargs.get("v") ?? null;
  return { name, package: home, version: version === null ? null : toText(version) };
}
