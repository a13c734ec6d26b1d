import * as z from "zod/mini";

/** The small shapes from which a contract's keys are built. */

export const text = z.string().check(z.minLength(1));
export const count = z.int().check(z.nonnegative());
export const scalar = z.union([z.string(), z.number(), z.boolean()]);

export type Part<Output, Input> = z.ZodMiniType<Output, Input>;

export function listOf<O, I>(item: Part<O, I>): Part<O[], readonly I[]> {
  return z.array(item).check(z.minLength(1));
}

export function oneOrMore<O, I>(item: Part<O, I>): Part<O[], I | readonly I[]> {
  return z.union([
    z.pipe(
      item,
      z.transform((given: O) => [given]),
    ),
    listOf(item),
  ]);
}
