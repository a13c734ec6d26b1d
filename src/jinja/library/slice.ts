import { fail } from "../error.js";
import { Tuple } from "../values/collections.js";
import { asInteger, characters, type Value, wrongType } from "../values/value.js";

/** `sequence[start:stop:step]`, where None leaves a bound open. */
export function slice(sequence: Value, start: Value, stop: Value, step: Value): Value {
  const stride = asInteger(step ?? 1, "The step of a slice") || fail("The step of a slice cannot be zero.");
  const pick = <T>(items: ArrayLike<T>): T[] => {
    const [lowest, highest] = stride > 0 ? [0, items.length] : [-1, items.length - 1];
    const bound = (value: Value, open: number): number => {
      if (value === null) return open;
      const index = asInteger(value, "The bound of a slice");
      return Math.min(Math.max(index < 0 ? index + items.length : index, lowest), highest);
    };
    const first = bound(start, stride > 0 ? lowest : highest);
    const length = Math.ceil((bound(stop, stride > 0 ? highest : lowest) - first) / stride);
    return Array.from({ length }, (_, index) => items[first + index * stride] as T);
  };
  if (typeof sequence === "string") return pick(characters(sequence)).join("");
  if (Array.isArray(sequence)) return pick(sequence);
  if (sequence instanceof Tuple) return new Tuple(pick(sequence.items));
  return wrongType(sequence, "A slice needs a string, a list or a tuple");
}
