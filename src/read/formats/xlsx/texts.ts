/** Many texts as one string. An array of them is slow to pass between threads, to store and to keep in the heap. */
export interface PackedTexts {
  text: string;
  /** Where each ends in `text`. */
  ends: Uint32Array<ArrayBuffer>;
}

const BLOCK_TEXTS = 1024;

export function packTexts(texts: readonly string[]): PackedTexts {
  const ends = new Uint32Array(texts.length);
  for (let index = 0, end = 0; index < texts.length; index++) {
    end += (texts[index] as string).length;
    ends[index] = end;
  }
  return { text: texts.join(""), ends };
}

export function textAt({ text, ends }: PackedTexts, index: number): string {
  return text.slice(index === 0 ? 0 : ends[index - 1], ends[index]);
}

/** The texts that a workbook's cells refer to by number. */
export class SharedTexts {
  private readonly blocks: PackedTexts[] = [];
  private rest: string[] = [];

  add(text: string): void {
    if (this.rest.push(text) < BLOCK_TEXTS) return;
    this.blocks.push(packTexts(this.rest));
    this.rest = [];
  }

  get(index: number): string | undefined {
    if (!Number.isInteger(index)) return undefined;
    const block = this.blocks[Math.floor(index / BLOCK_TEXTS)];
    return block ? textAt(block, index % BLOCK_TEXTS) : this.rest[index - this.blocks.length * BLOCK_TEXTS];
  }
}
