import { grouped } from "../text.js";
import { fail } from "./error.js";

export const LIMITS = {
  /** Statements, loop iterations and calls in one render. Work on a large value counts by its size. */
  steps: 10_000_000,
  callDepth: 150,
  /** Brackets and blocks within one another, in the source. */
  nesting: 100,
  characters: 32_000_000,
  items: 1_000_000,
  integerDigits: 4300,
} as const;

export function checkCharacters(count: number): void {
  if (count > LIMITS.characters)
    fail(`A text grew past the limit of ${grouped(LIMITS.characters)} characters.`);
}

export function checkItems(count: number): void {
  if (count > LIMITS.items) fail(`A list grew past the limit of ${grouped(LIMITS.items)} items.`);
}

export function checkDigits(count: number): void {
  if (count > LIMITS.integerDigits)
    fail(`An integer grew past the limit of ${grouped(LIMITS.integerDigits)} digits.`);
}

/** Joins the items' texts, and stops as soon as the whole is too long. */
export function joinWithin<T>(items: readonly T[], separator: string, textOf: (item: T) => string): string {
  let joined = "";
  for (let index = 0; index < items.length; index++) {
    joined += (index ? separator : "") + textOf(items[index] as T);
    checkCharacters(joined.length);
  }
  return joined;
}

export function repeatWithin(text: string, times: number): string {
  checkCharacters(text.length * times);
  return text.repeat(Math.max(times, 0));
}
