import { CrivoError, UsageError } from "../../errors.js";
import { fromJs, type Value } from "../../jinja/index.js";
import { checkpoint } from "../../options.js";
import { withoutValues } from "../../runtime/sensitive-errors.js";
import { Artifacts } from "../artifacts/artifacts.js";
import { entryOf } from "../artifacts/entries.js";
import { hookResult } from "../artifacts/hook-results.js";
import { graphEntries } from "../artifacts/manifest.js";
import { reachesSensitive } from "../gates/sensitive.js";
import { displayName, type Node } from "../node.js";
import type { BuildOptions } from "../options.js";
import type { Project } from "../project/project.js";
import { type BuildCommand, countResults, type NodeInfo, type NodeResult, type Outcome } from "../result.js";
import { withoutEnvSecrets } from "../templates/settings.js";
import type { AtomicBuild } from "./atomic/atomic-build.js";
import { planAtomicBuild } from "./atomic/index.js";
import { Connections } from "./connections.js";
import { Deferral } from "./deferral.js";
import { warnOfIgnoredOverrides } from "./ignored-overrides.js";
import { runInOrder } from "./scheduler.js";
import { createsRelation, type RunState, type Task, taskFor, type Work } from "./tasks.js";

const SKIPPED: Outcome = { status: "skipped", failures: null, message: null };

/** One run of a command over the selected nodes. */
export class Invocation implements RunState {
  readonly connections: Connections;
  readonly artifacts: Artifacts;
  readonly results = new Map<Node, NodeResult>();
  readonly deferral: Deferral | undefined;
  atomic: AtomicBuild | undefined;
  private graph: Value | undefined;
  private sensitive: Promise<boolean> | undefined;

  constructor(
    readonly command: BuildCommand,
    readonly project: Project,
    readonly selected: readonly Node[],
    readonly options: BuildOptions,
  ) {
    this.connections = new Connections(project.environment.adapter);
    this.artifacts = new Artifacts(project);
    this.deferral = options.defer ? new Deferral(project, selected) : undefined;
  }

  async run(work?: Work): Promise<void> {
    const { command, project, options } = this;
    const tasks = new Map<Node, Task>();
    for (const node of this.selected) {
      const task = work
        ? () => this.connections.use((session) => work(node, session, this))
        : taskFor(node, this);
      if (task) tasks.set(node, task);
    }
    if (tasks.size === 0) {
      project.environment.warn(
        "Nothing to do. Try checking your model configs and model specification args",
        "NothingToDo",
      );
      return;
    }
    const threads = Number(project.environment.setup.target.threads);
    if (!Number.isInteger(threads) || threads < 1)
      throw new UsageError("threads must be a whole number, 1 or more.");
    const beginAtomic = options.atomic && (await planAtomicBuild(this));
    if (command !== "compile") warnOfIgnoredOverrides(project.environment);
    try {
      if (command !== "compile") await this.prepareSchemas([...tasks.keys()]);
      options.onEvent?.({ kind: "begin", threads, target: project.profile.target });
      const hasStarted = await this.runHooks("on-run-start");
      const mayRun = hasStarted || !project.environment.setup.flags.skip_nodes_if_on_run_start_fails;
      if (beginAtomic) await this.runAtomically(tasks, threads, beginAtomic);
      else await this.runNodes(tasks, [...tasks.keys()], threads, mayRun);
      await this.runHooks("on-run-end");
    } catch (error) {
      if (error instanceof CrivoError) error.message = withoutEnvSecrets(error.message);
      throw error;
    } finally {
      await this.connections.close();
    }
  }

  isPending(schema: string, name: string): boolean {
    return this.selected.some(
      (node) =>
        node.resource_type === "model" &&
        node.schema === schema &&
        node.alias === name &&
        !this.results.has(node) &&
        createsRelation(node, this),
    );
  }

  graphValue(): Value {
    this.graph ??= fromJs(graphEntries(this.project));
    return this.graph;
  }

  summaryForHooks(): Record<"results" | "schemas" | "database_schemas", unknown[]> {
    const finished = [...this.results].filter(([node]) => node.resource_type !== "operation");
    const built = finished.filter(
      ([node, { status }]) => createsRelation(node, this) && !["error", "skipped"].includes(status),
    );
    const places = new Map(
      built.map(([{ database, schema }]) => [`${database}.${schema}`, [database, schema]]),
    );
    return {
      results: finished.map(([node, result]) =>
        hookResult(entryOf(node, this.project.environment), this.artifacts.resultEntry(node, result)),
      ),
      schemas: [...new Set(built.map(([node]) => node.schema))],
      database_schemas: [...places.values()],
    };
  }

