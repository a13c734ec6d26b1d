import { posix } from "node:path";
import { readText } from "../../authored-file.js";
import { findBlocks } from "../../jinja/index.js";
import { checkpoint } from "../../options.js";
import {
  DECLARED_TYPES,
  isEphemeral,
  listOf,
  type Node,
  newNode,
  pluralOf,
  type Reference,
  type ResourceType,
  type Settings,
  settingsOf,
  textsOf,
} from "../node.js";
import type { Environment } from "../templates/environment.js";
import { ParseContext } from "../templates/parse-context.js";
import { RelationNames } from "../templates/relation-names.js";
import { asHook, resolveConfig } from "./config.js";
import { declaredFields } from "./declared.js";
import { declaredTests, type TestSite } from "./generic-tests.js";
import { type Package, type PackageFile, PROJECT_FILE } from "./packages.js";
import { columnsOf, configOf, constraintsOf, type Entry, Properties } from "./properties.js";
import { createdMetrics } from "./semantic-layer.js";
import { freshnessSettings } from "./sources.js";
import { namedEntries } from "./yaml.js";

/** Turns one package's files into nodes, disabled ones included. `link` resolves their parents later. */
export class PackageReader {
  readonly nodes: Node[] = [];
  /** Entries that describe no enabled node of this package. */
  private readonly unmatched: { type: ResourceType; entry: Entry; hasFile: boolean }[] = [];
  readonly properties: Properties;
  private readonly names: RelationNames;

  constructor(
    readonly home: Package,
    private readonly environment: Environment,
  ) {
    this.names = new RelationNames(environment, home.name);
    this.properties = new Properties(home, (settings, file) =>
      environment.renderProperties(settings, file, home),
    );
  }

