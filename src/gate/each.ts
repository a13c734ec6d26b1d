import { access, constants } from "node:fs/promises";
import { withExecutor } from "../backends/index.js";
import type { Contract } from "../contract/model.js";
import { type ContractSource, resolveContract } from "../contract/resolve.js";
import { withDestination } from "../destination/open.js";
import { messageOf, RefusedError, UsageError } from "../errors.js";
import { holdStreamErrors } from "../read/inputs/data.js";
import { type InputFile, type Inputs, resolveInputs } from "../read/inputs/inputs.js";
import { leftOutNotices } from "../read/inputs/left-out.js";
import type { Workspace } from "../runtime/workspace.js";
import { plural } from "../text.js";
import { dryRunContract } from "./dry-run.js";
import { sortInbox } from "./history/inbox.js";
import { type LoadOptions, load } from "./load.js";
import { emptyResult, type FileResult, type LoadResult, type Status, type TableResult } from "./result.js";
import { type Outcome, timed, withWorkspaceFor } from "./run.js";
import { writeModeOf } from "./write-modes.js";

export interface LoadFilesOptions extends LoadOptions {
  /** Loads each file as its own batch and commit, in name order. One that fails does not stop the rest. */
  each?: boolean;
  /** An input that matches no file is no error. With no file at all, the destination is not opened. */
  allowEmpty?: boolean;
}

/** A run of several files has the first of these that any file has. */
const WORST_FIRST: Status[] = ["refused", "tripped", "published"];
const SUMMED = ["read", "published", "quarantined", "inserted", "updated", "deleted", "unchanged"] as const;

/** Validates the inputs, publishes the good rows and quarantines the rest: in one commit, or one for each file. */
export function loadFiles(
  source: ContractSource,
  inputs: Inputs,
  options: LoadFilesOptions,
): Promise<LoadResult> {
  if (!options?.to || !(options.each || options.allowEmpty)) return load(source, inputs, options);
  holdStreamErrors(inputs);
  return timed(async () => {
    const contract = await resolveContract(source, options.encoding);
    if (options.each) checkEach(contract, options);
    // This workspace holds what is downloaded. Each load has its own, which it frees when it ends.
    return withWorkspaceFor([contract], options, async (workspace) => {
      const { files, notices } = await findFiles(contract, inputs, options, workspace);
      const outcome: Outcome =
        files.length === 0
          ? {
              status: "unchanged",
              tables: { [contract.name]: emptyResult() },
              ...(options.each && { files: [] }),
            }
          : await (options.each
              ? loadEach(contract, files, options, workspace)
              : load(contract, files, options));
      outcome.tables[contract.name]?.notices.push(...notices);
      return outcome;
    });
  });
}

function checkEach(contract: Contract, { batch }: LoadOptions): void {
  if (!writeModeOf(contract).keepsRows)
    throw new UsageError(
      `Under "mode: ${contract.mode}", --each would leave only the last file in ${contract.name}. Set "mode: append" or "mode: merge", or leave out --each.`,
    );
  if (batch !== undefined)
    throw new UsageError("--each makes a batch of each file, so it takes no --batch. Leave out one of them.");
}

function findFiles(
  contract: Contract,
  inputs: Inputs,
  { to, allowEmpty }: LoadFilesOptions,
  workspace: Workspace,
): Promise<{ files: InputFile[]; notices: string[] }> {
  return withExecutor(to, "schema", workspace, async (executor) => {
    await dryRunContract(contract, executor);
    const notices: string[] = [];
    if (allowEmpty && Array.isArray(inputs) && inputs.length === 0) return { files: [], notices };
    const onNoMatch = allowEmpty ? (notice: string): unknown => notices.push(notice) : undefined;
    return { files: await resolveInputs(inputs, contract, workspace, executor, onNoMatch), notices };
  });
}

async function loadEach(
  contract: Contract,
  given: readonly InputFile[],
  options: LoadOptions,
  workspace: Workspace,
): Promise<Outcome> {
  const { to, format, force, signal, onProgress } = options;
  const files = given
    .map((file) => ({ ...file, leftOut: undefined }))
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  const { loaded, pending } = await withDestination(
    to,
    { access: "write", format, force },
    workspace,
    (destination) => sortInbox(files, contract, destination, workspace),
  );
  // A run with nothing new still checks `freshness`.
  if (pending.length === 0) {
    const result = await load(contract, loaded, options);
    result.tables[contract.name]?.notices.push(...leftOutNotices(given));
    return { ...result, files: [] };
  }

  const results: FileResult[] = [];
  for (const file of pending) {
    signal?.throwIfAborted();
    const result = await timed(async () => {
      await checkReadable(file, options);
      return load(contract, file, options);
    }).catch((error) => {
      const count = results.filter(({ status }) => status === "published").length;
      const message = `Stopped at ${file.name}. Published before it: ${plural(count, "file")}.`;
      onProgress?.({ kind: "notice", message });
      throw error;
    });
    results.push({ input: file.name, ...result });
    onProgress?.({ kind: "progress", task: "loading files", done: results.length, total: pending.length });
  }

  const skipped = results.filter(({ status }) => status === "unchanged");
  const table = {
    ...totalOf(results, contract),
    alreadyLoaded: [...loaded.map(({ name }) => name), ...skipped.map(({ input }) => input)],
    notices: leftOutNotices(given),
  };
  const staleRecipes = [...new Set(results.flatMap((result) => result.staleRecipes ?? []))];
  return {
    status: WORST_FIRST.find((worst) => results.some(({ status }) => status === worst)) ?? "unchanged",
    tables: { [contract.name]: table },
    files: results.filter(({ status }) => status !== "unchanged"),
    ...(staleRecipes.length > 0 && { staleRecipes }),
  };
}

/** A file that is gone, locked or cannot be fetched fails alone. */
async function checkReadable(file: InputFile, { signal }: LoadOptions): Promise<void> {
  if (file.identity !== undefined) return;
  try {
    await access(await file.path(), constants.R_OK);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof RefusedError) throw error;
    throw new RefusedError(`${file.name} cannot be read: ${messageOf(error)}`, { code: "unavailable" });
  }
}

/** The counts of the files that were published, and the table as the last of them left it. */
function totalOf(results: readonly FileResult[], { name }: Contract): TableResult {
  const total = emptyResult();
  for (const { status, tables } of results) {
    const table = tables[name];
    if (status !== "published" || !table) continue;
    for (const count of SUMMED)
      if (table[count] !== undefined) total[count] = (total[count] ?? 0) + table[count];
    total.inputs.push(...table.inputs);
    Object.assign(total, { rows: table.rows, locations: table.locations, sensitive: table.sensitive });
  }
  return total;
}
