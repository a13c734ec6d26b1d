/** Bitmaps, least significant bit first, a word at a time. They need slack after them, and a target starts as zeros. */

/** As many bits as one word holds from any bit of its first byte on. */
const STEP = 24;

/** Counts the ones among `length` bits, and copies them if there is a target. */
export function copyBits(source: DataView, from: number, length: number, target?: DataView, to = 0): number {
  let count = 0;
  for (let done = 0; done < length; done += STEP) {
    const bits = (source.getInt32((from + done) >> 3, true) >> ((from + done) & 7)) & ones(length - done);
    count += countOnes(bits);
    if (target) addBits(target, to + done, bits);
  }
  return count;
}

/** Sets `length` bits, and returns that number. */
export function fillBits(target: DataView, to: number, length: number): number {
  for (let done = 0; done < length; done += STEP) addBits(target, to + done, ones(length - done));
  return length;
}

function ones(count: number): number {
  return (1 << Math.min(STEP, count)) - 1;
}

function addBits(target: DataView, to: number, bits: number): void {
  target.setInt32(to >> 3, target.getInt32(to >> 3, true) | (bits << (to & 7)), true);
}

function countOnes(bits: number): number {
  const pairs = bits - ((bits >>> 1) & 0x55555555);
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
