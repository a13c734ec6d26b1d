import { createHash } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { VERSION } from "../../package.js";
import { DBT_VERSION } from "../builtins/index.js";
import type { Node, Settings } from "../node.js";
import type { Project } from "../project/project.js";
import type { NodeResult } from "../result.js";
import { customEnvironment } from "../templates/settings.js";
import { BUILDING_COMMANDS, earlierResults, failingRows, LAST_BUILD } from "./last-build.js";
import { manifestOf } from "./manifest.js";

/** The files that a run leaves in the project's target folder. */
export class Artifacts {
  private readonly folders = new Set<string>();

  constructor(private readonly project: Project) {}

  saveCompiled(node: Node, text: string): void {
    const { package_name, original_file_path: file, path } = node;
    const ofFile = join(this.project.targetPath, "compiled", package_name, file);
    // A YAML file holds many nodes, so it becomes a folder. A test's name may contain slashes.
    const ownName = (node.resource_type === "unit_test" ? `${node.unique_id}.sql` : path).replace(
      /[/\\]/g,
      node.resource_type === "operation" ? "/" : "_",
    );
    const saved = /\.sql$/i.test(file) ? ofFile : join(ofFile, ownName);
    this.write(saved, text);
    Object.assign(node, {
      compiled: true,
      compiled_code: text,
      compiled_path: relative(this.project.dir, saved),
    });
  }

  saveManifest(): void {
    const { environment, root } = this.project;
    this.save("manifest.json", "manifest/v12", manifestOf(this.project), {
      project_name: root.name,
      project_id: createHash("md5").update(root.name).digest("hex"),
      user_id: null,
      send_anonymous_usage_stats: false,
      adapter_type: environment.adapter.type,
      run_started_at: environment.startedAt.toISOString(),
    });
  }

  saveResults(results: ReadonlyMap<Node, NodeResult>, seconds: number): void {
    this.save("run_results.json", "run-results/v6", {
      results: [...results].map(([node, result]) => this.resultEntry(node, result)),
      elapsed_time: seconds,
      args: this.project.environment.args,
    });
    if (BUILDING_COMMANDS.includes(String(this.project.environment.args.which)))
      this.saveLastBuild(results, seconds);
  }

  private saveLastBuild(results: ReadonlyMap<Node, NodeResult>, seconds: number): void {
    const { environment, graph, profile, targetPath } = this.project;
    const newest = new Map(
      earlierResults(targetPath, profile.target).map((entry) => [entry.unique_id, entry]),
    );
    for (const [node, result] of results) {
      const entry = { ...this.resultEntry(node, result), compiled_code: null, sample: failingRows(result) };
      newest.set(node.unique_id, entry);
    }
    const { which, interrupted } = environment.args;
    this.save(LAST_BUILD, "run-results/v6", {
      results: graph.nodes.flatMap(({ unique_id }) => newest.get(unique_id) ?? []),
      elapsed_time: seconds,
      args: { which, interrupted, target: profile.target },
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

  /** Renamed into place, since an orchestrator may read it while another task writes. `schema` is dbt's name for it. */
  save(name: string, schema: string, content: Settings, ownMetadata: Settings = {}): void {
    const { invocationId, startedAt } = this.project.environment;
    const metadata = {
      dbt_schema_version: `https://schemas.getdbt.com/dbt/${schema}.json`,
      dbt_version: DBT_VERSION,
      generated_at: new Date().toISOString(),
      invocation_id: invocationId,
      invocation_started_at: startedAt.toISOString(),
      env: { ...customEnvironment(), crivo_version: VERSION },
      ...ownMetadata,
    };
    const path = resolve(this.project.targetPath, name);
    const aside = `${path}.${invocationId}`;
    this.write(aside, JSON.stringify({ metadata, ...content }));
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
