import { createWriteStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createTarDecoder } from "modern-tar";
import { codeOf, messageOf, RefusedError } from "../../errors.js";
import type { Scratch } from "../../runtime/scratch.js";

export interface TarContent {
  files: { name: string; size: number; path: string }[];
  /** The names of links and devices, which hold no data of their own. */
  links: string[];
}

/** A tar has no index, so its files are saved to scratch space in one pass. Their own names are never used as paths. */
export async function untar(
  chunks: AsyncIterable<Buffer>,
  name: string,
  scratch: Scratch,
): Promise<TarContent> {
  const content: TarContent = { files: [], links: [] };
  try {
    const bytes = Readable.toWeb(
      Readable.from(copies(chunks), { objectMode: false }),
    ) as ReadableStream<Uint8Array>;
    const entries = bytes.pipeThrough(createTarDecoder({ strict: true }));
    for await (const { header, body } of entries) {
      const member = header.name.replace(/^\.\//, "");
      if (header.type === "file") {
        const path = scratch.path("unpacked");
        await pipeline(body, createWriteStream(path));
        content.files.push({ name: member, size: header.size, path });
      } else {
        if (header.type !== "directory") content.links.push(member);
        await body.cancel();
      }
    }
  } catch (error) {
    if (error instanceof RefusedError || codeOf(error) === "ENOSPC") throw error;
    throw new RefusedError(
      `${name}: the tar is cut short or damaged (${messageOf(error).replace(/\.$/, "")}). Get the file again.`,
      { code: "damaged" },
    );
  }
  return content;
}

/** The decoder keeps chunks, and their source reuses them. */
async function* copies(chunks: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) yield new Uint8Array(chunk);
}
