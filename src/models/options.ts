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
  /** False writes neither manifest.json nor run_results.json. */
  writeJson?: boolean;
  onEvent?: (event: BuildEvent) => void;
}

export interface BuildOptions extends ProjectOptions {
  threads?: number;
  fullRefresh?: boolean;
  failFast?: boolean;
  storeFailures?: boolean;
}
