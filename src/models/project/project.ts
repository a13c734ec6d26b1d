import { join, resolve } from "node:path";
import { UsageError } from "../../errors.js";
import { adapterFor } from "../adapters/index.js";
import type { Gate } from "../gates/gate-sources.js";
import { Graph } from "../graph.js";
import type { Node, Settings } from "../node.js";
import type { BuildOptions } from "../options.js";
import { Environment } from "../templates/environment.js";
import { renderSettings, settingsGlobals } from "../templates/settings.js";
import { lineFinder } from "./lines.js";
import { link, NodeIndex } from "./link.js";
import { findPackages, findProjectDir, type Package, PROJECT_FILE } from "./packages.js";
import { type Profile, readProfile } from "./profile.js";
import { PackageReader } from "./reader.js";
import { parseYaml, readYaml } from "./yaml.js";

/** A dbt project, parsed and linked. Reading one opens no connection. */
export interface Project {
  dir: string;
  root: Package;
  targetPath: string;
  profile: Profile;
  environment: Environment;
  graph: Graph;
  index: NodeIndex;
  /** The sources that `build` loads. */
  gates: ReadonlyMap<Node, Gate>;
}

export async function readProject(command: string, options: BuildOptions): Promise<Project> {
  options.signal?.throwIfAborted();
  const dir = findProjectDir(options.projectDir);
  const vars = typeof options.vars === "string" ? parseYaml(options.vars, "--vars") : (options.vars ?? {});
  const warn = (message: string): void => {
    if (options.warnError) throw new UsageError(`${message}\n--warn-error makes this warning an error.`);
    options.onEvent?.({ kind: "warning", message });
  };

  const lineOf = lineFinder(dir);
  const renderProfile = (settings: Settings, file: string): Settings =>
    renderSettings(settings, file, settingsGlobals({ vars, warn, allowSecrets: true }), lineOf);
  const named = { profile: readYaml(join(dir, PROJECT_FILE), PROJECT_FILE)?.profile };
  const profileName = options.profile ?? renderProfile(named, PROJECT_FILE).profile;
  const profile = readProfile(dir, profileName, options, renderProfile);
  const adapter = await adapterFor(profile, options);
  const target = {
    ...adapter.target,
    type: adapter.type,
    database: adapter.database,
    schema: adapter.schema,
    name: profile.target,
    target_name: profile.target,
    profile_name: profile.name,
    threads: options.threads ?? Number(profile.output.threads ?? 1),
  };

  const globals = settingsGlobals({ vars, warn, target });
  const packages = findPackages(dir, (settings, file) => renderSettings(settings, file, globals, lineOf));
  const environment = new Environment({ command, options, packages, adapter, target, vars, warn, lineOf });
  const { root } = environment;
  const nodes: Node[] = [];
  for (const home of packages) nodes.push(...(await new PackageReader(home, environment).read()));
  const index = new NodeIndex(nodes, root.name);
  const linked = link(nodes, index, (node) => environment.fileOf(node), warn);
  const gated = linked.filter((node) => node.resource_type === "source" && "crivo" in node.meta);
  const gates =
    command === "build" && gated.length > 0
      ? await (await import("../gates/gate-sources.js")).findGates(gated, environment)
      : new Map();
  const graph = new Graph(linked);
  const targetPath = resolve(dir, options.targetPath ?? String(root.settings["target-path"] ?? "target"));
  return { dir, root, targetPath, profile, environment, graph, index, gates };
}
