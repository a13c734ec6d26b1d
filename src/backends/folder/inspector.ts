import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { isWhole, isWithin, type Part, type StoredTable } from "../../database/catalog.js";
import type { Write } from "../../database/write.js";
import { ifMissing, UsageError } from "../../errors.js";
import { fileChunks } from "../../runtime/file-chunks.js";
import { displayName } from "../../sql/column-type.js";
import type { FolderJournal } from "./journal.js";
import { fileOf } from "./paths.js";

/** Checks a folder's catalog against its files: by size in every run, and by checksum on a recount. */
export class FolderInspector {
  constructor(
    protected readonly address: string,
    protected readonly journal: FolderJournal,
  ) {}

  isMissing(part: Part): boolean {
    return this.journal.sizeOf(fileIn(part)) === undefined;
  }

  faultOf(table: StoredTable, parts: readonly Part[] = table.parts): string | undefined {
    const part = parts.find((each) => this.journal.sizeOf(fileIn(each)) !== each.sizeBytes);
    return part && this.describe(table, part);
  }

  async admit({ previous, kept, cleared, part, role }: Write, force: boolean): Promise<void> {
    if (!previous) return;
    const overwritten = force ? [] : cleared;
    // All tables share crivo's own, where one's fault must not stop another.
    const needed = kept?.parts.filter(
      (each) => !cleared.includes(each) && (role !== "state" || isWithin(each, part)),
    );
    const fault = this.faultOf(previous, [...overwritten, ...(needed ?? [])]);
    if (fault) throw new UsageError(fault);
    // An edit can leave a CSV file its size.
    if (previous.format === "csv") await this.recount(previous, overwritten);
    if (kept && role === "data" && !force) await this.refuseStrays(kept);
  }

  async recount(table: StoredTable, chosen: readonly Part[]): Promise<number[]> {
    for (const part of chosen) {
      if (part.checksum === undefined) continue;
      if ((await checksumOf(this.journal.current(fileIn(part)))) !== part.checksum)
        throw new UsageError(this.describe(table, part));
    }
    return table.parts.map(({ rows }) => rows);
  }

  /** Other programs read every file in a table's folder, so rows that crivo cannot see could be loaded twice. */
  private async refuseStrays(table: StoredTable): Promise<void> {
    const [first] = table.parts;
    if (!first || isWhole(first.key)) return;
    const folder = dirname(fileOf(table, first.key, "parquet"));
    const known = new Set(table.parts.map(fileIn));
    const stray = (await readdir(join(this.journal.root, folder)).catch(ifMissing))?.find(
      (name) => /^[^._]/.test(name) && name.endsWith(`.${table.format}`) && !known.has(`${folder}/${name}`),
    );
    if (stray === undefined) return;
    throw new UsageError(
      `${folder}/${stray} in ${this.address} lies among the files of ${displayName(table)}, but crivo has no record of it. Move it out of that folder, and load it if the table lacks its rows.`,
    );
  }

  private describe(table: StoredTable, part: Part): string {
    const subject = `${part.file} in ${this.address}, which holds ${isWhole(part.key) ? "" : "a part of "}${displayName(table)},`;
    if (this.isMissing(part))
      return `${subject} is missing. Put it back; or, if it is gone for good, load the table with --force to go on without it.`;
    return `${subject} has changed since crivo wrote it. Restore it; or move it out of the folder, and load its rows again with --force.`;
  }
}

export async function checksumOf(path: string): Promise<number> {
  let checksum = 0;
  for await (const chunk of fileChunks(path)) checksum = crc32(chunk, checksum);
  return checksum;
}

/** The catalog's type serves databases too, but in a folder every part has a file. */
export function fileIn(part: Part): string {
  return part.file as string;
}
