import { fail } from "../error.js";
import { type Callable, equals, HostObject, Undefined, type Value } from "../values/value.js";

/** The `loop` variable. */
export class LoopState extends HostObject {
  readonly typeName = "loop";
  index = 0;
  private lastSeen: Value | undefined;

  constructor(
    private readonly items: readonly Value[],
    private readonly depth: number,
    override readonly call?: Callable,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    const { index, items } = this;
    switch (name) {
      case "first":
        return index === 0;
      case "last":
        return index === items.length - 1;
      case "index":
        return index + 1;
      case "index0":
        return index;
      case "revindex":
        return items.length - index;
      case "revindex0":
        return items.length - index - 1;
      case "length":
        return items.length;
      case "depth":
        return this.depth + 1;
      case "depth0":
        return this.depth;
      case "previtem":
        return index > 0 ? items[index - 1] : new Undefined("There is no previous item.");
      case "nextitem":
        return index < items.length - 1 ? items[index + 1] : new Undefined("There is no next item.");
      case "cycle":
        return (values) =>
          values.length ? (values[index % values.length] ?? null) : fail("cycle() needs values.");
      case "changed":
        return (values) => this.changed(values);
    }
    return undefined;
  }

  private changed(values: Value[]): boolean {
    const same = this.lastSeen !== undefined && equals(this.lastSeen, values);
    this.lastSeen = values;
    return !same;
  }
}
