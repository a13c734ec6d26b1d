import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { utf8Text } from "../../authored-file.js";
import { tokenize } from "../../sql/script.js";
import { DateTime } from "../builtins/index.js";
import { type Node, pluralOf, type ResourceType } from "../node.js";
import { levelOf } from "../project/flags.js";
import type { Project } from "../project/project.js";
import type { BuildCommand, Outcome } from "../result.js";
import type { AtomicBuild } from "./atomic/atomic-build.js";
import { compileSql } from "./compile.js";
import type { Connections, Session } from "./connections.js";
import { materializationMethods } from "./materialization-methods.js";
import { materializationOf } from "./materializations/index.js";
import type { Batch, Context } from "./materializations/materialization.js";
import { RunContext, type RunInfo } from "./run-context.js";

/** dbt runs nothing for these either. */
const NO_OP_TYPES: readonly ResourceType[] = ["exposure", "metric", "semantic_model", "saved_query"];

/** The work on one node. An error that it throws fails only that node. */
export type Task = () => Promise<Outcome>;

/** What a command such as `show` does with each node, in place of running it. */
export type Work = (node: Node, session: Session, run: RunInfo) => Promise<Outcome>;

/** What the tasks of one run share. */
export interface RunState extends RunInfo {
  command: BuildCommand;
  connections: Connections;
  /** Set while the nodes of an atomic build run. */
  atomic?: AtomicBuild;
  /** Whether a selected model of this name has yet to run. */
  isPending(schema: string, name: string): boolean;
}

/** What a command does with a selected node. One without a task is neither run nor counted. */
export function taskFor(node: Node, run: RunState): Task | undefined {
  const { command, connections, project, options } = run;
  const task =
    (work: (context: Context) => Promise<Outcome>): Task =>
    () =>
      connections.use(async (session) => {
        const context = contextFor(node, session, run);
        return run.atomic ? run.atomic.runNode(context, work) : work(context);
      });
  if (node.resource_type === "source") {
    const gate = project.gates.get(node);
    return (
      gate && (async () => (await import("../gates/load-source.js")).loadSource(gate, connections, options))
    );
  }
  if (node.resource_type === "operation") return task(runHook);
  if (node.resource_type === "unit_test")
    return () =>
      connections.use(async (session) => (await import("./unit-test.js")).runUnitTest(node, session, run));
  if (node.raw_code === "" && ["model", "test"].includes(node.resource_type)) return undefined;
  if (command === "compile" && node.language === "sql") return task(compileOnly);
  const feature = unsupportedFeature(node, project);
  if (feature) return async () => notRun(node, feature, command);
  const work = materializationOf(node, project.environment)?.run;
  return work && task(work);
}

/** Whether running the node leaves a table or view. */
export function createsRelation(node: Node, { project, options }: RunInfo): boolean {
  const materialization = materializationOf(node, project.environment);
  if (!materialization || unsupportedFeature(node, project)) return false;
  return materialization.createsRelation?.(node, options) ?? true;
}

function contextFor(node: Node, session: Session, run: RunState): Context {
  const { dir, environment } = run.project;
  const templates = new RunContext(run, node, session);
  const relation = environment.relationOf(node);
  const { atomic } = run;
  const context: Context = {
    node,
    relation,
    session,
    flags: { ...run.options, warnError: levelOf("LogTestResult", run.options) === "error" },
    render: async (template) => templates.render(template),
    call: (macro, args) => templates.callMacro(macro, args),
    hasOwnMacro: (name) =>
      Boolean(
        name.includes(".")
          ? templates.macroNamed(name)
          : environment.macros.override(name, node.package_name),
      ),
    async compile(batch): Promise<string> {
      const text = await (batch ? compileBatch(node, batch, session, run) : compileSql(node, templates));
      run.artifacts.saveCompiled(node, atomic?.withFinalNames?.(text) ?? text);
      if (!atomic?.withFinalNames || node.resource_type === "test") return text;
      // A relation's name in a string is a value, as in the column that `union_relations` adds.
      const pieces = [...tokenize(text)].map((piece) =>
        piece.text.endsWith("'") ? atomic.withFinalNames?.(piece.text) : piece.text,
      );
      return pieces.join("");
    },
    readFile(): { file: string; text: string } {
      const file = environment.fileOf(node);
      return { file, text: utf8Text(readFileSync(resolve(dir, file)), file) };
    },
    target: async (kind) => ({
      table: session.nameOf(relation),
      kind,
      existing: (await session.kindOf(relation)) ?? null,
      settings:
        atomic?.tableSettings && node.resource_type !== "test"
          ? { ...node.config, ...atomic.tableSettings }
          : node.config,
      isPending: (schema, name) => run.isPending(schema, name),
    }),
  };
  templates.moreMethods = () => materializationMethods(context, run);
  return context;
}

/** Templates see the batch as `model.batch`. */
function compileBatch(node: Node, batch: Batch, session: Session, run: RunState): Promise<string> {
  const [event_time_start, event_time_end] = [batch.start, batch.end].map((time) => DateTime.fromDate(time));
  const { fields } = node;
  node.fields = { ...fields, batch: { id: batch.id, event_time_start, event_time_end } };
  return compileSql(node, new RunContext(run, node, session, batch)).finally(() => {
    node.fields = fields;
  });
}

/** Names the feature that keeps crivo from running a node, if there is one. */
function unsupportedFeature(node: Node, { environment }: Project): string | undefined {
  const materialization = materializationOf(node, environment);
  if (node.resource_type === "model") {
    const name = String(node.config.materialized);
    if (node.language === "python") return "Python models";
    if (!materialization) return `the materialization "${name}" on ${environment.adapter.type}`;
  }
  if (!materialization) return pluralOf(node.resource_type).replace("_", " ");
  return materialization.unsupportedFeature?.(node);
}

/** An unsupported node is an error: skipping it would report success over stale or untested tables. */
function notRun({ resource_type: type, name }: Node, feature: string, command: BuildCommand): Outcome {
  const message = `crivo does not run ${feature}`;
  if (command === "compile" || NO_OP_TYPES.includes(type))
    return { status: "no-op", failures: null, message };
  const flag = type === "model" ? `--exclude ${name}` : `--exclude-resource-type ${type}`;
  return { status: "error", failures: null, message: `${message}. Run it with dbt, and pass ${flag} here.` };
}

async function compileOnly(context: Context): Promise<Outcome> {
  return { status: "success", failures: null, message: null, compiledCode: await context.compile() };
}

async function runHook(context: Context): Promise<Outcome> {
  const statements = await context.compile();
  if (statements.trim()) await context.session.execute(statements);
  return {
    status: "success",
    failures: 0,
    message: `${context.node.package_name}.${context.node.name} passed`,
  };
}
