import type { Contract } from "../../contract/model.js";
import { type InputIdentity, loadsOf } from "../../database/catalog.js";
import type { Destination } from "../../destination/destination.js";
import { checkpoint } from "../../options.js";
import { KnownContent } from "../../read/inputs/fingerprint.js";
import type { InputFile } from "../../read/inputs/inputs.js";
import { unpack } from "../../read/inputs/unpack.js";
import type { Workspace } from "../../runtime/workspace.js";
import { everyInputOf } from "./loads.js";

/** Sorts files, in one pass, into those whose rows the table holds and those that need a load. */
export async function sortInbox(
  files: readonly InputFile[],
  contract: Contract,
  destination: Destination,
  workspace: Workspace,
): Promise<{ loaded: InputFile[]; pending: InputFile[] }> {
  // The load itself decides about a batch from which rows were deleted by hand.
  const altered = await destination.alteredParts(contract, ({ provenance }) => provenance !== undefined);
  const short = new Set(altered.flatMap(({ deleted = 0, provenance }) => (deleted > 0 ? [provenance] : [])));
  const recorded = loadsOf(destination.table(contract))
    .filter((load) => !short.has(load))
    .flatMap(everyInputOf);
  const known = new KnownContent(recorded);
  // Empty files all look alike, so one counts as loaded only under its own name.
  const keys = new Set(recorded.map(({ name, fingerprint, isEmpty }) => fingerprint + (isEmpty ? name : "")));
  const isLoaded = ({ name, fingerprint }: InputIdentity): boolean =>
    keys.has(fingerprint) || keys.has(fingerprint + name);

  const loaded: InputFile[] = [];
  const pending: InputFile[] = [];
  for (const file of files) {
    await checkpoint(workspace.options);
    // A file that cannot be read is left for its load to refuse.
    const contents = await knownContents(file, known, workspace).catch(() => undefined);
    if (!contents?.every(isLoaded)) pending.push(file);
    // With its identity, a file is not read a second time.
    else loaded.push(contents.length === 1 ? { ...file, identity: contents[0]?.fingerprint } : file);
  }
  return { loaded, pending };
}

/** What the file holds, if all of it is known. */
async function knownContents(
  file: InputFile,
  known: KnownContent,
  { scratch }: Workspace,
): Promise<InputIdentity[] | undefined> {
  if (file.identity !== undefined) {
    const match = known.get(file.identity);
    return match && [{ ...match, name: file.name }];
  }
  const contents: InputIdentity[] = [];
  for await (const content of unpack(await file.path(), file.name, scratch)) {
    const match = await known.find(content);
    if (!match) return undefined;
    contents.push({ ...match, name: content.name });
  }
  return contents;
}
