import { withDestination } from "../../destination/open.js";
import { CrivoError, type LoadFlag } from "../../errors.js";
import { loadInto } from "../../gate/load.js";
import { hasFailed, type LoadResult, loadWithoutSensitive, type TableResult } from "../../gate/result.js";
import { type Outcome as LoadOutcome, timed } from "../../gate/run.js";
import type { RunOptions } from "../../options.js";
import { withWorkspace } from "../../runtime/workspace.js";
import { grouped, plural, withoutSecrets } from "../../text.js";
import type { Outcome } from "../result.js";
import type { Connections } from "../run/connections.js";
import type { Gate } from "./gate-sources.js";

/** Sends a source's files through the gate. A tripped or refused load is the node's error. */
export async function loadSource(
  gate: Gate,
  connections: Connections,
  options: RunOptions,
): Promise<Outcome> {
  const failed = (cause: string, flag?: LoadFlag): Outcome => ({
    status: "error",
    failures: null,
    message: [cause, ...nextSteps(flag, gate, String(connections.adapter.destination))].join("\n"),
  });
  let offered: LoadFlag | undefined;
  try {
    const loaded = await timed(() =>
      load(gate, connections, options).catch((error) => {
        if (error instanceof CrivoError) offered = error.flag;
        throw error;
      }),
    );
    const result = loadWithoutSensitive(loaded);
    const table = result.tables[gate.contract.name];
    if (!table) return { ...failed(String(result.error), offered), load: result };
    if (hasFailed(result)) return { ...failed(tripMessage(table), "--accept"), load: result };
    const message = successMessage(result, table);
    return { status: "success", failures: null, message, rowsAffected: table.published, load: result };
  } catch (error) {
    if (error instanceof CrivoError) return failed(error.message, offered);
    throw error;
  }
}

function load(
  gate: Gate,
  connections: Connections,
  { memory, tempDir, signal, onProgress }: RunOptions,
): Promise<LoadOutcome> {
  const options = { memory, tempDir, signal, onProgress, columns: gate.contract.columns.length };
  return connections.load(async (database) => {
    // A contract means the same under any profile.
    await database.embedded?.useDefaultSemantics();
    return withWorkspace({ ...options, duckdb: database.embedded }, (workspace) =>
      withDestination(database, { access: "write" }, workspace, (destination) =>
        loadInto(destination, workspace, gate),
      ),
    );
  });
}

/** The gate's messages speak of flags that `build` does not have. */
function nextSteps(flag: LoadFlag | undefined, { contractPath }: Gate, to: string): string[] {
  if (!flag) return [];
  const command = `That flag belongs to: crivo load ${contractPath} FILE... --to ${withoutSecrets(to)}`;
  return flag === "--force"
    ? [command, "To build on the table as it is, remove the source's input files."]
    : [command];
}

function successMessage(
  { status }: LoadResult,
  { read, published, quarantined, rows = 0 }: TableResult,
): string {
  if (status === "unchanged") return `unchanged, ${plural(rows, "row")}`;
  return `${grouped(read)} read, ${grouped(published)} published, ${grouped(quarantined)} quarantined`;
}

function tripMessage({ objections }: TableResult): string {
  const causes = objections.filter(({ onFail }) => onFail === "stop").map(({ message }) => message);
  return `Tripped, and nothing was published: ${causes.join("; ")}.\nMend the input, or publish its good rows with --accept.`;
}
