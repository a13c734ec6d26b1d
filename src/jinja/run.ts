import { grouped } from "../text.js";
import { fail } from "./error.js";
import { LIMITS } from "./limits.js";
import type { Method } from "./values/callable.js";
import type { Value } from "./values/value.js";

export interface RunSettings {
  /** Calling or indexing an undefined value gives it back instead of failing. */
  lenient?: boolean;
  /** Filters beside the language's own. */
  filters?: ReadonlyMap<string, Method<Value>>;
}

const CHARACTERS_PER_STEP = 32;
const ITEMS_PER_STEP = 8;

/** One render, with all the macros that it calls: its settings and what it has used of the limits. */
export class Run {
  depth = 0;
  private steps = 0;

  constructor(readonly settings: RunSettings = {}) {}

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > LIMITS.steps) {
      fail(
        `The template ran past the limit of ${grouped(LIMITS.steps)} steps. Look for a loop that runs too long.`,
      );
    }
  }

  /** Counts the work of reading or making a value, which bounds both time and memory. */
  weigh<T extends Value>(value: T): T {
    if (typeof value === "string") this.spend(value.length / CHARACTERS_PER_STEP);
    else if (typeof value === "bigint") this.spend(value.toString(16).length / ITEMS_PER_STEP);
    else if (Array.isArray(value)) this.spend(value.length / ITEMS_PER_STEP);
    else if (typeof value === "object") this.spend((value?.size ?? 0) / ITEMS_PER_STEP);
    return value;
  }
}
