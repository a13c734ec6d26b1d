import { appendFile } from "node:fs/promises";
import type { ChunkInfo } from "./chunk.js";
import { type Codec, chunksAt, encodeFooter, MAGIC, type RowGroup } from "./footer.js";
import type { Field } from "./schema.js";

/** A new Parquet file, to which encoded row groups are added. They lie in their order, which readers that split a file expect. */
export class ParquetWriter {
  private readonly groups: RowGroup[] = [];
  private size = 0;

  constructor(
    private readonly path: string,
    private readonly fields: readonly Field[],
    private readonly codec: Codec,
  ) {}

  /** Takes the group's chunks from the start of `bytes`, and returns the rest. */
  async add({ rows, chunks }: { rows: number; chunks: ChunkInfo[] }, bytes: Uint8Array): Promise<Uint8Array> {
    if (rows === 0) return bytes;
    const size = chunks.reduce((sum, chunk) => sum + chunk.size, 0);
    this.groups.push({ rows, chunks: chunksAt(await this.append(bytes.subarray(0, size)), chunks) });
    return bytes.subarray(size);
  }

  /** Returns its number of rows. */
  async finish(): Promise<number> {
    // Every page that `encodeColumn` writes has definition levels.
    const fields = this.fields.map((field) => ({ ...field, isRequired: false }));
    await this.append(Buffer.concat(encodeFooter(fields, this.groups, this.codec)));
    return this.groups.reduce((sum, { rows }) => sum + rows, 0);
  }

  /** Returns where the bytes start. */
  private async append(bytes: Uint8Array): Promise<number> {
    if (this.size === 0) await appendFile(this.path, MAGIC, { flag: "w" });
    const start = this.size || MAGIC.length;
    await appendFile(this.path, bytes);
    this.size = start + bytes.length;
    return start;
  }
}