  async read(): Promise<void> {
    const { home, properties } = this;
    const singular = home.files("test", ".sql").filter(({ path }) => !/^(generic|fixtures)\//.test(path));
    await this.readFiles("model", "models", home.files("model", ".sql", ".py"));
    await this.readFiles("seed", "seeds", home.files("seed", ".csv"));
    await this.readFiles("analysis", "analyses", home.files("analysis", ".sql"));
    await this.readFiles("test", "data_tests", singular);
    this.readSnapshots();
    for (const entry of properties.entries("sources")) this.readSource(entry);
    for (const type of DECLARED_TYPES)
      for (const entry of properties.entries(pluralOf(type)))
        for (const version of this.testedVersions(type, entry.body)) this.readDeclared(type, entry, version);
    const defined = new Set(properties.entries("metrics").map(({ body }) => body.name));
    for (const { file, body: model } of properties.entries("semantic_models"))
      for (const body of createdMetrics(model))
        if (!defined.has(body.name)) this.readDeclared("metric", { file, body }, null);
    for (const phase of ["on-run-start", "on-run-end"]) this.readHooks(phase);
  }

  /** An entry may describe another package's node, as when a project adds tests to a model that it installed. */
  describeNodesOf(readers: readonly PackageReader[]): void {
    for (const { type, entry, hasFile } of this.unmatched) {
      const { file, body } = entry;
      const isDescribed = ({ resource_type, name, config }: Node): boolean =>
        resource_type === type && name === body.name && config.enabled;
      const owner = readers.find((each) => each !== this && each.nodes.some(isDescribed));
      const node = owner?.nodes.find(isDescribed);
      if (owner && node && !node.patch_path && body.v === undefined) {
        describe(node, entry, this.home);
        Object.assign(node, { refs: [], sources: [], depends_on: { macros: [], nodes: [] } });
        owner.inspect(node, configOf(body));
        if (type !== "test") this.addTests(node, body, file);
      } else if (!hasFile) {
        const fault = node?.patch_path ? `is also described in ${node.patch_path}` : "has no file";
        this.environment.warn(
          `${file.shown} describes "${body.defined_in ?? body.name}", which ${fault}. Its tests do not run.`,
          "NoNodeForYamlKey",
        );
      }
    }
  }

  private async readFiles(type: ResourceType, key: string, files: PackageFile[]): Promise<void> {
    const entries = this.properties.byFileName(key);
    // The latest version of a model may be in a file without the version in its name.
    const latest = [...entries.values()].filter(
      ({ body }) => body.v !== undefined && body.v === body.latest_version,
    );
    for (const file of files) {
      await checkpoint(this.environment.options);
      // macOS may store an accent as a separate character, so the name is normalized.
      const { name, ext } = posix.parse(file.path.normalize());
      const entry = entries.get(name) ?? latest.find(({ body }) => body.name === name);
      entries.delete(String(entry?.body.defined_in ?? name));
      const text = type === "seed" ? "" : readText(file.absolute, file.shown);
      const node = this.nodeIn(file, type, entry?.body.name ?? name, {
        raw_code: text.trim(),
        language: ext.toLowerCase() === ".py" ? "python" : "sql",
      });
      if (type === "analysis") node.fqn.splice(1, 0, "analysis");
      const blankStart = text.slice(0, text.search(/\S|$/));
      this.add(node, entry, blankStart.split("\n").length);
      if (entry && !node.config.enabled) this.unmatched.push({ type, entry, hasFile: true });
    }
    for (const entry of entries.values()) this.unmatched.push({ type, entry, hasFile: false });
  }

  private readSnapshots(): void {
    const entries = this.properties.byFileName("snapshots");
    for (const file of this.home.files("snapshot", ".sql")) {
      const text = readText(file.absolute, file.shown);
      for (const { name, body, bodyLine } of findBlocks(text, file.shown, ["snapshot"])) {
        const node = this.nodeIn(file, "snapshot", name, { raw_code: body });
        node.fqn.splice(-1, 0, posix.parse(file.path).name);
        this.add(node, entries.get(name), bodyLine);
      }
    }
    for (const entry of entries.values()) {
      const { name, relation } = entry.body;
      if (relation)
        this.add(
          this.nodeIn(entry.file, "snapshot", name, { raw_code: `select * from {{ ${relation} }}` }),
          entry,
        );
    }
  }

  private add(node: Node, entry?: Entry, firstLine = 1, own = entry ? configOf(entry.body) : []): void {
    const { environment, home } = this;
    if (entry) describe(node, entry, home);
    environment.locate(node, home.prefix + node.original_file_path, firstLine);
    this.inspect(node, own);
    this.nodes.push(node);
    if (entry && node.resource_type !== "test") this.addTests(node, entry.body, entry.file);
  }

  /** Renders a node to learn its parents and configuration, then names its relation. */
  private inspect(node: Node, own: readonly Settings[]): void {
    const { environment } = this;
    this.configure(node, own);
    const context = new ParseContext(environment, node);
    const inline = context.inspectCode();
    // A test's YAML outranks the defaults that its macro sets.
    if (inline.length > 0)
      this.configure(node, node.test_metadata ? [...inline, ...own] : [...own, ...inline]);
    node.tags = [...new Set([...node.tags, ...node.config.tags])];
    this.names.assign(node);
    context.inspectHooks();
    const hasRelation = node.resource_type === "test" ? node.config.store_failures : !isEphemeral(node);
    if (hasRelation && node.resource_type !== "analysis")
      node.relation_name = String(environment.relationOf(node));
  }

  private configure(node: Node, own: readonly Settings[]): void {
    node.config = resolveConfig(node, this.home, this.environment.root, own);
    node.meta = node.config.meta;
  }

  private addTests(target: Node, body: Settings, file: PackageFile): void {
    const nestsArguments = this.environment.setup.flags.require_generic_test_arguments_property !== false;
    const site: TestSite = { packageName: this.home.name, file, target, nestsArguments };
    const tests = declaredTests(body, site);
    for (const [column, entry] of columnsOf(body, file)) {
      target.columns[column.name] = column;
      tests.push(...declaredTests(entry, { ...site, column }));
    }
    if (!target.config.enabled) return;
    for (const { node, config } of tests) {
      this.add(node, undefined, 1, [this.environment.renderProperties(config, file.shown, this.home)]);
      node.config.group ??= target.config.group ?? null;
    }
  }

  private readSource({ file, body: source }: Entry): void {
    for (const table of namedEntries(source.tables, "tables", file.shown)) {
      const node = this.nodeIn(file, "source", table.name, {
        unique_id: `source.${this.home.name}.${source.name}.${table.name}`,
        source_name: source.name,
        database: String(source.database ?? this.environment.adapter.database),
        schema: String(source.schema ?? source.name),
        identifier: String(table.identifier ?? table.name),
        description: String(table.description ?? ""),
        quoting: { ...settingsOf(source.quoting), ...settingsOf(table.quoting) },
      });
      node.fqn.splice(-1, 0, source.name);
      this.configure(node, []);
      const layers = [node.config, source, settingsOf(source.config), table, settingsOf(table.config)];
      const { freshness, ...loadedAt } = freshnessSettings(layers);
      this.configure(node, [...configOf(source), ...configOf(table), { freshness, ...loadedAt }]);
      node.freshness = node.config.freshness;
      node.fields = {
        loaded_at_field: node.config.loaded_at_field,
        loaded_at_query: node.config.loaded_at_query,
        source_description: String(source.description ?? ""),
        source_meta: { ...settingsOf(source.meta), ...settingsOf(settingsOf(source.config).meta) },
        loader: String(source.loader ?? ""),
        external: table.external ?? null,
        unrendered_database: source.database ?? null,
        unrendered_schema: source.schema ?? null,
      };
      this.environment.locate(node, file.shown, 1);
      node.tags = node.config.tags;
      node.relation_name = String(this.environment.relationOf(node));
      this.nodes.push(node);
      this.addTests(node, table, file);
    }
  }

  /** A unit test becomes one node for each version of its model that it includes. */
  private testedVersions(type: ResourceType, { model, versions }: Settings): Reference["version"][] {
    if (type !== "unit_test") return [null];
    const { include, exclude } = settingsOf(versions);
    const found = this.nodes.flatMap((node) => (node.name === model ? (node.version ?? []) : []));
    if (found.length === 0) return [null];
    return found.filter(
      (each) => (!include || textsOf(include).includes(`${each}`)) && !textsOf(exclude).includes(`${each}`),
    );
  }

  private readDeclared(type: ResourceType, { file, body }: Entry, version: Reference["version"]): void {
    const node = this.nodeIn(file, type, body.name, {
      description: String(body.description ?? ""),
      fields: declaredFields(type, body),
    });
    if (type === "unit_test") {
      node.unique_id = `unit_test.${this.home.name}.${body.model}.${body.name}${version === null ? "" : `_v${version}`}`;
      node.version = version;
      node.fqn.splice(-1, 0, String(body.model));
      node.refs.push({ name: String(body.model), package: null, version });
    }
    this.environment.locate(node, file.shown, 1);
    this.configure(node, configOf(body));
    node.tags = node.config.tags;
    const calls = textsOf(body.depends_on ?? body.model).filter((text) => /^\s*(ref|source)\(/.test(text));
    new ParseContext(this.environment, node).inspect(calls.map((call) => `{{ ${call} }}`).join(""));
    this.nodes.push(node);
  }

  private readHooks(phase: string): void {
    for (const [index, hook] of listOf(this.home.settings[phase]).entries()) {
      const name = `${this.home.name}-${phase}-${index}`;
      const node = newNode({
        resource_type: "operation",
        package_name: this.home.name,
        name,
        path: `hooks/${name}.sql`,
        original_file_path: PROJECT_FILE,
        raw_code: asHook(hook).sql,
        tags: [phase],
        fields: { index },
        database: this.environment.adapter.database,
        schema: this.environment.adapter.schema,
      });
      const file = this.home.prefix + PROJECT_FILE;
      this.environment.locate(node, file, this.environment.setup.lineOf(file, node.raw_code));
      this.nodes.push(node);
    }
  }

  private nodeIn(file: PackageFile, type: ResourceType, name: string, rest: Partial<Node>): Node {
    const { path, original } = file;
    return newNode({
      resource_type: type,
      package_name: this.home.name,
      name,
      path,
      original_file_path: original,
      ...rest,
    });
  }
}

function describe(node: Node, { file, body }: Entry, home: Package): void {
  node.patch_path = `${home.name}://${file.original}`;
  node.description = String(body.description ?? "");
  node.constraints = constraintsOf(body);
  const { deprecation_date: ends, time_spine = null } = body;
  const deprecation_date = ends ? String(ends).replace(/^[\d-]+$/, "$&T00:00:00+00:00") : null;
  if (node.resource_type === "model") node.fields = { deprecation_date, time_spine };
  if (body.v === undefined) return;
  node.version = body.v as Node["version"];
  node.latest_version = body.latest_version as Node["version"];
  node.unique_id += `.v${body.v}`;
  node.fqn.push(`v${body.v}`);
}
