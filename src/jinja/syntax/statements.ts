import { disjunction, expression, expressionList, filter } from "./expressions.js";
import { Tokens } from "./tokens.js";
import type { Application, Expression, MacroDefinition, Statement, Target } from "./tree.js";

const UNSUPPORTED_TAGS = ["extends", "block", "include", "import", "from", "autoescape"];
const CONSTANT_NAME = /^(?:[Tt]rue|[Ff]alse|[Nn]one)$/;

export function parseStatements(source: string, file: string, firstLine: number): Statement[] {
  return new Parser(new Tokens(source, file, firstLine)).statements([]);
}

/** A whole block that has a macro's form, whatever its tag. */
export function parseDefinition(source: string, file: string, line: number): MacroDefinition {
  const tokens = new Tokens(source, file, line);
  tokens.expect("{%");
  return new Parser(tokens).definition(tokens.name(), tokens.name(), line);
}

class Parser {
  private insideLoop = false;

  constructor(private readonly tokens: Tokens) {}

  /** Reads up to the end of the template, or to the name of a tag among `closers`. */
  statements(closers: readonly string[]): Statement[] {
    const { tokens } = this;
    const statements: Statement[] = [];
    while (tokens.current.kind !== "end") {
      const { kind, text, line } = tokens.next();
      if (kind === "text") {
        statements.push({ kind: "text", text, line });
      } else if (text === "{{") {
        statements.push({ kind: "output", value: expressionList(tokens), line });
        tokens.expect("}}");
      } else if (closers.some((closer) => tokens.at(closer))) {
        break;
      } else {
        statements.push(this.tag(tokens.name(), line, closers.at(-1)));
        tokens.expect("%}");
      }
    }
    return statements;
  }

  /** The rest of an opening tag and the body after it. Leaves the name of the closing tag unread. */
  private body(tag: string, line: number, middleTags: string[] = []): Statement[] {
    const { tokens } = this;
    tokens.skip(":");
    tokens.expect("%}");
    const body = tokens.nested(() => this.statements([...middleTags, `end${tag}`]));
    if (tokens.current.kind === "end") tokens.fail(`This ${tag} is never closed. Add {% end${tag} %}.`, line);
    return body;
  }

  private closedBody(tag: string, line: number): Statement[] {
    const body = this.body(tag, line);
    this.tokens.next();
    return body;
  }

  /** What follows a first body: an `else` part, if there is one, and the closing tag. */
  private otherwise(tag: string, line: number): Statement[] {
    return this.tokens.next().text === "else" ? this.closedBody(tag, line) : [];
  }

  private tag(name: string, line: number, awaited: string | undefined): Statement {
    const { tokens } = this;
    switch (name) {
      case "if":
        return this.conditional(line);
      case "for":
        return this.loop(line);
      case "set":
        return this.assignment(line);
      case "do":
        return { kind: "do", value: expressionList(tokens), line };
      case "print":
        return { kind: "output", value: expression(tokens), line };
      case "with":
        return this.scoped(line);
      case "filter":
        return {
          kind: "capture",
          filters: this.filters([filter(tokens)]),
          body: this.closedBody(name, line),
          line,
        };
      case "macro":
        return { kind: "macro", definition: this.definition(name, tokens.name(), line), line };
      case "call":
        return this.callBlock(line);
      case "break":
      case "continue":
        return this.insideLoop
          ? { kind: name, line }
          : tokens.fail(`{% ${name} %} stands outside any loop.`, line);
    }
    if (UNSUPPORTED_TAGS.includes(name)) tokens.fail(`{% ${name} %} is not supported. Use a macro.`, line);
    const hint = awaited ? ` The open block ends with {% ${awaited} %}.` : "";
    return tokens.fail(`Unexpected tag {% ${name} %}.${hint}`, line);
  }

  private conditional(line: number): Statement {
    const { tokens } = this;
    const branches = [];
    do {
      branches.push({
        line: tokens.current.line,
        condition: expressionList(tokens),
        body: this.body("if", line, ["elif", "else"]),
      });
    } while (tokens.skip("elif"));
    return { kind: "if", branches, otherwise: this.otherwise("if", line), line };
  }

  private loop(line: number): Statement {
    const { tokens } = this;
    const target = this.target();
    tokens.expect("in");
    const items = expressionList(tokens, disjunction);
    const condition = tokens.skip("if") ? expression(tokens) : undefined;
    const recursive = tokens.skip("recursive");
    const body = this.within(true, () => this.body("for", line, ["else"]));
    return {
      kind: "for",
      target,
      items,
      condition,
      recursive,
      body,
      otherwise: this.otherwise("for", line),
      line,
    };
  }

  private within(insideLoop: boolean, parse: () => Statement[]): Statement[] {
    const outer = this.insideLoop;
    this.insideLoop = insideLoop;
    const body = parse();
    this.insideLoop = outer;
    return body;
  }

  private assignment(line: number): Statement {
    const target = this.target();
    if (this.tokens.skip("=")) return { kind: "set", target, value: expressionList(this.tokens), line };
    return { kind: "capture", target, filters: this.filters([]), body: this.closedBody("set", line), line };
  }

  private filters(filters: Application[]): Application[] {
    while (this.tokens.skip("|")) filters.push(filter(this.tokens));
    return filters;
  }

  private scoped(line: number): Statement {
    const { tokens } = this;
    const targets: Target[] = [];
    const values: Expression[] = [];
    while (!tokens.at("%}")) {
      if (targets.length) tokens.expect(",");
      targets.push(this.target());
      tokens.expect("=");
      values.push(expression(tokens));
    }
    return { kind: "with", targets, values, body: this.closedBody("with", line), line };
  }

  private target(): Target {
    const { tokens } = this;
    const first = this.singleTarget();
    if (!tokens.at(",")) return first;
    const targets = [first];
    while (tokens.skip(",") && !tokens.at(")")) targets.push(this.singleTarget());
    return targets;
  }

  private singleTarget(): Target {
    const { tokens } = this;
    if (tokens.skip("(")) {
      const inner = tokens.nested(() => this.target());
      tokens.expect(")");
      return inner;
    }
    const name = tokens.name();
    if (CONSTANT_NAME.test(name)) tokens.fail(`Cannot assign to ${name}.`);
    return tokens.skip(".") ? { namespace: name, attribute: tokens.name() } : name;
  }

  private callBlock(line: number): Statement {
    const parameters = this.tokens.at("(") ? this.parameters() : [];
    const call = expression(this.tokens);
    if (call.kind !== "call")
      return this.tokens.fail("{% call %} needs a call, as in {% call name() %}.", line);
    return { kind: "call", call, caller: this.definition("call", "caller", line, parameters), line };
  }

  definition(tag: string, name: string, line: number, parameters = this.parameters()): MacroDefinition {
    const start = this.tokens.position;
    const body = this.within(false, () => this.closedBody(tag, line));
    const named = this.tokens.namesSince(start);
    const takes = (special: string): boolean =>
      named.has(special) && !parameters.some((each) => each.name === special);
    return {
      name,
      parameters,
      body,
      line,
      takesVarargs: takes("varargs"),
      takesKwargs: takes("kwargs"),
      takesCaller: takes("caller"),
    };
  }

  private parameters(): MacroDefinition["parameters"] {
    const { tokens } = this;
    tokens.expect("(");
    return tokens.listUntil(")", () => ({
      name: tokens.name(),
      fallback: tokens.skip("=") ? expression(tokens) : undefined,
    }));
  }
}
