import { UsageError } from "../../../errors.js";
import { Dict, toText } from "../../../jinja/index.js";
import type { Outcome } from "../../result.js";
import type { PackageMacro } from "../../templates/macros.js";
import type { Context } from "./materialization.js";

/** Runs a `{% materialization %}` block of the project or of a package. */
export async function runOwn(context: Context, macro: PackageMacro): Promise<Outcome> {
  await context.compile();
  const returned = await context.session.withLazyTransactions(() => context.call(macro));
  if (!(returned instanceof Dict) || returned.get("relations") === undefined) {
    const { file, line } = macro.macro.block;
    throw new UsageError(`${file}:${line}: a materialization must end in return({'relations': [...]}).`);
  }
  const main = await context.render("{% set main = load_result('main') %}{{ main.response if main }}");
  return { status: "success", failures: null, message: toText(main) || "OK" };
}
