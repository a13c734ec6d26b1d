import type { RunOptions } from "../options.js";
import type { ResourceType, Settings } from "./node.js";
import type { BuildEvent } from "./result.js";

export const INDIRECT_SELECTIONS = ["eager", "cautious", "buildable", "empty"] as const;

export type IndirectSelection = (typeof INDIRECT_SELECTIONS)[number];

/** Each option is the dbt flag of the same name. */
export interface ProjectOptions extends RunOptions {
  /** Default: the nearest folder, from the working one upwards, that has a dbt_project.yml. */
  projectDir?: string;
  /** Default: the first of the project's folder, the working folder and ~/.dbt that has a profiles.yml. */
  profilesDir?: string;
  profile?: string;
  target?: string;
  targetPath?: string;
  /** Values, or the YAML text that `--vars` takes. */
  vars?: Settings | string;
  select?: readonly string[];
  exclude?: readonly string[];
  selector?: string;
  indirectSelection?: IndirectSelection;
  resourceType?: readonly (ResourceType | "all" | "default")[];
  excludeResourceType?: readonly ResourceType[];
  /** The folder of an earlier run's artifacts, for `state:` and `result:`. */
  state?: string;
  warnError?: boolean;
  /** Lists of warnings under `error`, `warn` and `silence`, or the same as YAML text. */
  warnErrorOptions?: Settings | string;
  /** False lets `deps` choose a package that asks for another version of dbt. */
  versionCheck?: boolean;
  /** False hides what templates `print`. */
  print?: boolean;
  /** False writes neither manifest.json nor run_results.json. */
  writeJson?: boolean;
  onEvent?: (event: BuildEvent) => void;
}

export interface BuildOptions extends ProjectOptions {
  threads?: number;
  fullRefresh?: boolean;
  failFast?: boolean;
  storeFailures?: boolean;
  /** For microbatch models: the times in UTC from which, and up to which, batches run. */
  eventTimeStart?: string;
  eventTimeEnd?: string;
  /** For `build`, and not dbt's: publishes all nodes together, and only if none failed. */
  atomic?: boolean;
  /** Each `ref` and `source` gives no rows. */
  empty?: boolean;
  /** A `ref` to what this target lacks leads to the relation in the manifest under `deferState`, or else `state`. */
  defer?: boolean;
  deferState?: string;
  /** Defers each node that is not selected, even if this target has it. */
  favorState?: boolean;
}

export interface DepsOptions extends ProjectOptions {
  /** Chooses versions anew, whatever package-lock.yml says. */
  upgrade?: boolean;
  /** Only writes package-lock.yml. */
  lock?: boolean;
}

export interface FreshnessOptions extends BuildOptions {
  /** The file for the results. Default: sources.json in the target folder. */
  output?: string;
}

export interface OperationOptions extends BuildOptions {
  /** The macro's arguments by name, or the YAML text that `--args` takes. */
  args?: Settings | string;
}

export interface CompileOptions extends BuildOptions {
  /** A query to take in place of selected nodes. It is a template, like a model's. */
  inline?: string;
}

export interface ShowOptions extends CompileOptions {
  /** Default: 5. -1 gives all rows. */
  limit?: number;
}

export interface DocsOptions extends BuildOptions {
  /** False leaves the nodes uncompiled. */
  compile?: boolean;
  emptyCatalog?: boolean;
}
