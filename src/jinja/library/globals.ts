import { fail } from "../error.js";
import { checkItems } from "../limits.js";
import { define, Module, table } from "../values/callable.js";
import { Dict, Namespace, Tuple } from "../values/collections.js";
import { asInteger, type Value } from "../values/value.js";
import { entriesOf } from "./collection-methods.js";

class Range extends Tuple {
  override readonly typeName = "range";

  constructor(
    private readonly start: number,
    private readonly stop: number,
    private readonly step: number,
  ) {
    const length = Math.ceil((stop - start) / (step || fail("The step of a range cannot be zero.")));
    checkItems(length);
    super(Array.from({ length }, (_, index) => start + index * step));
  }

  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? "" : `, ${this.step}`})`;
  }
}

function cycler(items: Value[]): Module {
  let position = 0;
  const current = (): Value => items[position % items.length] ?? null;
  const next = (): Value => items[position++ % items.length] ?? null;
  const reset = (): Value => {
    position = 0;
    return null;
  };
  return new Module("Cycler", (name) => (name === "current" ? current() : table({ next, reset }).get(name)));
}

/** The names that every template has. */
export const GLOBALS = table<Value>({
  range: define("range", ["start", "stop?", "step?"], (first, second, step = 1, run) => {
    const [start, stop] = second === undefined ? [0, first] : [first, second];
    const bound = (value: Value): number => asInteger(value, "Each argument of range");
    return run.weigh(new Range(bound(start), bound(stop), bound(step)));
  }),
  dict: define("dict", ["*source", "**entries"], ([source], entries, run) =>
    run.weigh(new Dict(entriesOf(source, entries))),
  ),
  namespace: define(
    "namespace",
    ["*source", "**entries"],
    ([source], entries, run) => new Namespace(run.weigh(new Dict(entriesOf(source, entries)))),
  ),
  cycler: define("cycler", ["*items"], cycler),
  joiner: define("joiner", ["sep?"], (separator = ", ") => {
    let calls = 0;
    return () => (calls++ ? separator : "");
  }),
});
