import { grouped } from "../text.js";
import { fail } from "./error.js";
import { LIMITS } from "./limits.js";
import type { Run, RunSettings, Value } from "./values/value.js";

const CHARACTERS_PER_STEP = 32;
const ITEMS_PER_STEP = 8;

/** A run that fails once it has used up the limit on steps. */
export class LimitedRun implements Run {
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

  weigh<T extends Value>(value: T): T {
    if (typeof value === "string") this.spend(value.length / CHARACTERS_PER_STEP);
    else if (typeof value === "bigint") this.spend(value.toString(16).length / ITEMS_PER_STEP);
    else if (Array.isArray(value)) this.spend(value.length / ITEMS_PER_STEP);
    else if (typeof value === "object") this.spend((value?.size ?? 0) / ITEMS_PER_STEP);
    return value;
  }
}
