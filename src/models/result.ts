import type { LoadResult } from "../gate/result.js";
import type { Result, Row } from "../runtime/engine.js";
import type { Node, ResourceType } from "./node.js";

export type BuildCommand = "build" | "run" | "test" | "seed" | "snapshot" | "compile";

/** `no-op` is a node with nothing to run, such as an exposure: it has neither passed nor failed. */
export type NodeStatus = "success" | "pass" | "warn" | "fail" | "error" | "skipped" | "no-op";

/** What is known about a node before it runs. */
export interface NodeInfo {
  uniqueId: string;
  name: string;
  resourceType: ResourceType;
  /** The path of its file, relative to its package's root. */
  path: string;
  materialized: string | null;
  /** As `schema.name`, where it has a table or view. */
  relation: string | null;
  /** The unique ids of its parents. */
  dependsOn: string[];
}

/** How the work on a node ended. */
export interface Outcome {
  status: NodeStatus;
  /** What a test counted; null for other nodes and for a test that did not run. */
  failures: number | null;
  message: string | null;
  rowsAffected?: number;
  /** The compiled SQL. Only `compile` and `show` set it. */
  compiledCode?: string;
  /** A few of the rows that made a test fail or warn. Absent where the database has a sensitive column. */
  sample?: Row[];
  /** The result of loading a gated source, without the figures of sensitive columns. */
  load?: LoadResult;
  /** What `source freshness` measured. Absent if its query failed. */
  freshness?: { maxLoadedAt: string; snapshottedAt: string; ageSeconds: number };
  /** The rows that `show` found. */
  preview?: Pick<Result, "columns" | "rows">;
}

export interface NodeResult extends NodeInfo, Outcome {
  /** The path of its compiled SQL, relative to the project's root. */
  compiledPath: string | null;
  startedAt: string;
  seconds: number;
}

/** The figures of the `Done.` line. */
export interface Counts {
  pass: number;
  warn: number;
  error: number;
  skip: number;
  noOp: number;
  total: number;
}

export interface BuildResult {
  command: BuildCommand | "freshness" | "run-operation" | "show" | "generate";
  /** `error` when any node failed or errored: the command then exits with 1. */
  status: "success" | "error";
  project: string;
  /** In the order in which they ended. Empty when nothing was selected. */
  results: NodeResult[];
  counts: Counts;
  /** The absolute path of the folder that holds the artifacts. */
  targetPath: string;
  seconds: number;
}

export interface DocsResult extends BuildResult {
  catalogPath: string;
}

export interface ParseResult {
  project: string;
  /** The enabled nodes of each type. */
  counts: Partial<Record<ResourceType, number>>;
  targetPath: string;
}

export interface CleanResult {
  /** The absolute paths that were deleted. */
  removed: string[];
}

export interface DebugResult {
  status: "success" | "error";
  checks: { name: string; status: "pass" | "error"; message: string }[];
}

export interface DepsResult {
  /** As package-lock.yml lists them. */
  packages: {
    name: string;
    package?: string;
    version?: string;
    git?: string;
    revision?: string;
    tarball?: string;
    local?: string;
  }[];
  installPath: string;
  lockChanged: boolean;
}

/** `index` of `total`: project hooks are numbered apart from the other nodes. */
export type BuildEvent =
  | { kind: "found"; counts: Partial<Record<ResourceType, number>> }
  | { kind: "begin"; threads: number; target: string }
  | { kind: "start"; node: NodeInfo; index: number; total: number }
  | { kind: "finish"; node: NodeResult; index: number; total: number }
  | { kind: "log" | "warning"; message: string };

/** The nodes that need attention, the worst first. */
export function problemsOf(results: readonly NodeResult[]): NodeResult[] {
  return ["error", "fail", "warn"].flatMap((status) => results.filter((node) => node.status === status));
}

export function countNodes(nodes: readonly Node[]): ParseResult["counts"] {
  const counts: ParseResult["counts"] = {};
  for (const { resource_type: type } of nodes) counts[type] = (counts[type] ?? 0) + 1;
  return counts;
}

export function countResults(results: readonly NodeResult[]): Counts {
  const count = (...statuses: NodeStatus[]): number =>
    results.filter(({ status }) => statuses.includes(status)).length;
  return {
    pass: count("success", "pass"),
    warn: count("warn"),
    error: count("error", "fail"),
    skip: count("skipped"),
    noOp: count("no-op"),
    total: results.length,
  };
}
