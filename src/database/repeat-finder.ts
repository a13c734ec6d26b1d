import { appendFileSync, closeSync, openSync, readSync, rmSync } from "node:fs";
import { setImmediate } from "node:timers/promises";

/** An entry is three words: the two halves of a digest, and its row's number plus one, so that 0 means none. */
const WORDS = 3;
const BLOCK_WORDS = 2048 * WORDS;
/** The hash table of so many rows fits in a processor's cache. */
const PARTITION_ROWS = 1 << 16;
/** Their unwritten blocks take 25 MB. */
const MAX_PARTITIONS = 1024;

/**
 * Finds the rows that share a 64-bit digest, in linear time and little memory, where DuckDB would sort and spill.
 * It deals the rows into partitions in a scratch file, and then puts one partition at a time in a hash table.
 */
export class RepeatFinder {
  private readonly file: number;
  /** Each partition's last block, and how many of its words are in use. */
  private readonly blocks: Int32Array;
  private readonly used: Int32Array;
  /** For each partition, which blocks of the file it has. */
  private readonly written: number[][];
  private writtenCount = 0;
  private table = new Int32Array(16 * WORDS);

  /** Every row's number is below `rowCount`. */
  constructor(
    private readonly path: string,
    private readonly rowCount: number,
  ) {
    const partitions = Math.min(MAX_PARTITIONS, Math.floor(rowCount / PARTITION_ROWS) + 1);
    this.blocks = new Int32Array(partitions * BLOCK_WORDS);
    this.used = new Int32Array(partitions);
    this.written = Array.from({ length: partitions }, () => []);
    this.file = openSync(path, "w+");
  }

  /** `digests` has two words for each row. */
  add(rows: Int32Array, digests: Int32Array): void {
    const { blocks, used } = this;
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] as number;
      if (row >= this.rowCount) throw new Error(`Row ${row} is not among ${this.rowCount} rows.`);
      const low = digests[2 * index] as number;
      const high = digests[2 * index + 1] as number;
      // The hash's first bits choose the partition, and its last the slot.
      const partition = ((mix(low, high) >>> 12) * used.length) >>> 20;
      const start = partition * BLOCK_WORDS;
      const words = used[partition] as number;
      blocks[start + words] = low;
      blocks[start + words + 1] = high;
      blocks[start + words + 2] = row + 1;
      used[partition] = words + WORDS;
      if (words + WORDS < BLOCK_WORDS) continue;
      appendFileSync(this.file, new Uint8Array(blocks.buffer, 4 * start, 4 * BLOCK_WORDS));
      this.written[partition]?.push(this.writtenCount++);
      used[partition] = 0;
    }
  }

  /** A bit for each row, from the lowest of each word, which is set if another row has its digest. */
  async repeats(signal?: AbortSignal): Promise<Int32Array> {
    const bits = new Int32Array(Math.ceil(this.rowCount / 32));
    for (let partition = 0; partition < this.used.length; partition++) {
      while (!this.search(partition, bits)) this.table = new Int32Array(4 * this.table.length);
      await setImmediate();
      signal?.throwIfAborted();
    }
    return bits;
  }

  close(): void {
    closeSync(this.file);
    rmSync(this.path);
  }

  /** Marks the partition's repeats. Gives up, and returns false, once the table is half full. */
  private search(partition: number, bits: Int32Array): boolean {
    let room = this.table.fill(0).length / WORDS / 2;
    for (const block of this.blocksOf(partition)) {
      if (room < block.length / WORDS) return false;
      room -= insert(block, this.table, bits);
    }
    return true;
  }

  private *blocksOf(partition: number): Generator<Int32Array> {
    const start = partition * BLOCK_WORDS;
    yield this.blocks.subarray(start, start + (this.used[partition] as number));
    const block = new Int32Array(BLOCK_WORDS);
    for (const number of this.written[partition] ?? []) {
      if (readSync(this.file, block, { position: number * block.byteLength }) < block.byteLength)
        throw new Error(`${this.path} was cut short.`);
      yield block;
    }
  }
}

/** Puts entries in a table whose slots are a power of two, and marks both rows where a digest is there already. Returns how many were new. */
function insert(entries: Int32Array, table: Int32Array, bits: Int32Array): number {
  const mask = table.length / WORDS - 1;
  let added = 0;
  for (let at = 0; at < entries.length; at += WORDS) {
    const low = entries[at] as number;
    const high = entries[at + 1] as number;
    const row = entries[at + 2] as number;
    let slot = (mix(low, high) & mask) * WORDS;
    while (table[slot + 2] !== 0 && (table[slot] !== low || table[slot + 1] !== high))
      slot = slot + WORDS === table.length ? 0 : slot + WORDS;
    const earlier = table[slot + 2] as number;
    if (earlier === 0) {
      table[slot] = low;
      table[slot + 1] = high;
      table[slot + 2] = row;
      added++;
    } else {
      setBit(bits, earlier - 1);
      setBit(bits, row - 1);
    }
  }
  return added;
}

function setBit(bits: Int32Array, position: number): void {
  bits[position >>> 5] = (bits[position >>> 5] as number) | (1 << (position & 31));
}

/** Scatters digests that follow a pattern, as integer keys do. */
function mix(low: number, high: number): number {
  const once = Math.imul(low ^ Math.imul(high, 0x9e3779b1), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 15), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}
