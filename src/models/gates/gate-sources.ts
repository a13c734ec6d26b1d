import { relative, resolve } from "node:path";
import { escapePath } from "tinyglobby";
import type { Contract } from "../../contract/model.js";
import { readContract } from "../../contract/yaml.js";
import { UsageError } from "../../errors.js";
import { referencesOf } from "../../gate/rules/references.js";
import { type InputFile, matchFiles } from "../../read/inputs/inputs.js";
import { displayName as tableName } from "../../sql/column-type.js";
import { displayName, type Node, settingsOf, textsOf } from "../node.js";
import type { Environment } from "../templates/environment.js";

/** What `build` loads into a source. */
export interface Gate {
  contract: Contract;
  contractPath: string;
  inputs: (string | InputFile)[];
}

/**
 * The gates of the sources that have files to load. Each source gains as parents those that its contract
 * refers to, so this comes before the graph is made.
 */
export async function findGates(
  sources: readonly Node[],
  environment: Environment,
): Promise<Map<Node, Gate>> {
  const gates = new Map<Node, Gate>();
  for (const source of sources) {
    const gate = await gateOf(source, environment);
    if (gate) gates.set(source, gate);
  }
  for (const [source, { contract }] of gates) {
    const wanted = referencesOf(contract).map(({ table }) => table);
    for (const [other, gate] of gates) {
      if (
        other !== source &&
        (wanted.includes(gate.contract.name) || wanted.includes(tableName(gate.contract)))
      )
        source.depends_on.nodes.push(other.unique_id);
    }
  }
  return gates;
}

async function gateOf(source: Node, environment: Environment): Promise<Gate | undefined> {
  const home = environment.packageOf(source);
  const refuse = (cause: string): UsageError =>
    new UsageError(`${environment.fileOf(source)}: source ${displayName(source)}: ${cause}.`);
  const { contract: file, inputs: patterns, optional = false, ...others } = settingsOf(source.meta.crivo);
  if (
    typeof file !== "string" ||
    textsOf(patterns).length === 0 ||
    typeof optional !== "boolean" ||
    Object.keys(others).length > 0
  )
    throw refuse(
      'meta.crivo takes "contract", "inputs" and "optional", as in { contract: sales.yml, inputs: data/*.csv }',
    );
  const inputs = (await Promise.all(textsOf(patterns).map((pattern) => inputsOf(pattern, home.dir)))).flat();
  if (inputs.length === 0) {
    const message = `No file matches ${textsOf(patterns).join(", ")}, so the source ${displayName(source)} is left as it is.`;
    if (optional) environment.options.onEvent?.({ kind: "log", message });
    else
      environment.warn(
        `${message} If that is expected, add "optional: true" beside "inputs".`,
        "NoSourceInputs",
      );
    return undefined;
  }

  const contractPath = relative("", resolve(home.dir, file));
  const contract = await readContract(contractPath);
  const { adapter } = environment;
  if (contract.name !== source.identifier || (contract.schema ?? source.schema) !== source.schema) {
    throw refuse(
      `it reads ${source.schema}.${source.identifier}, but ${file} loads ${tableName(contract)}. Make their names and schemas agree`,
    );
  }
  if (source.database !== adapter.database)
    throw refuse(`the gate loads only the target's database, ${adapter.database}. Remove "database"`);
  if (adapter.destination === undefined)
    throw refuse(
      'a contract cannot load into memory. Give the DuckDB target a "path" that is a file, or use PostgreSQL or Trino',
    );
  // A contract without a schema means the same table here as under `crivo load`, where it can.
  const isDefault = source.schema === adapter.defaultSchema;
  return { contract: isDefault ? contract : { ...contract, schema: source.schema }, contractPath, inputs };
}

/** Files are named from the project's folder, so that the quarantine reads the same wherever the command ran. */
async function inputsOf(pattern: string, dir: string): Promise<Gate["inputs"]> {
  if (/^(https?|s3):\/\//i.test(pattern)) return [pattern];
  const named = await matchFiles(resolve(dir, pattern));
  const found = named.paths.length > 0 ? named : await matchFiles(resolve(escapePath(dir), pattern));
  const leftOut = found.leftOut.map(({ kind, name }) => ({ kind, name: relative(dir, name) }));
  return found.paths.map((path) => ({ name: relative(dir, path), path: async () => path, leftOut }));
}
