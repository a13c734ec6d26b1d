import { cp, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { ifMissing, UsageError } from "./errors.js";
import { PACKS_DIR } from "./package.js";

export interface InitResult {
  dir: string;
  /** The files written, from `dir`. */
  files: string[];
}

/** Copies a pack for the user to edit. No file is overwritten without `force`. */
export async function init(
  pack: string,
  dir: string = pack,
  { force = false }: { force?: boolean } = {},
): Promise<InitResult> {
  const packs = await readdir(PACKS_DIR);
  if (!packs.includes(pack))
    throw new UsageError(`There is no pack "${pack}". Choose one of ${packs.join(", ")}.`);
  const source = join(PACKS_DIR, pack);
  const copies = new Map<string, string>();
  for (const packed of (await readdir(source, { recursive: true })).sort()) {
    if ((await stat(join(source, packed))).isDirectory()) continue;
    // npm leaves files named .gitignore out of a package.
    const file = packed === "gitignore" ? ".gitignore" : packed;
    if (!force && (await stat(join(dir, file)).catch(ifMissing))) {
      throw new UsageError(
        `${join(dir, file)} exists. Choose another folder, or pass --force to overwrite it.`,
      );
    }
    copies.set(file, join(source, packed));
  }
  await Promise.all([...copies].map(([file, from]) => cp(from, join(dir, file))));
  return { dir, files: [...copies.keys()] };
}
