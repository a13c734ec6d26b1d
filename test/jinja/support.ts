import {
  findBlocks,
  type Globals,
  type LimitedRun,
  Macro,
  parse,
  type Value,
} from "../../src/jinja/index.js";

/** Renders `model.sql`, which sees these values and the macros of `macros.sql`. */
export async function render(
  source: string,
  values: Record<string, Value> = {},
  macros = "",
  run?: LimitedRun,
) {
  const names = new Map(Object.entries(values));
  const globals: Globals = (name) => names.get(name);
  for (const block of findBlocks(macros, "macros.sql", ["macro", "test"])) {
    names.set(block.name, new Macro(block).bind(globals));
  }
  return parse(source, "model.sql").render(globals, run);
}

export function failure(...args: Parameters<typeof render>) {
  return render(...args).then(
    (text) => `no failure, but ${JSON.stringify(text)}`,
    (error) => error.message,
  );
}
