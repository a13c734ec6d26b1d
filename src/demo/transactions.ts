import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";

/** Numbers in [0, 1) that are the same for the same seed. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export interface SampleOptions {
  rows: number;
  /** The share of rows with a fault. */
  dirty: number;
  seed?: number;
  /** Multiplies every amount. */
  scale?: number;
  /** Turns a row's number into its id. */
  idOf?: (row: number) => number;
}

/** Writes invented transactions with the usual faults: repeated ids, bad customers, odd amounts and currencies. */
export function writeTransactions(path: string, options: SampleOptions): Promise<void> {
  return pipeline(lines(options), createWriteStream(path));
}

function* lines({ rows, dirty, seed = 1, scale = 1, idOf = (row) => row }: SampleOptions): Generator<string> {
  const random = seededRandom(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const digits = (value: number, width = 2): string => String(value).padStart(width, "0");
  let text = "transaction_id,customer_id,amount,currency,created_at\n";
  for (let row = 1; row <= rows; row++) {
    const fault = random() < dirty ? below(10) : -1;
    const id = idOf(fault === 0 && row > 1 ? row - 1 : row);
    const code = `${String.fromCharCode(65 + below(26), 65 + below(26), 65 + below(26))}-${digits(below(1e5), 5)}`;
    const customer = fault >= 1 && fault <= 3 ? code.toLowerCase().replace("-", "") : code;
    const usual = 10 + below(49_000) / 100;
    const amount =
      fault === 4 || fault === 5 ? -usual : fault === 6 || fault === 7 ? 50_000 + 100 * usual : usual;
    const currency = fault >= 8 ? "XYZ" : ["BRL", "USD", "EUR"][below(3)];
    const time = `2026-${digits(1 + below(12))}-${digits(1 + below(28))} ${digits(below(24))}:${digits(below(60))}:${digits(below(60))}`;
    text += `${id},${customer},${(scale * amount).toFixed(2)},${currency},${time}\n`;
    if (text.length > 1 << 16) {
      yield text;
      text = "";
    }
  }
  yield text;
}
