import { UsageError } from "../../errors.js";
import { fromJs } from "../../jinja/index.js";
import { newNode } from "../node.js";
import type { OperationOptions } from "../options.js";
import { type Project, readProject } from "../project/project.js";
import { parseYaml } from "../project/yaml.js";
import type { BuildResult } from "../result.js";
import { execute } from "../run/execute.js";
import { RunContext } from "../run/run-context.js";
import { BUILTIN_PACKAGE, type PackageMacro } from "../templates/macros.js";

/** Calls a macro, given as `name` or `package.name`, with the database within its reach. No hook runs. */
export async function runOperation(macro: string, options: OperationOptions = {}): Promise<BuildResult> {
  const args = typeof options.args === "string" ? parseYaml(options.args, "--args") : (options.args ?? {});
  const project = await readProject("run-operation", options);
  const { adapter, args: recorded } = project.environment;
  Object.assign(recorded, { macro, args });
  const found = findMacro(String(macro), project);
  const { file } = found.macro.block;
  const node = newNode({
    unique_id: found.id,
    resource_type: "operation",
    package_name: found.packageName,
    name: macro,
    path: file,
    original_file_path: file,
    database: adapter.database,
    schema: adapter.schema,
  });
  const kwargs = new Map(Object.entries(args).map(([name, value]) => [name, fromJs(value)]));
  return execute(project, {
    as: "compile",
    selected: [node],
    async work(_, session, run) {
      await new RunContext(run, node, session).callMacro(found, [], kwargs);
      return { status: "success", failures: 0, message: null };
    },
  });
}

/** A bare name is the project's macro, or else any package's, or else a built-in one. */
function findMacro(wanted: string, { environment }: Project): PackageMacro {
  const [name = "", home] = wanted.split(".").reverse();
  const homes = home ? [home] : [...environment.setup.packages.map((each) => each.name), BUILTIN_PACKAGE];
  const found = homes.map((each) => environment.macros.inPackage(each, name)).find(Boolean);
  if (!found)
    throw new UsageError(`There is no macro "${wanted}". Check the name, and that its package is installed.`);
  return found;
}
