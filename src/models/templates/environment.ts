import { randomUUID } from "node:crypto";
import { fromJs, type Globals, parse, type Template, type Value } from "../../jinja/index.js";
import type { Adapter } from "../adapters/adapter.js";
import { builtinGlobals, CTE_PREFIX, DateTime, Relation } from "../builtins/index.js";
import { isEphemeral, type Node, type Settings, settingsOf } from "../node.js";
import type { BuildOptions } from "../options.js";
import type { Warn } from "../project/flags.js";
import type { LineFinder } from "../project/lines.js";
import type { Package } from "../project/packages.js";
import { Docs } from "./docs.js";
import { externalSource } from "./external-source.js";
import { Macros } from "./macros.js";
import { customEnvironment, envVar, renderSettings, settingsGlobals } from "./settings.js";

interface Setup {
  command: string;
  options: BuildOptions;
  /** `flags` in dbt_project.yml. */
  flags: Settings;
  /** The root project first. */
  packages: Package[];
  adapter: Adapter;
  target: Settings;
  /** The variables from `--vars`. */
  vars: Settings;
  warn: Warn;
  lineOf: LineFinder;
}

/** These are not data, or, like a webhook's address, are secret. */
const UNRECORDED = new Set(["signal", "onEvent", "onProgress", "alert"]);

/** What all templates of one invocation share. */
export class Environment {
  readonly invocationId: string = randomUUID();
  readonly startedAt: Date = new Date();
  readonly root: Package;
  readonly adapter: Adapter;
  readonly options: BuildOptions;
  readonly warn: Warn;
  /** The command and its options under dbt's names, as run_results.json records them for `retry`. */
  readonly args: Settings;
  readonly macros: Macros;
  readonly globals: ReadonlyMap<string, Value>;
  /** Where nodes are while an atomic build keeps them out of their own schemas. */
  readonly stagingSchemas: Map<Node, string> = new Map();
  private readonly origins = new Map<Node, { file: string; line: number }>();
  private readonly templates = new Map<string, Template>();
  private readonly vars = new Map<string, Settings>();
  private readonly propertyGlobals = new Map<Package, Globals>();
  readonly docs: Docs;

  constructor(readonly setup: Setup) {
    const { command, options, packages, adapter, target, warn } = setup;
    this.root = packages[0] as Package;
    this.adapter = adapter;
    this.options = options;
    this.warn = warn;
    this.macros = new Macros(
      packages,
      this.root,
      adapter.type,
      setup.flags.require_explicit_package_overrides_for_builtin_materializations === false,
    );
    this.docs = new Docs(packages, this.root);
    const flags = {
      WHICH: command,
      FULL_REFRESH: options.fullRefresh === true,
      STORE_FAILURES: options.storeFailures === true,
      WARN_ERROR: options.warnError === true,
      FAIL_FAST: options.failFast === true,
      EMPTY: options.empty === true,
    };
    const given = Object.entries(options).filter(
      ([key, value]) => !UNRECORDED.has(key) && value !== undefined,
    );
    this.args = {
      select: [],
      exclude: [],
      full_refresh: false,
      ...Object.fromEntries(given.map(([key, value]) => [key.replace(/[A-Z]/g, "_$&").toLowerCase(), value])),
      which: command,
      target: target.name,
      project_dir: this.root.dir,
      vars: setup.vars,
    };
    this.globals = new Map<string, Value>([
      ...builtinGlobals({ warn }),
      ["env_var", envVar(false)],
      ["target", fromJs(target)],
      ["flags", fromJs(flags)],
      ["invocation_id", this.invocationId],
      ["invocation_args_dict", fromJs(this.args)],
      ["dbt_metadata_envs", fromJs(customEnvironment())],
      ["run_started_at", DateTime.fromDate(this.startedAt)],
      ["project_name", this.root.name],
    ]);
  }

  packageOf({ package_name }: Node): Package {
    return this.setup.packages.find(({ name }) => name === package_name) ?? this.root;
  }

  /** Records where a node's code starts, for messages. */
  locate(node: Node, file: string, line: number): void {
    this.origins.set(node, { file, line });
  }

  fileOf(node: Node): string {
    return this.origins.get(node)?.file ?? node.original_file_path;
  }

  /** The node's code, or other text of its file, parsed once. */
  template(node: Node, text = node.raw_code): Template {
    const file = this.fileOf(node);
    const key = `${file}:${text}`;
    let template = this.templates.get(key);
    if (!template) {
      const line = text === node.raw_code ? this.origins.get(node)?.line : this.setup.lineOf(file, text);
      template = parse(text, file, line);
      this.templates.set(key, template);
    }
    return template;
  }

  /**
   * From lowest to highest priority: the package's variables, the root project's,
   * those that the root project sets for this package, and `--vars`.
   */
  varsOf(packageName: string): Settings {
    let vars = this.vars.get(packageName);
    if (!vars) {
      const home = this.setup.packages.find(({ name }) => name === packageName);
      const layers = [home, this.root].map((each) => settingsOf(each?.settings.vars));
      const scoped = layers.flatMap((layer) => [layer, settingsOf(layer[packageName])]);
      vars = Object.assign({}, ...scoped, this.setup.vars) as Settings;
      this.vars.set(packageName, vars);
    }
    return vars;
  }

  /** The relation that stands for a node in SQL. */
  relationOf(node: Node): Relation {
    if (isEphemeral(node)) {
      return new Relation({
        database: null,
        schema: null,
        identifier: CTE_PREFIX + node.alias,
        type: "cte",
        quote: { identifier: false },
      });
    }
    const quoting = node.quoting ?? settingsOf(this.root.settings.quoting);
    const quote = {
      database: quoting.database !== false,
      schema: quoting.schema !== false,
      identifier: quoting.identifier !== false,
    };
    return new Relation({
      database: node.database,
      schema: this.stagingSchemas.get(node) ?? node.schema,
      identifier: node.identifier ?? node.alias,
      quote,
      external:
        node.resource_type === "source" && this.adapter.type === "duckdb" ? externalSource(node) : undefined,
    });
  }

  renderProperties(settings: Settings, file: string, home: Package): Settings {
    let globals = this.propertyGlobals.get(home);
    if (!globals) {
      const common = settingsGlobals({
        vars: this.varsOf(home.name),
        warn: this.warn,
        target: this.setup.target,
      });
      const doc = this.docs.functionFor(home);
      globals = (name) => (name === "doc" ? doc : common(name));
      this.propertyGlobals.set(home, globals);
    }
    return renderSettings(settings, file, globals, this.setup.lineOf);
  }
}
