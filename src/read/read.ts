import type { InputIdentity } from "../database/catalog.js";
import type { Executor } from "../database/executor.js";
import type { Workspace } from "../runtime/workspace.js";
import type { Batch } from "./batch.js";
import { readFiles } from "./files.js";
import type { Layout } from "./header.js";
import { KnownContent } from "./inputs/fingerprint.js";
import type { InputFile } from "./inputs/inputs.js";
import { areTables, readTables, sendBatch } from "./inputs/tables.js";
import { unpack } from "./inputs/unpack.js";

/** Whether the files hold exactly this content, in this order. Reads them only if the sizes allow it. */
export async function haveContent(
  files: InputFile[],
  expected: readonly InputIdentity[],
  { scratch }: Workspace,
): Promise<boolean> {
  if (files.every((file) => file.identity !== undefined)) {
    return (
      [...new Set(expected.map((input) => input.fingerprint))].join() ===
      files.map((file) => file.identity).join()
    );
  }
  const seen = new Set<string>();
  const known = new KnownContent(expected);
  for (const file of files) {
    for await (const content of unpack(await file.path(), file.name, scratch)) {
      const match = await known.find(content);
      if (!match || (!seen.has(match.fingerprint) && match !== expected[seen.size])) return false;
      seen.add(match.fingerprint);
    }
  }
  return seen.size === expected.length;
}

/** Reads the files, but no content twice, and none that is in `known`. */
export async function readBatch(
  files: InputFile[],
  layout: Layout,
  known: readonly InputIdentity[],
  workspace: Workspace,
  executor: Executor,
): Promise<Batch> {
  if (areTables(files)) return readTables(files, layout, known, executor);
  const batch = await readFiles(files, layout, known, workspace);
  return executor.isEmbedded ? batch : sendBatch(batch, layout, executor);
}
