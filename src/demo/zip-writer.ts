import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { crc32, createDeflateRaw } from "node:zlib";

export interface ZipOptions {
  /** zlib's, from 1 (fastest) to 9. */
  level?: number;
}

const IN_ZIP64 = 0xffff_ffff;

/** Little-endian fields, each as its width in bytes and its value. */
function fields(...pairs: [width: 2 | 4 | 8, value: number][]): Buffer {
  return Buffer.concat(
    pairs.map(([width, value]) => {
      const bytes = Buffer.alloc(8);
      bytes.writeBigUInt64LE(BigInt(value));
      return bytes.subarray(0, width);
    }),
  );
}

/** Writes a zip of one member, whose size stands in a ZIP64 field as that of Receita's largest does. */
export async function writeZip(
  path: string,
  member: string,
  chunks: Iterable<Buffer>,
  { level = 6 }: ZipOptions = {},
): Promise<void> {
  const name = Buffer.from(member);
  let size = 0;
  let packed = 0;
  let checksum = 0;
  const common = (): Buffer =>
    fields(
      [2, 45],
      [2, 0],
      [2, 8],
      [4, 0x0021_0000],
      [4, checksum],
      [4, IN_ZIP64],
      [4, IN_ZIP64],
      [2, name.length],
      [2, 20],
    );
  const sizes = (): Buffer => fields([2, 1], [2, 16], [8, size], [8, packed]);
  const local = (): Buffer => Buffer.concat([fields([4, 0x04034b50]), common(), name, sizes()]);
  function* measured(): Generator<Buffer> {
    for (const chunk of chunks) {
      size += chunk.length;
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
  }

  const file = await open(path, "w");
  try {
    await file.appendFile(local());
    await pipeline(measured(), createDeflateRaw({ level, chunkSize: 1 << 18 }), async (deflated) => {
      for await (const chunk of deflated) {
        packed += chunk.length;
        await file.appendFile(chunk);
      }
    });
    const entry = Buffer.concat([
      fields([4, 0x02014b50], [2, 45]),
      common(),
      Buffer.alloc(14),
      name,
      sizes(),
    ]);
    const end = fields(
      [4, 0x06054b50],
      [4, 0],
      [2, 1],
      [2, 1],
      [4, entry.length],
      [4, local().length + packed],
      [2, 0],
    );
    await file.appendFile(Buffer.concat([entry, end]));
    await file.write(local(), 0, undefined, 0);
  } finally {
    await file.close();
  }
}
