import { closeSync, createWriteStream, fstatSync, openSync, readSync, statSync } from "node:fs";
import { pipeline as pipe } from "node:stream/promises";
import { RefusedError } from "../../errors.js";
import { fileChunks } from "../../runtime/file-chunks.js";
import type { Scratch } from "../../runtime/scratch.js";
import { quotedList } from "../../text.js";
import { Expansion } from "./expansion.js";
import { gunzip } from "./gzip.js";
import { isHiddenOrPartial, type LeftOut } from "./left-out.js";

/** One input with its wrapping taken off. */
export interface Content {
  name: string;
  /** Unknown for gzip until it is read. */
  size?: number;
  /** Each chunk lasts until the next is asked for. */
  chunks(chunkBytes?: number): AsyncIterable<Buffer>;
  /** Where another thread finds the same bytes, if it can. */
  location?: Location;
  /** The first bytes, in hex. */
  signature: string;
  /** The content as a file. An archive's member is written to scratch space for this. */
  path(): Promise<string>;
  /** What its archive also held, and is not read. */
  leftOut?: LeftOut[];
}

/** `name` is an archive's, for messages. */
export type Location =
  | { kind: "file"; path: string }
  | { kind: "gzip"; path: string; name: string }
  | { kind: "zip"; path: string; name: string; member: number };

/** A file in an archive. It has a path if it is already in scratch space. */
type Member = Omit<Content, "signature" | "path"> & Partial<Pick<Content, "path">>;

const PEEK_BYTES = 1 << 18;
const MAX_NESTING = 3;
/** A thread reads a zip's whole directory to find one member. */
const MAX_LOCATED_MEMBERS = 1000;
/** Enough packed bytes to give a member's head. */
const HEAD_CHUNK_BYTES = 1 << 14;

/** What comes in an archive beside the data. Any other name, such as `notes.txt` or `readme.csv`, may hold rows and is read. */
const DOCUMENT =
  /\.(md|pdf|docx?|odt|rtf|html?|png|jpe?g|gif|md5|sha\d+)$|(^|\/)(read[-_ ]?me|leia[-_ ]?me|licen[cs]e|changelog)(\.txt)?$/i;

const GZIP_SIGNATURE = /^1f8b/;
export const ZIP_SIGNATURE = /^504b0(304|506)/;
/** Microsoft's container for .xls files, and for encrypted .xlsx files. */
const OLE_SIGNATURE = /^d0cf11e0/;
const SIGNATURE_BYTES = 5;
/** A tar's mark stands within its first header. */
const TAR_MARK = /^.{257}ustar( {2})?\0/s;
const HEAD_BYTES = 265;

/** What a file holds: itself, or the files in it if it is a zip, gzip or tar. An archive is told by its content, never by its name. */
export async function* unpack(path: string, name: string, scratch: Scratch): AsyncGenerator<Content> {
  const { head, size } = peek(path);
  const expansion = new Expansion(name, size);

  async function* contentsOf(member: Member, start: Buffer, depth: number): AsyncGenerator<Content> {
    const save = async (): Promise<string> => {
      const copy = scratch.path("unpacked");
      await pipe(member.chunks(), createWriteStream(copy));
      return copy;
    };
    let saving: Promise<string> | undefined;
    const signature = start.toString("hex", 0, SIGNATURE_BYTES);
    const content = { path: () => (saving ??= save()), ...member, signature };
    const members = await membersOf(content, start, depth);
    if (!members) return yield content;
    for (const inner of members) {
      const leftOut = content.leftOut?.concat(inner.leftOut ?? []) ?? inner.leftOut;
      yield* contentsOf({ ...inner, leftOut }, await headOf(inner), depth + 1);
    }
  }

  /** The files in an archive, or nothing if the content is no archive. */
  async function membersOf(content: Content, start: Buffer, depth: number): Promise<Member[] | undefined> {
    const { name, signature } = content;
    if (OLE_SIGNATURE.test(signature))
      throw new RefusedError(
        `${name}: this is an old or encrypted Excel file. Save it as .xlsx or CSV, with no password.`,
        { code: "unsupported" },
      );
    const isZip = ZIP_SIGNATURE.test(signature);
    const isTar = TAR_MARK.test(start.toString("latin1", 0, HEAD_BYTES));
    if (!isZip && !isTar && !GZIP_SIGNATURE.test(signature)) return undefined;
    if (depth > MAX_NESTING)
      throw new RefusedError(`${name}: archives are nested more than ${MAX_NESTING} deep. Unpack it first.`, {
        code: "too_large",
      });
    if (isTar) return tarData(content, scratch);
    const file = await content.path();
    if (isZip) return zipData(file, name, expansion);
    // An inner gzip counts toward the expansion of what holds it, which only this thread knows.
    const location = depth === 0 ? ({ kind: "gzip", path, name } as const) : undefined;
    return [{ name, location, chunks: () => gunzip(file, name, expansion) }];
  }

  const chunks = (): AsyncIterable<Buffer> => (head.length === size ? only(head) : fileChunks(path));
  yield* contentsOf(
    { name, size, chunks, location: { kind: "file", path }, path: async () => path },
    head,
    0,
  );
}

