import { closeSync, createReadStream, createWriteStream, fstatSync, openSync, readSync } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { pipeline as pipe } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { inBackground, messageOf, RefusedError } from "../../errors.js";
import type { Scratch } from "../../runtime/scratch.js";
import { quotedList } from "../../text.js";
import { Expansion } from "./expansion.js";
import { isHiddenOrPartial, type LeftOut } from "./left-out.js";

/** One input with its wrapping taken off. */
export interface Content {
  name: string;
  /** Unknown for gzip until it is read. */
  size?: number;
  /** Each chunk lasts until the next is asked for. */
  chunks(): AsyncIterable<Buffer>;
  /** A format that must be read from a file, and that file. Text is streamed instead. */
  stored?: { format: "parquet" | "xlsx"; path: string };
  /** What its zip also held, and is not read. */
  leftOut?: LeftOut[];
}

const CHUNK_BYTES = 1 << 20;
const PEEK_BYTES = 1 << 18;
const MAX_NESTING = 3;
export const MAX_WORKBOOK_BYTES = 500e6;

/** What comes in a zip beside the data. Any other name, such as `notes.txt` or `readme.csv`, may hold rows and is read. */
const DOCUMENT =
  /\.(md|pdf|docx?|odt|rtf|html?|png|jpe?g|gif|md5|sha\d+)$|(^|\/)(read[-_ ]?me|leia[-_ ]?me|licen[cs]e|changelog)(\.txt)?$/i;

const SIGNATURES = [
  ["gzip", /^1f8b/],
  ["zip", /^504b0(304|506)/],
  ["parquet", /^5041523115|^50415231$/],
  ["xls", /^d0cf11e0/],
] as const;

function kindOf(head: Buffer): (typeof SIGNATURES)[number][0] | undefined {
  const hex = head.toString("hex", 0, 5);
  return SIGNATURES.find(([, signature]) => signature.test(hex))?.[0];
}

/** What a file holds: itself, or the files zipped or gzipped in it. Formats are told by content, never by name. */
export async function* unpack(
  path: string,
  name: string,
  scratch: Scratch,
  outer?: Expansion,
  depth = 0,
): AsyncGenerator<Content> {
  if (depth > MAX_NESTING)
    throw new RefusedError(`${name}: archives are nested more than ${MAX_NESTING} deep. Unpack it first.`);
  const { head, size } = peek(path);
  const kind = kindOf(head);
  const file: Content = { name, size, chunks: () => (head.length === size ? only(head) : fileChunks(path)) };
  if (kind === undefined) return yield file;
  if (kind === "parquet") return yield { ...file, stored: { format: kind, path } };
  if (kind === "xls")
    throw new RefusedError(
      `${name}: this is an old or encrypted Excel file. Save it as .xlsx or CSV, with no password.`,
    );

  const expansion = outer ?? new Expansion(name, size);
  const members: Content[] | "xlsx" =
    kind === "gzip"
      ? [{ name, chunks: () => gunzip(path, name, expansion) }]
      : await zipContents(path, name, expansion);
  if (members === "xlsx") return yield { ...file, stored: { format: "xlsx", path } };
  for (const member of members) {
    if (!(await needsFile(member))) {
      yield member;
      continue;
    }
    const inner = scratch.path("unpacked");
    await pipe(member.chunks(), createWriteStream(inner));
    for await (const content of unpack(inner, member.name, scratch, expansion, depth + 1))
      yield { ...content, leftOut: [member.leftOut ?? [], content.leftOut ?? []].flat() };
  }
}

async function zipContents(path: string, name: string, expansion: Expansion): Promise<Content[] | "xlsx"> {
  const { zipMembers } = await import("./zip.js");
  const members = await zipMembers(path, name);
  if (members.length === 0)
    throw new RefusedError(`${name}: the zip holds no file. Check the export that made it.`);
  // A member is cut off at its declared size, so that size can be trusted.
  const size = members.reduce((sum, member) => sum + member.size, 0);
  expansion.note(path, size);
  const holds = (part: string): boolean => members.some((member) => member.name === part);
  if (holds("mimetype") && holds("content.xml"))
    throw new RefusedError(`${name}: this is an OpenDocument file. Save it as .xlsx or CSV.`);
  if (!holds("[Content_Types].xml")) {
    const files = members.filter((member) => !DOCUMENT.test(member.name));
    const finished = files.filter((member) => !member.name.split("/").some(isHiddenOrPartial));
    // Some exports zip their one file under its temporary name.
    const data = finished.length > 0 ? finished : files;
    const isData = new Set(data);
    const leftOut = members
      .filter((member) => !isData.has(member))
      .map(
        (member): LeftOut => ({
          kind: DOCUMENT.test(member.name) ? "document" : "file",
          name: `${name}/${member.name}`,
        }),
      );
    if (data.length === 0)
      throw new RefusedError(
        `${name}: the zip holds no data, only ${quotedList(members.map((member) => member.name))}. Check the export that made it.`,
      );
    return data.map((member) => ({ ...member, name: `${name}/${member.name}`, leftOut }));
  }
  if (size > MAX_WORKBOOK_BYTES) {
    throw new RefusedError(
      `${name}: the workbook unpacks to more than 500 MB, and is read in memory. Save the sheet as CSV.`,
    );
  }
  return "xlsx";
}

async function needsFile(content: Content): Promise<boolean> {
  for await (const head of content.chunks()) return kindOf(head) !== undefined;
  return false;
}

/** A file's size and its start, which is all of a small one. Among many such, waiting for a thread would cost more than the reading. */
function peek(path: string): { head: Buffer; size: number } {
  const descriptor = openSync(path, "r");
  try {
    const { size } = fstatSync(descriptor);
    const head = Buffer.allocUnsafe(Math.min(size, PEEK_BYTES));
    return { head: head.subarray(0, readSync(descriptor, head)), size };
  } finally {
    closeSync(descriptor);
  }
}

async function* only(chunk: Buffer): AsyncGenerator<Buffer> {
  yield chunk;
}

/** Reads ahead into two buffers in turn. A fresh one for each chunk would keep the garbage collector busy. */
async function* fileChunks(path: string): AsyncGenerator<Buffer> {
  const handle = await open(path);
  try {
    let spare = Buffer.allocUnsafeSlow(CHUNK_BYTES);
    let read = await handle.read(Buffer.allocUnsafeSlow(CHUNK_BYTES), 0, CHUNK_BYTES);
    while (read.bytesRead > 0) {
      const next = inBackground(handle.read(spare, 0, CHUNK_BYTES));
      yield read.buffer.subarray(0, read.bytesRead);
      spare = read.buffer;
      read = await next;
    }
  } finally {
    await handle.close();
  }
}

async function* gunzip(path: string, name: string, expansion: Expansion): AsyncGenerator<Buffer> {
  const inflater = createGunzip({ chunkSize: CHUNK_BYTES });
  let size = 0;
  try {
    for await (const chunk of pipeline(
      createReadStream(path, { highWaterMark: CHUNK_BYTES }),
      inflater,
      () => {},
    )) {
      size += chunk.length;
      expansion.note(path, size, inflater.bytesWritten);
      yield chunk;
    }
  } catch (error) {
    if (error instanceof RefusedError) throw error;
    throw new RefusedError(
      `${name}: the gzip is cut short or damaged (${messageOf(error)}). Get the file again.`,
    );
  }
}
