import { createWriteStream } from "node:fs";
import { Readable, Writable } from "node:stream";
import { ZipWriter } from "@zip.js/zip.js";

/** Writes a zip of one member, whose size stands in a ZIP64 field as that of Receita's largest does. */
export async function writeZip(path: string, member: string, chunks: Iterable<Buffer>): Promise<void> {
  const zip = new ZipWriter(Writable.toWeb(createWriteStream(path)), {
    zip64: true,
    useWebWorkers: false,
    // A fixed date makes the same month the same bytes.
    lastModDate: new Date(1980, 0, 1),
    extendedTimestamp: false,
  });
  await zip.add(member, Readable.toWeb(Readable.from(chunks)) as ReadableStream);
  await zip.close();
}
