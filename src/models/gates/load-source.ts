import { CrivoError } from "../../errors.js";
import { load } from "../../gate/load.js";
import { hasFailed, type LoadResult, type TableResult, withoutSensitive } from "../../gate/result.js";
import type { RunOptions } from "../../options.js";
import { grouped, plural, withoutSecrets } from "../../text.js";
import type { Outcome } from "../result.js";
import type { Connections } from "../run/connections.js";
import type { Gate } from "./gate-sources.js";

/** Sends a source's files through the gate. A tripped or refused load is the node's error. */
export function loadSource(gate: Gate, connections: Connections, options: RunOptions): Promise<Outcome> {
  const { memory, tempDir, signal, onProgress } = options;
  // The gate opens the database itself, and DuckDB allows one writer of a file.
  return connections.whileClosed(async () => {
    const to = connections.adapter.destination as string;
    const failed = (cause: string): Outcome => ({
      status: "error",
      failures: null,
      message: [cause, ...nextSteps(cause, gate, to)].join("\n"),
    });
    try {
      const loaded = await load(gate.contract, gate.inputs, { to, memory, tempDir, signal, onProgress });
      const shown = Object.entries(loaded.tables).map(([name, each]) => [name, withoutSensitive(each)]);
      const result: LoadResult = { ...loaded, tables: Object.fromEntries(shown) };
      const table = result.tables[gate.contract.name];
      if (!table) return { ...failed(String(result.error)), load: result };
      if (hasFailed(result)) return { ...failed(tripMessage(table)), load: result };
      const message = successMessage(result, table);
      return { status: "success", failures: null, message, rowsAffected: table.published, load: result };
    } catch (error) {
      if (error instanceof CrivoError) return failed(error.message);
      throw error;
    }
  });
}

/** The gate's messages speak of flags that `build` does not have. */
function nextSteps(cause: string, { contractPath }: Gate, to: string): string[] {
  if (!/--(accept|force|encoding)/.test(cause)) return [];
  const command = `That flag belongs to: crivo load ${contractPath} FILE... --to ${withoutSecrets(to)}`;
  return cause.includes("--force")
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