  /** Gated sources load first, each in its own transaction. All else is published together or not at all. */
  private async runAtomically(
    tasks: ReadonlyMap<Node, Task>,
    threads: number,
    begin: () => Promise<AtomicBuild>,
  ): Promise<void> {
    const { connections, options, results } = this;
    const isSound = (): boolean => countResults([...results.values()]).error === 0;
    const sources = [...tasks.keys()].filter((node) => node.resource_type === "source");
    const others = [...tasks.keys()].filter((node) => node.resource_type !== "source");
    await this.runNodes(tasks, sources, threads, isSound());
    // Asked later, the question might meet a transaction that an error has ended.
    await this.isSensitive();
    const atomic = isSound() ? await begin() : undefined;
    let isPublished = false;
    try {
      this.atomic = atomic;
      connections.atomic = atomic;
      await this.runNodes(tasks, others, atomic?.session ? 1 : threads, atomic !== undefined);
      if (isSound()) await atomic?.publish();
      isPublished = isSound();
    } finally {
      this.atomic = undefined;
      connections.atomic = undefined;
      connections.listings.clear();
      // Left as successes, they would be passed over by a retry.
      for (const [node, result] of isPublished ? [] : results) {
        if (result.status === "success" && createsRelation(node, this))
          results.set(node, { ...result, status: "skipped", message: "Built, and not published." });
      }
      const message = isPublished
        ? "Published all that was built."
        : "Nothing that was built has been published.";
      options.onEvent?.({ kind: "log", message });
      await atomic?.end();
    }
  }

  private runNodes(
    tasks: ReadonlyMap<Node, Task>,
    nodes: Node[],
    threads: number,
    mayRun: boolean,
  ): Promise<void> {
    const { command, options } = this;
    let index = [...this.results.keys()].filter((node) => tasks.has(node)).length;
    let isStopped = !mayRun;
    return runInOrder({
      graph: this.project.graph,
      selected: new Set(nodes),
      threads,
      testsBlock: command === "build",
      run: async (node) => {
        const succeeded = await this.perform(
          node,
          isStopped ? undefined : tasks.get(node),
          ++index,
          tasks.size,
        );
        if (!succeeded && (options.failFast || this.atomic?.isBroken)) isStopped = true;
        // Compiling builds nothing, so a failed node need not block its descendants.
        return succeeded || command === "compile";
      },
      skip: (node) => this.record(node, SKIPPED, new Date(), ++index, tasks.size),
    });
  }

  /** Connects even with no schema to create, so that a wrong profile stops the run before any node. */
  private prepareSchemas(nodes: Node[]): Promise<void> {
    const { environment } = this.project;
    const writers = new Map(
      nodes
        .filter((node) => createsRelation(node, this))
        .map((node) => [`${node.database}.${node.schema}`, node]),
    );
    for (const { database } of writers.values()) environment.adapter.checkDatabase?.(String(database));
    return this.connections.use(async (session) => {
      await session.database();
      for (const node of writers.values()) await session.ensureSchema(environment.relationOf(node));
    });
  }

  /** Packages' hooks run before the project's own, and a failed one skips those after it. */
  private async runHooks(phase: string): Promise<boolean> {
    if (this.command === "compile") return true;
    const isOwn = (node: Node): number => Number(node.package_name === this.project.root.name);
    const hooks = this.project.graph.nodes
      .filter((node) => node.resource_type === "operation" && node.tags.includes(phase))
      .sort((a, b) => isOwn(a) - isOwn(b));
    let succeeded = true;
    for (const [index, hook] of hooks.entries()) {
      const task: Task | undefined = succeeded ? taskFor(hook, this) : undefined;
      succeeded = await this.perform(hook, task, index + 1, hooks.length);
    }
    return succeeded;
  }

  /** Runs a task, or skips the node without one. Returns whether what follows may run. */
  private async perform(node: Node, task: Task | undefined, index: number, total: number): Promise<boolean> {
    const { options } = this;
    await checkpoint(options);
    const startedAt = new Date();
    if (task) options.onEvent?.({ kind: "start", node: infoOf(node), index, total });
    const outcome = task ? await this.attempt(task) : SKIPPED;
    this.record(node, outcome, startedAt, index, total);
    return !["error", "fail", "skipped"].includes(outcome.status);
  }

  /** Runs a task and removes values that may be sensitive. Every output derives from this outcome. */
  private async attempt(task: Task): Promise<Outcome> {
    try {
      const outcome = await task();
      return outcome.sample && (await this.isSensitive()) ? { ...outcome, sample: undefined } : outcome;
    } catch (error) {
      this.options.signal?.throwIfAborted();
      if (!(error instanceof CrivoError)) throw error;
      const masked = withoutValues(error);
      const message = masked && (await this.isSensitive()) ? masked : error.message;
      return { status: "error", failures: null, message };
    }
  }

  private isSensitive(): Promise<boolean> {
    this.sensitive ??= reachesSensitive(this.project, this.connections);
    return this.sensitive;
  }

  private record(node: Node, outcome: Outcome, startedAt: Date, index: number, total: number): void {
    const result = {
      ...infoOf(node),
      ...outcome,
      message: outcome.status === "error" ? withoutEnvSecrets(outcome.message ?? "") : outcome.message,
      compiledPath: node.compiled_path ?? null,
      startedAt: startedAt.toISOString(),
      seconds: (Date.now() - startedAt.getTime()) / 1000,
    };
    this.results.set(node, result);
    this.options.onEvent?.({ kind: "finish", node: result, index, total });
  }
}

function infoOf(node: Node): NodeInfo {
  return {
    uniqueId: node.unique_id,
    name: displayName(node),
    resourceType: node.resource_type,
    path: node.original_file_path,
    materialized: node.config.materialized ?? null,
    relation: node.relation_name && `${node.schema}.${node.identifier ?? node.alias}`,
    dependsOn: node.depends_on.nodes,
  };
}
