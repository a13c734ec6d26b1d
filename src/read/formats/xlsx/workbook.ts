import { buffer } from "node:stream/consumers";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import readWorkbook from "read-excel-file/node";
import { messageOf, RefusedError } from "../../../errors.js";
import { type ZipMember, zipMembers } from "../../inputs/zip.js";
import { timestampText } from "../../value-text.js";

/** A number keeps the digits that the file has. */
export type Cell = string | boolean | Date | { digits: string } | null;

export interface Sheet {
  sheet: string;
  data: Cell[][];
}

const ERROR_TYPE = ' t="e"';

export async function readSheets(path: string, name: string): Promise<Sheet[]> {
  const source = await withErrorsAsText(path, name);
  try {
    // The library's types know neither `parseNumber`'s result nor that a date cell is an instance.
    return (await readWorkbook(source, {
      trim: false,
      parseNumber: (digits) => ({ digits }),
    })) as unknown as Sheet[];
  } catch (error) {
    throw new RefusedError(
      `${name}: the workbook cannot be read: ${messageOf(error)}. Save it again as .xlsx or CSV.`,
    );
  }
}

/** The library reads a cell such as `#DIV/0!` as empty, which would publish it as NULL. */
async function withErrorsAsText(path: string, name: string): Promise<string | Buffer> {
  const members = (await zipMembers(path, name)).filter((member) => /\.(xml|rels)$/.test(member.name));
  if (!(await haveErrorCells(members))) return path;
  const zip = new ZipWriter(new Uint8ArrayWriter(), { level: 0, useWebWorkers: false });
  for (const member of members) {
    const xml = (await buffer(member.chunks()))
      .toString("latin1")
      .replace(/(<(?:\w+:)?c(?: [^>]*?)?) t="e"/g, '$1 t="str"');
    await zip.add(member.name, new Uint8ArrayReader(new Uint8Array(Buffer.from(xml, "latin1"))));
  }
  return Buffer.from(await zip.close());
}

async function haveErrorCells(members: readonly ZipMember[]): Promise<boolean> {
  for (const member of members.filter(({ name }) => name.includes("worksheets/"))) {
    let tail = "";
    for await (const chunk of member.chunks()) {
      const seam = tail + chunk.toString("latin1", 0, ERROR_TYPE.length);
      if (seam.includes(ERROR_TYPE) || chunk.includes(ERROR_TYPE)) return true;
      tail = chunk.subarray(-ERROR_TYPE.length).toString("latin1");
    }
  }
  return false;
}

export function isNumber(cell: Cell | undefined): boolean {
  return typeof cell === "object" && cell !== null && "digits" in cell;
}

export function cellText(cell: Cell): string {
  if (cell === null || typeof cell !== "object") return String(cell ?? "");
  if (cell instanceof Date) {
    // A time is stored as a fraction of a day, which can come back a millisecond short.
    const rounded = new Date(Math.round(cell.getTime() / 10) * 10);
    return Number.isNaN(rounded.getTime()) ? "#DATE!" : timestampText(rounded).replace(/ 00:00:00$/, "");
  }
  if (/^-?\d+$/.test(cell.digits)) return cell.digits;
  // A spreadsheet keeps 15 digits; the file may have two more, of binary noise.
  const value = Number(cell.digits);
  return String(cell.digits.length > 15 ? Number(value.toPrecision(15)) : value);
}
