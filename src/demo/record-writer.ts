import { seededRandom } from "./transactions.js";

const CHUNK_BYTES = 1 << 18;
const LONGEST_RECORD = 1 << 12;

/** Writes records as Receita does (Latin-1, every field quoted) straight into bytes, which is what makes large months quick. */
export class RecordWriter {
  private bytes: Buffer = Buffer.allocUnsafe(CHUNK_BYTES + LONGEST_RECORD);
  private at = 0;
  private readonly random: () => number;

  constructor(seed: number) {
    this.random = seededRandom(seed);
  }

  /** Yields the records in chunks. `write` fills one record's fields, and calls `next` between them. */
  *records(from: number, to: number, write: (out: this, row: number) => void): Generator<Buffer> {
    for (let row = from; row < to; row++) {
      this.text('"');
      write(this, row);
      this.text('"\n');
      if (this.at < CHUNK_BYTES && row < to - 1) continue;
      yield this.bytes.subarray(0, this.at);
      this.bytes = Buffer.allocUnsafe(this.bytes.length);
      this.at = 0;
    }
  }

  next(): this {
    const { bytes, at } = this;
    bytes[at] = bytes[at + 2] = 0x22;
    bytes[at + 1] = 0x3b;
    this.at += 3;
    return this;
  }

  text(text: string): this {
    const { bytes, at } = this;
    for (let index = 0; index < text.length; index++) bytes[at + index] = text.charCodeAt(index);
    this.at += text.length;
    return this;
  }

  /** A number, padded with zeros to the width. */
  digits(value: number, width: number): this {
    const { bytes, at } = this;
    for (let index = width - 1, rest = value | 0; index >= 0; index--, rest = (rest / 10) | 0)
      bytes[at + index] = 0x30 + (rest % 10);
    this.at += width;
    return this;
  }

  number(value: number): this {
    let width = 1;
    for (let bound = 10; bound <= value; bound *= 10) width++;
    return this.digits(value, width);
  }

  date(year: number): this {
    return this.digits(year * 10_000 + (1 + this.below(12)) * 100 + 1 + this.below(28), 8);
  }

  /** One of the choices; the first ones come up most, as the commonest names and codes do. */
  pick(choices: readonly string[]): this {
    return this.text(choices[this.skewed(choices.length)] as string);
  }

  words(choices: readonly string[], count: number): this {
    for (let word = 1; word < count; word++) this.pick(choices).text(" ");
    return this.pick(choices);
  }

  chance(share: number): boolean {
    return this.random() < share;
  }

  below(limit: number): number {
    return (this.random() * limit) | 0;
  }

  skewed(limit: number): number {
    const share = this.random();
    return (share * share * share * limit) | 0;
  }
}
