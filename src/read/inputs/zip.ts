import { createReadStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { PassThrough, pipeline, Writable } from "node:stream";
import { crc32, createInflateRaw } from "node:zlib";
// This one-file build loads in half the time, which every thread pays.
import { type Entry, type FileEntry, Reader, ZipReader } from "@zip.js/zip.js/index.min.js";
import { messageOf, RefusedError } from "../../errors.js";
import { fileChunks } from "../../runtime/file-chunks.js";

export interface ZipMember {
  name: string;
  size: number;
  checksum: number;
  /** The member's bytes. Ends in an error when their length or checksum is not the declared one. */
  chunks(chunkBytes?: number): AsyncGenerator<Buffer>;
}

const STORED = 0;
const DEFLATED = 8;
const DEFLATED_64 = 9;
/** Smaller chunks cost more in hand-overs between zlib's thread and the reader's. */
const CHUNK_BYTES = 1 << 20;

async function readRange(path: string, position: number, length: number): Promise<Buffer> {
  const handle = await open(path);
  const { buffer, bytesRead } = await handle
    .read(Buffer.alloc(length), 0, length, position)
    .finally(() => handle.close());
  return buffer.subarray(0, bytesRead);
}

class FileReader extends Reader<string> {
  constructor(private readonly path: string) {
    super(path);
  }

  override async init(): Promise<void> {
    this.size = (await stat(this.path)).size;
  }

  override async readUint8Array(position: number, length: number): Promise<Uint8Array> {
    return new Uint8Array(
      await readRange(this.path, position, Math.max(0, Math.min(length, this.size - position))),
    );
  }
}

function damaged(name: string, cause: string): RefusedError {
  return new RefusedError(`${name}: the zip is cut short or damaged (${cause}). Get the file again.`, {
    code: "damaged",
  });
}

/** The files in a zip, without the folders and the litter of macOS and Windows. `name` is for messages. */
export async function zipMembers(path: string, name: string): Promise<ZipMember[]> {
  const entries = await new ZipReader(new FileReader(path), { filenameValidation: "tolerant" })
    .getEntries()
    .catch((error) => {
      throw damaged(name, messageOf(error));
    });
  return entries
    .filter((entry) => !entry.directory && !/(^|\/)(__MACOSX\/|\.DS_Store$|Thumbs\.db$)/.test(entry.filename))
    .map((entry) => ({
      name: entry.filename,
      size: entry.uncompressedSize,
      checksum: entry.signature ?? 0,
      chunks: (chunkBytes = CHUNK_BYTES) => inflate(path, entry, name, chunkBytes),
    }));
}

async function* inflate(
  path: string,
  entry: Entry,
  name: string,
  chunkBytes: number,
): AsyncGenerator<Buffer> {
  const { compressionMethod, compressedSize, uncompressedSize, encrypted } = entry;
  if (encrypted || ![STORED, DEFLATED, DEFLATED_64].includes(compressionMethod)) {
    const cause = encrypted ? "is encrypted" : `uses compression method ${compressionMethod}, not Deflate`;
    throw new RefusedError(`${name}: ${entry.filename} ${cause}. Unzip it and load the file itself.`, {
      code: "unsupported",
    });
  }
  if (compressedSize === 0 && uncompressedSize === 0) return;
  let size = 0;
  let checksum = 0;
  try {
    for await (const chunk of compressionMethod === DEFLATED_64
      ? inflate64(entry as FileEntry)
      : await inflateNatively(path, entry, chunkBytes)) {
      size += chunk.length;
      if (size > uncompressedSize) break;
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
  } catch (error) {
    throw damaged(name, messageOf(error));
  }
  if (size !== uncompressedSize || checksum !== entry.signature)
    throw damaged(name, `${entry.filename} fails its checksum`);
}

/** zlib inflates several times faster than the zip library, and off the main thread. */
async function inflateNatively(
  path: string,
  entry: Entry,
  chunkBytes: number,
): Promise<AsyncIterable<Buffer>> {
  const { compressionMethod, compressedSize, offset } = entry;
  const header = await readRange(path, offset, 30);
  const start = offset + header.length + header.readUInt16LE(26) + header.readUInt16LE(28);
  const end = start + compressedSize;
  if (compressionMethod === STORED)
    return createReadStream(path, { start, end: end - 1, highWaterMark: chunkBytes });
  // The file's buffers are reused, so the inflater must use up each before it asks for the next.
  const options = { chunkSize: chunkBytes, writableHighWaterMark: 1 };
  // A stream of bytes would copy the chunks that wait into one.
  const chunks = new PassThrough({ objectMode: true, highWaterMark: 1 });
  return pipeline(fileChunks(path, start, end, chunkBytes), createInflateRaw(options), chunks, () => {});
}

/** Windows writes Deflate64 for large files, and zlib cannot read it. */
function inflate64(entry: FileEntry): AsyncIterable<Buffer> {
  const output = new PassThrough();
  entry.getData(Writable.toWeb(output), { useWebWorkers: false }).catch((error) => output.destroy(error));
  return output;
}
