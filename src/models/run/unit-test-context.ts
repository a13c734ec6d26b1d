import { UsageError } from "../../errors.js";
import { fromJs, TemplateError, toText, type Value } from "../../jinja/index.js";
import { CTE_PREFIX, Relation } from "../builtins/index.js";
import { displayName, type Node, type Settings, settingsOf } from "../node.js";
import { BUILTIN_PACKAGE } from "../templates/macros.js";
import { envVar } from "../templates/settings.js";
import type { Session } from "./connections.js";
import { RunContext, type RunInfo } from "./run-context.js";

const INPUT = /^\s*(this|(ref|source)\s*\(.*\))\s*$/s;

/** Renders a model for a unit test: each input is a CTE of the test's rows, and the test's overrides hold. */
export class UnitTestContext extends RunContext {
  private readonly inputs = new Map<Node, Relation>();
  private readonly macros: Settings;
  /** Set while `addInput` finds out which node a call names. */
  private named: Node[] | undefined;

  constructor(
    run: RunInfo,
    model: Node,
    session: Session,
    private readonly overrides: Settings,
  ) {
    // The test must not depend on whether the model's table exists, nor change the model's config.
    super(run, { ...model }, session);
    this.environment.locate(this.node, this.environment.fileOf(model), 1);
    this.macros = { is_incremental: false, ...settingsOf(overrides.macros) };
  }

  /** Takes an entry's `input`, such as `ref('orders')`. The `relation` is the real one, which has the columns. */
  async addInput(call: string): Promise<{ input: Node; cte: string; relation: Relation }> {
    if (!INPUT.test(call)) throw new UsageError(`An input is ref(...), source(...) or this, not "${call}".`);
    const named: Node[] = [];
    this.named = named;
    if (call.trim() !== "this") await this.render(`{{ ${call} }}`);
    this.named = undefined;
    const [input = this.node] = named;
    const cte = `${CTE_PREFIX}${this.inputs.size + 1}_${input.name.replace(/\W/g, "_")}`;
    this.inputs.set(input, new Relation({ identifier: cte, type: "cte", quote: { identifier: false } }));
    return { input, cte, relation: await this.located(input) };
  }

  protected override relationFor(parent: Node): Value {
    this.named?.push(parent);
    const relation = this.named ? "" : this.inputs.get(parent);
    if (relation !== undefined) return relation;
    throw new TemplateError(`The model reads ${displayName(parent)}. Add it to the test's "given".`);
  }

  protected override vars(): Settings {
    return { ...super.vars(), ...settingsOf(this.overrides.vars) };
  }

  protected override replacement(name: string): Value | undefined {
    const { macros, environment } = this;
    const bare = name.replace(`${BUILTIN_PACKAGE}.`, "");
    const key = [name, bare, `${BUILTIN_PACKAGE}.${bare}`].find((each) => Object.hasOwn(macros, each));
    if (key !== undefined) {
      const value = fromJs(macros[key]);
      // A name such as `invocation_id` is a value, and is not called.
      const isValue = environment.globals.has(key) && typeof environment.globals.get(key) !== "function";
      return isValue ? value : () => value;
    }
    if (name === "this") return this.inputs.get(this.node) ?? null;
    if (name !== "env_var") return undefined;
    const given = Object.entries(settingsOf(this.overrides.env_vars));
    return envVar(false, Object.fromEntries(given.map(([each, value]) => [each, toText(fromJs(value))])));
  }
}