export async function* chunksAt(location: Location): AsyncGenerator<Buffer> {
  const { path } = location;
  if (location.kind === "file") return yield* fileChunks(path);
  const { name } = location;
  if (location.kind === "gzip") return yield* gunzip(path, name, new Expansion(name, statSync(path).size));
  const { zipMembers } = await import("./zip.js");
  yield* ((await zipMembers(path, name))[location.member] as Member).chunks();
}

async function tarData({ name, chunks }: Content, scratch: Scratch): Promise<Member[]> {
  const { untar } = await import("./tar.js");
  const { files, links } = await untar(chunks(), name, scratch);
  const members = files.map(({ path, ...file }) => ({
    ...file,
    chunks: () => fileChunks(path),
    location: { kind: "file", path } as const,
    path: async () => path,
  }));
  return dataFiles(
    members,
    name,
    "tar",
    links.map((link) => ({ kind: "link", name: `${name}/${link}` })),
  );
}

/** The members that may hold rows, each named under its archive. The others are added to `skipped`. */
function dataFiles(members: Member[], name: string, kind: "zip" | "tar", skipped: LeftOut[] = []): Member[] {
  if (members.length === 0)
    throw new RefusedError(`${name}: the ${kind} holds no file. Check the export that made it.`, {
      code: "empty",
    });
  const files = members.filter((member) => !DOCUMENT.test(member.name));
  const finished = files.filter((member) => !member.name.split("/").some(isHiddenOrPartial));
  // Some exports zip their one file under its temporary name.
  const data = finished.length > 0 ? finished : files;
  if (data.length === 0)
    throw new RefusedError(
      `${name}: the ${kind} holds no data, only ${quotedList(members.map((member) => member.name))}. Check the export that made it.`,
      { code: "empty" },
    );
  const isData = new Set(data);
  const leftOut = members
    .filter((member) => !isData.has(member))
    .map(
      (member): LeftOut => ({
        kind: DOCUMENT.test(member.name) ? "document" : "file",
        name: `${name}/${member.name}`,
      }),
    )
    .concat(skipped);
  return data.map((member) => ({ ...member, name: `${name}/${member.name}`, leftOut }));
}

/** A zip's data files, or nothing if the zip is a workbook. */
async function zipData(path: string, name: string, expansion: Expansion): Promise<Member[] | undefined> {
  const { zipMembers } = await import("./zip.js");
  const members = await zipMembers(path, name);
  // A member is cut off at its declared size, so that size can be trusted.
  const size = members.reduce((sum, member) => sum + member.size, 0);
  expansion.note(path, size);
  const holds = (part: string): boolean => members.some((member) => member.name === part);
  if (holds("mimetype") && holds("content.xml"))
    throw new RefusedError(`${name}: this is an OpenDocument file. Save it as .xlsx or CSV.`, {
      code: "unsupported",
    });
  if (holds("[Content_Types].xml")) return undefined;
  const located = members.map(
    (each, member): Member => ({ ...each, location: { kind: "zip", path, name, member } }),
  );
  return dataFiles(members.length <= MAX_LOCATED_MEMBERS ? located : members, name, "zip");
}

async function headOf(member: Member): Promise<Buffer> {
  for await (const chunk of member.chunks(HEAD_CHUNK_BYTES))
    return Buffer.from(chunk.subarray(0, HEAD_BYTES));
  return Buffer.alloc(0);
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
