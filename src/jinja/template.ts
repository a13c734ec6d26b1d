import type { Awaitable } from "./awaitable.js";
import { evaluate } from "./render/evaluate.js";
import { callMacro, renderStatements } from "./render/execute.js";
import { Frame, type Globals } from "./render/frame.js";
import { Scope } from "./render/scope.js";
import { LimitedRun } from "./run.js";
import type { Block } from "./syntax/blocks.js";
import { parseDefinition, parseStatements } from "./syntax/statements.js";
import type { MacroDefinition, Statement } from "./syntax/tree.js";
import type { Callable, Run, Value } from "./values/value.js";

export class Template {
  constructor(
    private readonly statements: Statement[],
    private readonly file: string,
  ) {}

  render(globals: Globals, run: Run = new LimitedRun()): Awaitable<string> {
    const frame = new Frame(run, globals, this.file, 1);
    return frame.enter(() => renderStatements(this.statements, new Scope(frame))) as Awaitable<string>;
  }

  /** For a template that is one `{{ expression }}`, its value. For any other, its text. */
  renderNative(globals: Globals, run: Run = new LimitedRun()): Awaitable<Value> {
    const [only] = this.statements;
    if (this.statements.length !== 1 || only?.kind !== "output") return this.render(globals, run);
    const frame = new Frame(run, globals, this.file, only.line);
    return frame.enter(() => evaluate(only.value, new Scope(frame)));
  }
}

export function parse(source: string, file: string, firstLine = 1): Template {
  return new Template(parseStatements(source, file, firstLine), file);
}

export function hasTemplateSyntax(text: string): boolean {
  return /\{[{%#]/.test(text);
}

/** A macro from a file of them. It is parsed when first needed, and has no globals of its own. */
export class Macro {
  private parsed: MacroDefinition | undefined;

  constructor(readonly block: Block) {}

  bind(globals: Globals): Callable {
    const { line, name, internal } = this.block;
    const file = internal ? undefined : this.block.file;
    return (args, kwargs, run) =>
      callMacro(this.definition, args, kwargs, new Frame(run, globals, file, line, name));
  }

  private get definition(): MacroDefinition {
    this.parsed ??= parseDefinition(this.block.source, this.block.file, this.block.line);
    return this.parsed;
  }
}
