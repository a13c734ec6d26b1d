import type { RunOptions } from "../options.js";
import type { TypedColumn } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import type { Sql } from "../sql/sql.js";
import type { Engine, Value } from "./engine.js";

/** An engine on other machines that holds a run's rows, so that none passes through this one. */
export interface Cluster {
  engine: Engine;
  dialect: Dialect;
  /** Runs a query once into a scratch table, which lasts as long as the run, and returns its name. */
  keep(query: Sql): Promise<Sql>;
  /** Likewise for a few rows from this machine. */
  receive(columns: readonly TypedColumn[], rows: readonly Value[][]): Promise<Sql>;
  /** Whether scratch tables take every type of a contract, and not only text, numbers and booleans. */
  keepsEveryType: boolean;
  table(address: string): Promise<SourceTable>;
  close(): Promise<void>;
}

/** A table in a cluster, as an input. */
export interface SourceTable {
  relation: Sql;
  /** `text` spells the value as a file would. */
  fields: { name: string; text: Sql; isText: boolean }[];
  /** Counts the rows, and sums them up in a way that their order does not change. */
  identify(): Promise<{ rows: number; fingerprint: string }>;
}

export function isClusterAddress(address: unknown): address is string {
  return typeof address === "string" && /^trino:\/\//i.test(address);
}

/** Moves a run's work into the cluster that its destination, or else its first input, names. Any other address leaves it here. */
export async function joinCluster(
  workspace: { options: RunOptions; cluster?: Cluster },
  address: unknown,
  names: "schema" | "table",
): Promise<void> {
  if (workspace.cluster || !isClusterAddress(address)) return;
  const { TrinoCluster } = await import("../backends/trino/cluster.js");
  workspace.cluster = await TrinoCluster.open(address, names, workspace.options.signal);
}
