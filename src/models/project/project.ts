import { join, resolve } from "node:path";
import { adapterFor } from "../adapters/index.js";
import type { Gate } from "../gates/gate-sources.js";
import { Graph } from "../graph.js";
import { type Node, type Settings, settingsOf } from "../node.js";
import type { BuildOptions } from "../options.js";
import { Environment } from "../templates/environment.js";
import { renderSettings, settingsGlobals } from "../templates/settings.js";
import { groupEntry, macroFields } from "./declared.js";
import { type Warn, warnerFor, withProjectFlags } from "./flags.js";
import { lineFinder } from "./lines.js";
import { link, NodeIndex } from "./link.js";
import { findPackages, findProjectDir, type Package, PROJECT_FILE } from "./packages.js";
import { flagsInProfiles, type Profile, readProfile } from "./profile.js";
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
  /** What only the manifest shows. */
  disabled: Node[];
  groups: Settings[];
  macroProperties: ReadonlyMap<string, Settings>;
}

/** A project's folder, flags and variables, which can be read without its profile or packages. */
export interface Basics<Options> {
  dir: string;
  /** The caller's, with the project's flags for those left out. */
  options: Options;
  /** `flags` in dbt_project.yml. */
  flags: Settings;
  vars: Settings;
  warn: Warn;
  /** dbt_project.yml, not yet rendered. */
  settings: Settings;
  /** Renders a file that may read secrets and has no `target`: a profile, or a list of packages. */
  renderEarly(settings: Settings, file: string): Settings;
}

export function readBasics<Options extends BuildOptions>(given: Options): Basics<Options> {
  given.signal?.throwIfAborted();
  const dir = findProjectDir(given.projectDir);
  const vars = typeof given.vars === "string" ? parseYaml(given.vars, "--vars") : (given.vars ?? {});
  const settings = readYaml(join(dir, PROJECT_FILE), PROJECT_FILE) ?? {};
  const globals = settingsGlobals({ vars, warn: warnerFor(given), allowSecrets: true });
  const lineOf = lineFinder(dir);
  const renderEarly = (each: Settings, file: string): Settings => renderSettings(each, file, globals, lineOf);
  const flags = renderEarly(settingsOf(settings.flags ?? flagsInProfiles(dir, given)), PROJECT_FILE);
  const options = withProjectFlags(given, flags);
  return { dir, options, flags, vars, warn: warnerFor(options), settings, renderEarly };
}

/** Where dbt_project.yml puts the artifacts, as far as that can be told without a profile. */
export function declaredTargetPath({ settings, renderEarly }: Basics<BuildOptions>): string {
  return String(renderEarly({ path: settings["target-path"] }, PROJECT_FILE).path ?? "target");
}

export function profileOf({ dir, options, settings, renderEarly }: Basics<BuildOptions>): Profile {
  const name = options.profile ?? renderEarly({ profile: settings.profile }, PROJECT_FILE).profile;
  return readProfile(dir, name, options, renderEarly);
}

export async function readProject(command: string, given: BuildOptions): Promise<Project> {
  const basics = readBasics(given);
  const { dir, options, flags, vars, warn } = basics;
  const lineOf = lineFinder(dir);
  const profile = profileOf(basics);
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
  const environment = new Environment({
    command,
    options,
    flags,
    packages,
    adapter,
    target,
    vars,
    warn,
    lineOf,
  });
  const { root } = environment;
  // A broken docs block must stop the run now, and not when the manifest is written.
  void environment.docs.all;
  const readers = packages.map((home) => new PackageReader(home, environment));
  const groups: Settings[] = [];
  const macroProperties = new Map<string, Settings>();
  for (const reader of readers) {
    const { home } = reader;
    await reader.read();
    groups.push(...reader.properties.entries("groups").map((entry) => groupEntry(home.name, entry)));
    for (const entry of reader.properties.entries("macros"))
      macroProperties.set(`macro.${home.name}.${entry.body.name}`, macroFields(home.name, entry));
  }
  for (const reader of readers) reader.describeNodesOf(readers);
  const nodes = readers.flatMap((reader) => reader.nodes);
  const index = new NodeIndex(nodes, root.name, flags.require_ref_searches_node_package_before_root === true);
  const linked = link(nodes, index, (node) => environment.fileOf(node), warn);
  const gated = linked.filter((node) => node.resource_type === "source" && "crivo" in node.meta);
  const gates =
    command === "build" && gated.length > 0
      ? await (await import("../gates/gate-sources.js")).findGates(gated, environment)
      : new Map();
  const graph = new Graph(linked);
  const targetPath = resolve(dir, options.targetPath ?? String(root.settings["target-path"] ?? "target"));
  const disabled = nodes.filter(({ config }) => !config.enabled);
  return {
    dir,
    root,
    targetPath,
    profile,
    environment,
    graph,
    index,
    gates,
    disabled,
    groups,
    macroProperties,
  };
}
