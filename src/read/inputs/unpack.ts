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
  /** The first bytes, in hex. */
  signature: string;
  /** The content as a file. An archive's member is written to scratch space for this. */
  path(): Promise<string>;
  /** What its zip also held, and is not read. */
  leftOut?: LeftOut[];
}

/** A file in a zip or gzip. */
type Member = Omit<Content, "signature" | "path">;

const CHUNK_BYTES = 1 << 20;
const PEEK_BYTES = 1 << 18;
const MAX_NESTING = 3;
export const MAX_WORKBOOK_BYTES = 500e6;

/** What comes in a zip beside the data. Any other name, such as `notes.txt` or `readme.csv`, may hold rows and is read. */
const DOCUMENT =
  /\.(md|pdf|docx?|odt|rtf|html?|png|jpe?g|gif|md5|sha\d+)$|(^|\/)(read[-_ ]?me|leia[-_ ]?me|licen[cs]e|changelog)(\.txt)?$/i;

const GZIP_SIGNATURE = /^1f8b/;
export const ZIP_SIGNATURE = /^504b0(304|506)/;
/** Microsoft's container for .xls files, and for encrypted .xlsx files. */
const OLE_SIGNATURE = /^d0cf11e0/;
const SIGNATURE_BYTES = 5;

/** What a file holds: itself, or the files zipped or gzipped in it. An archive is told by its content, never by its name. */
export async function* unpack(path: string, name: string, scratch: Scratch): AsyncGenerator<Content> {
  const { head, size } = peek(path);
  const expansion = new Expansion(name, size);

  async function* contentsOf(content: Content, depth: number): AsyncGenerator<Content> {
    const members = await membersOf(content, depth, expansion);
    if (!members) return yield content;
    for (const member of members) {
      const leftOut = content.leftOut?.concat(member.leftOut ?? []) ?? member.leftOut;
      const signature = await signatureOf(member);
      const save = async (): Promise<string> => {
        const copy = scratch.path("unpacked");
        await pipe(member.chunks(), createWriteStream(copy));
        return copy;
      };
      let saving: Promise<string> | undefined;
      yield* contentsOf({ ...member, leftOut, signature, path: () => (saving ??= save()) }, depth + 1);
    }
  }

  const signature = head.toString("hex", 0, SIGNATURE_BYTES);
  const chunks = (): AsyncIterable<Buffer> => (head.length === size ? only(head) : fileChunks(path));
  yield* contentsOf({ name, size, signature, chunks, path: async () => path }, 0);
}

/** The files in an archive, or nothing if the content is no archive. */
async function membersOf(
  { name, signature, path }: Content,
  depth: number,
  expansion: Expansion,
): Promise<Member[] | undefined> {
  if (OLE_SIGNATURE.test(signature))
    throw new RefusedError(
      `${name}: this is an old or encrypted Excel file. Save it as .xlsx or CSV, with no password.`,
    );
  const isZip = ZIP_SIGNATURE.test(signature);
  if (!isZip && !GZIP_SIGNATURE.test(signature)) return undefined;
  if (depth > MAX_NESTING)
    throw new RefusedError(`${name}: archives are nested more than ${MAX_NESTING} deep. Unpack it first.`);
  const file = await path();
  return isZip ? zipData(file, name, expansion) : [{ name, chunks: () => gunzip(file, name, expansion) }];
}

/** A zip's data files, or nothing if the zip is a workbook. */
async function zipData(path: string, name: string, expansion: Expansion): Promise<Member[] | undefined> {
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
  return undefined;
}

async function signatureOf(member: Member): Promise<string> {
  for await (const head of member.chunks()) return head.toString("hex", 0, SIGNATURE_BYTES);
  return "";
}

/** A file's size and its start, which is all of a small one. It is synchronous, since for many small files that is faster. */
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

/** Reads ahead into two alternating buffers. A fresh one for each chunk would keep the garbage collector busy. */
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
