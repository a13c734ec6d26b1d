import { embeddedExecutor } from "../database/embedded-executor.js";
import type { Executor } from "../database/executor.js";
import type { Workspace } from "../runtime/workspace.js";

/** Whether the address names a database that runs the gate itself, and whose tables can therefore be inputs. */
export function hasOwnExecutor(address: string): boolean {
  return /^trino:\/\//i.test(address);
}

/** Runs `work` with the executor for a destination (`schema`) or an input (`table`). It takes no lock. */
export async function withExecutor<T>(
  address: unknown,
  names: "schema" | "table",
  workspace: Workspace,
  work: (executor: Executor) => Promise<T>,
): Promise<T> {
  if (typeof address !== "string" || !hasOwnExecutor(address)) return work(embeddedExecutor(workspace));
  return (await import("./trino/executor.js")).withTrinoExecutor(address, names, workspace, work);
}
