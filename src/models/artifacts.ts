import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { VERSION } from "../package.js";
import { DBT_VERSION } from "./builtins/index.js";
import {
  DECLARED_TYPES,
  type Node,
  pluralOf,
  RESOURCE_TYPES,
  type ResourceType,
  type Settings,
} from "./node.js";
import type { Project } from "./project/project.js";
import { namedEntries, readYaml } from "./project/yaml.js";
import type { BuildCommand, NodeResult } from "./result.js";

export function manifestKeyOf(type: ResourceType): string {
  return type === "source" || DECLARED_TYPES.includes(type) ? pluralOf(type) : "nodes";
}

/** Nodes by id, under the keys that the manifest and `graph` give their kinds. */
export function nodesByKind(
  nodes: readonly Node[],
  entryOf = (node: Node): unknown => node,
): Record<string, Settings> {
  const kinds: Record<string, Settings> = { groups: {} };
  for (const key of new Set(RESOURCE_TYPES.map(manifestKeyOf))) {
    const own = nodes.filter((node) => manifestKeyOf(node.resource_type) === key);
    kinds[key] = Object.fromEntries(own.map((node) => [node.unique_id, entryOf(node)]));
  }
  return kinds;
}

export function checksumOf(node: Node, { dir, environment }: Project): string {
  const text =
    node.resource_type === "seed"
      ? readFileSync(resolve(dir, environment.fileOf(node)), "utf8").trim()
      : node.raw_code;
  return createHash("sha256").update(text).digest("hex");
}

/** The files that a run leaves in the project's target folder. */
export class Artifacts {
  private readonly folders = new Set<string>();

  constructor(private readonly project: Project) {}

  saveCompiled(node: Node, text: string): void {
    const { package_name, original_file_path: file, path } = node;
    const ofFile = join(this.project.targetPath, "compiled", package_name, file);
    // A YAML file holds many nodes, so it becomes a folder. A test's name may contain slashes.
    const ownName = node.test_metadata ? path.replace(/[/\\]/g, "_") : path;
    const saved = /\.sql$/i.test(file) ? ofFile : join(ofFile, ownName);
    this.write(saved, text);
    Object.assign(node, {
      compiled: true,
      compiled_code: text,
      compiled_path: relative(this.project.dir, saved),
    });
  }

  saveManifest(): void {
    const { project } = this;
    const { graph, environment, root } = project;
    const edges = (of: (node: Node) => string[]): Settings =>
      Object.fromEntries(graph.nodes.map((node) => [node.unique_id, of(node)]));
    const macros = environment.macros.all.map(({ id, packageName, macro: { block } }) => [
      id,
      {
        unique_id: id,
        resource_type: "macro",
        name: id.split(".").at(-1),
        package_name: packageName,
        original_file_path: block.file,
        macro_sql: block.source,
      },
    ]);
    const { selectors } = readYaml(join(project.dir, "selectors.yml"), "selectors.yml") ?? {};
    const checksum = (node: Node): Settings =>
      node.test_metadata
        ? { name: "none", checksum: "" }
        : { name: "sha256", checksum: checksumOf(node, project) };
    this.saveJson("manifest.json", {
      metadata: {
        ...this.metadata("manifest/v12"),
        project_name: root.name,
        adapter_type: environment.adapter.type,
      },
      ...nodesByKind(graph.nodes, (node) => ({ ...node, checksum: checksum(node) })),
      macros: Object.fromEntries(macros),
      docs: {},
      disabled: {},
      selectors: Object.fromEntries(
        namedEntries(selectors, "selectors", "selectors.yml").map((each) => [each.name, each]),
      ),
      parent_map: edges((node) => node.depends_on.nodes),
      child_map: edges((node) => graph.childrenOf(node).map(({ unique_id }) => unique_id)),
    });
  }

  saveResults(command: BuildCommand, results: ReadonlyMap<Node, NodeResult>, seconds: number): void {
    const { environment, profile, dir } = this.project;
    const { select = [], exclude = [], selector, fullRefresh = false } = environment.options;
    this.saveJson("run_results.json", {
      metadata: this.metadata("run-results/v6"),
      results: [...results].map(([node, result]) => this.resultEntry(node, result)),
      elapsed_time: seconds,
      args: {
        which: command,
        select,
        exclude,
        selector,
        full_refresh: fullRefresh,
        target: profile.target,
        project_dir: dir,
        vars: environment.setup.vars,
      },
    });
  }

  resultEntry(node: Node, result: NodeResult): Settings {
    const { status, failures, message, startedAt, seconds } = result;
    const completed_at = new Date(Date.parse(startedAt) + seconds * 1000).toISOString();
    return {
      unique_id: node.unique_id,
      status,
      failures,
      message,
      execution_time: seconds,
      timing: status === "skipped" ? [] : [{ name: "execute", started_at: startedAt, completed_at }],
      thread_id: "MainThread",
      adapter_response: adapterResponse(result),
      compiled: node.compiled ?? null,
      compiled_code: node.compiled_code ?? null,
      relation_name: node.relation_name,
      batch_results: null,
    };
  }

  private metadata(schema: string): Settings {
    const { invocationId, startedAt } = this.project.environment;
    return {
      dbt_schema_version: `https://schemas.getdbt.com/dbt/${schema}.json`,
      dbt_version: DBT_VERSION,
      crivo_version: VERSION,
      generated_at: new Date().toISOString(),
      invocation_id: invocationId,
      invocation_started_at: startedAt.toISOString(),
      env: {},
    };
  }

  /** Renamed into place, since an orchestrator may read it while another task writes. */
  private saveJson(name: string, content: Settings): void {
    const path = join(this.project.targetPath, name);
    const aside = `${path}.${this.project.environment.invocationId}`;
    this.write(aside, JSON.stringify(content));
    renameSync(aside, path);
  }

  private write(path: string, text: string): void {
    const folder = dirname(path);
    if (!this.folders.has(folder)) mkdirSync(folder, { recursive: true });
    this.folders.add(folder);
    writeFileSync(path, text);
  }
}

function adapterResponse({ status, message, rowsAffected = -1, load }: NodeResult): Settings {
  const response = status === "success" && message ? { _message: message, rows_affected: rowsAffected } : {};
  if (!load) return response;
  const { read = 0, published = 0, quarantined = 0 } = Object.values(load.tables)[0] ?? {};
  return { ...response, code: load.status, read, published, quarantined };
}
