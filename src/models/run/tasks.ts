import { isEphemeral, type Node, pluralOf, type ResourceType } from "../node.js";
import type { BuildCommand, Outcome } from "../result.js";
import { runTest } from "./data-test.js";
import { strategyOf } from "./incremental.js";
import type { Invocation } from "./invocation.js";
import { Job } from "./job.js";
import { buildModel, MATERIALIZATIONS } from "./materialize.js";
import { loadSeed } from "./seed.js";

/** dbt runs nothing for these either. */
const NO_OP_TYPES: readonly ResourceType[] = ["exposure", "metric", "semantic_model", "saved_query"];

/** The work on one node. A fault that it throws is that node's error alone. */
export type Task = () => Promise<Outcome>;

/** What a command does with a selected node. One without a task is neither run nor counted. */
export function taskFor(node: Node, invocation: Invocation): Task | undefined {
  const { command, connections } = invocation;
  const job =
    (work: (job: Job) => Promise<Outcome>): Task =>
    () =>
      connections.use(async (session) => work(new Job(invocation, node, session)));
  if (node.resource_type === "source") {
    const gate = invocation.project.gates.get(node);
    return gate && (async () => (await import("../gates/load-source.js")).loadSource(gate, invocation));
  }
  if (node.resource_type === "operation") return job(runHook);
  if (node.raw_code === "" && ["model", "test"].includes(node.resource_type)) return undefined;
  if (command === "compile" && node.language === "sql") return job(compileOnly);
  const feature = leftOut(node, invocation);
  if (feature) return async () => notRun(node, feature, command);
  if (node.resource_type === "seed") return job(loadSeed);
  if (node.resource_type === "test") return job(runTest);
  return isEphemeral(node) ? undefined : job(buildModel);
}

/** Names the feature that keeps crivo from running a node, if there is one. */
export function leftOut(
  { resource_type: type, language, config }: Node,
  { project }: Invocation,
): string | undefined {
  const { macros, adapter } = project.environment;
  if (type === "seed" || type === "test" || type === "source") return undefined;
  if (type !== "model") return pluralOf(type).replace("_", " ");
  if (language === "python") return "Python models";
  const materialized = String(config.materialized);
  if (macros.materializations.has(materialized)) return `the project's own materialization "${materialized}"`;
  if (!MATERIALIZATIONS.includes(materialized)) return `the materialization "${materialized}"`;
  const strategy = strategyOf(config);
  const isKnown = materialized !== "incremental" || adapter.incrementalStrategies.includes(strategy);
  return isKnown ? undefined : `the incremental strategy "${strategy}"`;
}

/** Where dbt would have built or tested something, going on would leave stale or untested tables behind a success. */
function notRun({ resource_type: type, name }: Node, feature: string, command: BuildCommand): Outcome {
  const message = `crivo does not run ${feature}`;
  if (command === "compile" || NO_OP_TYPES.includes(type))
    return { status: "no-op", failures: null, message };
  const flag = type === "model" ? `--exclude ${name}` : `--exclude-resource-type ${type}`;
  return { status: "error", failures: null, message: `${message}. Run it with dbt, and pass ${flag} here.` };
}

async function compileOnly(job: Job): Promise<Outcome> {
  return { status: "success", failures: null, message: null, compiledCode: await job.compile() };
}

async function runHook(job: Job): Promise<Outcome> {
  const statements = await job.compile();
  if (statements.trim()) await job.session.execute(statements);
  return { status: "success", failures: 0, message: `${job.node.package_name}.${job.node.name} passed` };
}
