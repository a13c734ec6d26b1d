import { shorten } from "../../text.js";
import { TemplateError } from "../error.js";
import { LIMITS } from "../limits.js";
import { type Token, tokenize } from "./lexer.js";

/** The parser's place in a template. */
export class Tokens {
  private readonly tokens: Token[];
  private index = 0;
  private nesting = 0;
  current: Token;

  constructor(
    source: string,
    private readonly file: string,
    firstLine: number,
  ) {
    this.tokens = tokenize(source, file, firstLine);
    this.current = this.tokens[0] as Token;
  }

  next(): Token {
    const token = this.current;
    this.current = this.tokens[++this.index] ?? token;
    return token;
  }

  /** Whether the current token, or a later one, is this keyword or symbol. */
  at(text: string, ahead = 0): boolean {
    const token = this.tokens[this.index + ahead];
    return token?.text === text && (token.kind === "name" || token.kind === "symbol");
  }

  skip(text: string): boolean {
    const found = this.at(text);
    if (found) this.next();
    return found;
  }

  skipOneOf<Text extends string>(texts: readonly Text[]): Text | undefined {
    return texts.includes(this.current.text as Text) && this.at(this.current.text)
      ? (this.next().text as Text)
      : undefined;
  }

  expect(text: string): void {
    if (!this.skip(text)) this.unexpected(`'${text}'`);
  }

  name(): string {
    return this.current.kind === "name" ? this.next().text : this.unexpected("a name");
  }

  /** Items between commas, up to and including the closing symbol. A last comma is allowed. */
  listUntil<T>(closer: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.skip(closer)) {
      items.push(item());
      if (!this.skip(",") && !this.at(closer)) this.unexpected(`',' or '${closer}'`);
    }
    return items;
  }

  nested<T>(parse: () => T): T {
    if (++this.nesting > LIMITS.nesting)
      this.fail(`The template nests more than ${LIMITS.nesting} levels deep.`);
    const result = parse();
    this.nesting--;
    return result;
  }

  /** The names that appear since `mark`, an earlier value of `position`. */
  namesSince(mark: number): Set<string> {
    const names = this.tokens.slice(mark, this.index).filter(({ kind }) => kind === "name");
    return new Set(names.map(({ text }) => text));
  }

  get position(): number {
    return this.index;
  }

  unexpected(expected: string): never {
    const { kind, text } = this.current;
    const found = kind === "end" ? "the end of the template" : `'${shorten(text, 30)}'`;
    return this.fail(`Expected ${expected}, but found ${kind === "string" ? "the string " : ""}${found}.`);
  }

  fail(reason: string, line = this.current.line): never {
    throw new TemplateError(reason).at({ file: this.file, line });
  }
}
