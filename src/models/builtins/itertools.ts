import {
  asInteger,
  checkItems,
  define,
  Generated,
  iterate,
  Module,
  type Run,
  Tuple,
  type Value,
} from "../../jinja/index.js";

/** Every way to make `length` choices, where `options` gives the candidates after the choices so far. */
function choices<T>(length: number, options: (chosen: T[]) => readonly T[], run: Run): T[][] {
  let partial: T[][] = [[]];
  for (let place = 0; place < length && partial.length; place++) {
    let count = 0;
    partial = partial.flatMap((chosen) => {
      const candidates = options(chosen);
      count += candidates.length;
      checkItems(count);
      run.spend(candidates.length * (place + 1));
      return candidates.map((option) => [...chosen, option]);
    });
  }
  return partial;
}

function tuples(rows: Value[][]): Generated {
  return new Generated(rows.map((row) => new Tuple(row)));
}

function arrangements(
  source: Value,
  size: Value,
  run: Run,
  allowed: (index: number, chosen: number[]) => boolean,
): Generated {
  const items = iterate(source);
  const options = (chosen: number[]): number[] =>
    run.weigh([...items.keys()]).filter((index) => allowed(index, chosen));
  const rows = choices(asInteger(size ?? items.length, "The size"), options, run);
  return tuples(rows.map((row) => row.map((index) => items[index] ?? null)));
}

/** Python's `zip`, or with a `fill` its `zip_longest`. */
export function zipped(sources: Value[], run: Run, fill?: Value): Generated {
  const lists = sources.map(iterate);
  if (lists.length === 0) return tuples([]);
  const lengths = lists.map((list) => list.length);
  const length = fill === undefined ? Math.min(...lengths) : Math.max(...lengths);
  run.spend(length * lists.length);
  return tuples(
    Array.from({ length }, (_, index) =>
      lists.map((list) => (index < list.length ? list[index] : fill) ?? null),
    ),
  );
}

export const itertoolsModule = new Module("modules.itertools", {
  chain: define(
    "chain",
    ["*lists"],
    (lists, run) => new Generated(lists.flatMap((list) => iterate(run.weigh(list)))),
  ),
  zip_longest: define("zip_longest", ["*lists", "fillvalue?"], (lists, fill = null, run) =>
    zipped(lists, run, fill),
  ),
  product: define("product", ["*lists", "repeat?"], (sources, repeat = 1, run) => {
    const lists = sources.map(iterate);
    const length = lists.length * asInteger(repeat, "repeat");
    return tuples(choices<Value>(length, (chosen) => lists[chosen.length % lists.length] ?? [], run));
  }),
  permutations: define("permutations", ["iterable", "r?"], (items, size = null, run) =>
    arrangements(items, size, run, (index, chosen) => !chosen.includes(index)),
  ),
  combinations: define("combinations", ["iterable", "r"], (items, size, run) =>
    arrangements(items, size, run, (index, chosen) => index > (chosen.at(-1) ?? -1)),
  ),
});
