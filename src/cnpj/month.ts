import { RefusedError } from "../errors.js";
import type { InputFile } from "../read/inputs/inputs.js";
import type { ZipMember } from "../read/inputs/zip.js";
import { plural, quotedList } from "../text.js";
import { stampOf, TABLES } from "./layout.js";

/** A month's zips, wherever they are. */
export interface Month {
  name: string;
  file(zip: string): InputFile;
}

export function lacking(zips: readonly string[]): string {
  return `lacks ${plural(zips.length, "zip")} (${zips.slice(0, 12).join(", ")}${zips.length > 12 ? ", …" : ""})`;
}

/** Checks that a month's zips have the expected members, all extracted on the same day. */
export class MonthCheck {
  /** Set once zips of two extractions were seen, as while Receita uploads a month again. */
  isMixed = false;
  private first: { zip: string; stamp: string } | undefined;

  get stamp(): string | undefined {
    return this.first?.stamp;
  }

  noteStamp(zip: string, stamp: string | undefined): void {
    if (stamp === undefined) return;
    this.first ??= { zip, stamp };
    if (stamp === this.first.stamp) return;
    this.isMixed = true;
    throw new RefusedError(
      `The zips are of different extractions: ${this.first.zip} is stamped ${this.first.stamp}, and ${zip} ${stamp}. ` +
        "Run this again when all are of one month.",
    );
  }

  /** Returns the zip's one member. */
  noteMembers(zip: string, members: readonly ZipMember[]): ZipMember {
    const marker = TABLES.find(({ zips }) => zips.includes(zip))?.marker ?? "";
    const [member] = members;
    if (members.length !== 1 || !member?.name.toUpperCase().includes(marker)) {
      const found = quotedList(members.map(({ name }) => name)) || "nothing";
      throw new RefusedError(
        `${zip} should hold one file with ${marker} in its name, and holds ${found}. Check that it is Receita's own.`,
      );
    }
    this.noteStamp(zip, stampOf(member.name));
    return member;
  }
}
