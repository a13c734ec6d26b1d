import { openDatabase } from "../backends/index.js";
import type { Database, OpenOptions } from "../database/database.js";
import { UsageError } from "../errors.js";
import type { RunOptions } from "../options.js";
import { type Workspace, withWorkspace } from "../runtime/workspace.js";
import { withoutSecrets } from "../text.js";
import { Destination } from "./destination.js";

/** `to` is an address, or a connection that the caller has opened and will close. */
export async function withDestination<T>(
  to: string | Database,
  options: OpenOptions,
  workspace: Workspace,
  work: (destination: Destination) => Promise<T>,
): Promise<T> {
  const database = typeof to === "string" ? await openDatabase(to, options, workspace) : to;
  try {
    await database.begin(options.access);
    return await work(new Destination(database, await database.state.load(), options, workspace));
  } finally {
    if (database !== to) await database.close();
  }
}

/** As `withDestination`, in a workspace of its own. */
export function inDestination<T>(
  address: string,
  open: OpenOptions,
  options: RunOptions,
  work: (destination: Destination, workspace: Workspace) => Promise<T>,
): Promise<T> {
  return withWorkspace(options, (workspace) =>
    withDestination(address, open, workspace, (destination) => work(destination, workspace)),
  );
}

const READ_ATTEMPTS = 20;

/** Reads one state of the destination: `work` starts again when a run replaces files under it. */
export async function readDestination<T>(
  address: string,
  workspace: Workspace,
  work: (destination: Destination) => Promise<T>,
): Promise<T> {
  for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
    const read = await withDestination(address, { access: "read" }, workspace, async (destination) => {
      const outcome = work(destination);
      await outcome.catch(() => {});
      return (await destination.database.state.isOvertaken?.()) ? undefined : { value: await outcome };
    });
    if (read) return read.value;
  }
  throw new UsageError(
    `${withoutSecrets(address)} kept changing while it was read. Run this again between loads.`,
  );
}
