import type { Sink } from "./sink.js";

/**
 * The cell for a number that its format types. Under a declared decimal comma it is respelled,
 * so that it reads alike with numbers that the same column holds as text.
 */
export function nativeNumber(digits: string, column: number, sink: Sink): string {
  if (sink.layout.read.decimal === ",") return digits.replace(".", ",");
  sink.native.add(column);
  return digits;
}
