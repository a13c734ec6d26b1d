import { createReadStream } from "node:fs";
import { crc32 } from "node:zlib";
import { UsageError } from "../errors.js";
import { displayName } from "../sql/column-type.js";
import { isWhole, isWithin, type Part, type StoredTable } from "./catalog.js";
import type { FolderJournal } from "./folder-journal.js";
import type { Inspector, Write } from "./store.js";

/** Checks a folder's catalog against its files: by size in every run, and by checksum on a recount. */
export class FolderInspector implements Inspector {
  constructor(
    private readonly address: string,
    private readonly journal: FolderJournal,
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
  }

  async recount(table: StoredTable, chosen: readonly Part[]): Promise<number[]> {
    for (const part of chosen) {
      if (part.checksum === undefined) continue;
      if ((await checksumOf(this.journal.current(fileIn(part)))) !== part.checksum)
        throw new UsageError(this.describe(table, part));
    }
    return table.parts.map(({ rows }) => rows);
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
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 }))
    checksum = crc32(chunk, checksum);
  return checksum;
}

/** The catalog's type serves databases too, but in a folder every part has a file. */
export function fileIn(part: Part): string {
  return part.file as string;
}
