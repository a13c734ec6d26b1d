import type { Awaitable } from "../awaitable.js";
import { fail, TemplateError } from "../error.js";
import { LIMITS } from "../limits.js";
import { define } from "../values/callable.js";
import type { Callable, Run, Value } from "../values/value.js";

/** Gives the value of a name that the template does not set itself, or nothing. */
export type Globals = (name: string) => Value | undefined;

/** Thrown to leave a macro. It is no `Error`, since a stack trace costs more than most macros. */
class Return {
  /** Set when it leaves the body of a `call` block, which returns from the macro that it is written in. */
  destination?: Frame;

  constructor(readonly value: Value) {}
}

export const returnFromMacro: Callable = define("return", ["data"], (value) => {
  throw new Return(value);
});

/** A template or macro that is running, and the line that it has reached. */
export class Frame {
  constructor(
    readonly run: Run,
    readonly globals: Globals,
    private readonly file: string | undefined,
    public line: number,
    private readonly macro?: string,
    /** For the body of a `call` block or a recursive loop: the frame that it is written in. */
    private readonly owner?: Frame,
  ) {}

  forMacro(name: string, line: number): Frame {
    return new Frame(this.run, this.globals, this.file, line, name);
  }

  forBody(line: number): Frame {
    return new Frame(this.run, this.globals, this.file, line, this.macro, this.owner ?? this);
  }

  /** Runs `work` in this frame. It catches a `return` aimed at the frame, and adds the frame to an error's trace. */
  enter(work: () => Awaitable<Value>): Awaitable<Value> {
    const { run } = this;
    if (run.depth >= LIMITS.callDepth) {
      fail(`Macros call one another more than ${LIMITS.callDepth} levels deep. Look for endless recursion.`);
    }
    run.depth++;
    let result: Awaitable<Value>;
    try {
      result = work();
    } catch (thrown) {
      return this.interrupted(thrown);
    }
    if (!(result instanceof Promise)) return this.leave(result);
    return result.then(
      (value) => this.leave(value),
      (thrown) => this.interrupted(thrown),
    );
  }

  private leave(value: Value): Value {
    this.run.depth--;
    return value;
  }

  private interrupted(thrown: unknown): Value {
    this.run.depth--;
    if (!(thrown instanceof Return)) throw this.located(TemplateError.from(thrown));
    thrown.destination ??= this.owner ?? this;
    if (thrown.destination !== this) throw thrown;
    if (!this.macro) throw this.located(new TemplateError("return() stands outside any macro."));
    return thrown.value;
  }

  private located(error: TemplateError): TemplateError {
    const { file, line, macro } = this;
    return file === undefined ? error : error.at({ file, line, macro });
  }
}
