import { TemplateError } from "../error.js";

export interface Token {
  /** A `symbol` is an operator, a bracket or the delimiter of a tag. */
  kind: "text" | "name" | "string" | "integer" | "float" | "symbol" | "end";
  text: string;
  line: number;
}

const TAG_START = /\{[{%#][-+]?/g;
const RAW_START = /\s*raw\s*(?:-%\}\s*|%\})/y;
export const RAW_END = /\{%([-+]?)\s*endraw\s*(?:-%\}\s*|\+?%\})/g;
const SPACE = /\s*/y;
const TAG_ENDS = { "{{": /-\}\}\s*|\}\}/y, "{%": /-%\}\s*|\+?%\}/y };
/** Ranges stand in for the letters of all scripts, whose Unicode class is slow to compile. */
export const NAME_CHARACTER = String.raw`[\w\u00aa-\u1fff\u3040-\ud7ff]`;
const NAME = new RegExp(`${NAME_CHARACTER}+`, "y");
const FLOAT = /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
export const STRING = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy;
const SYMBOL = /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y;
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[0-7]{1,3}|.)/gs;
const ESCAPED: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
};

export function withUnixNewlines(source: string): string {
  return source.includes("\r") ? source.replace(/\r\n?/g, "\n") : source;
}

export function tokenize(source: string, file: string, firstLine: number): Token[] {
  const text = withUnixNewlines(source);
  return new Lexer(text.endsWith("\n") ? text.slice(0, -1) : text, file, firstLine).tokenize();
}

/** Gives the line of each position in a text, for positions that never go back. */
export class LineCounter {
  private nextNewline: number;

  constructor(
    private readonly source: string,
    private line: number,
  ) {
    this.nextNewline = source.indexOf("\n");
  }

  lineAt(position: number): number {
    while (this.nextNewline !== -1 && this.nextNewline < position) {
      this.line++;
      this.nextNewline = this.source.indexOf("\n", this.nextNewline + 1);
    }
    return this.line;
  }
}

class Lexer {
  private readonly tokens: Token[] = [];
  private readonly lines: LineCounter;
  private position = 0;

  constructor(
    private readonly source: string,
    private readonly file: string,
    firstLine: number,
  ) {
    this.lines = new LineCounter(source, firstLine);
  }

  tokenize(): Token[] {
    for (let start = this.find(TAG_START); start; start = this.find(TAG_START)) {
      this.textUpTo(start.index, start[0].endsWith("-"));
      this.position += start[0].length;
      if (start[0].startsWith("{#")) this.comment();
      else if (start[0].startsWith("{{")) this.tag("{{", "}}");
      else if (this.take(RAW_START)) this.raw();
      else this.tag("{%", "%}");
    }
    this.textUpTo(this.source.length, false);
    this.push("end", "");
    return this.tokens;
  }

  private textUpTo(end: number, trimmed: boolean): void {
    const text = this.source.slice(this.position, end);
    const kept = trimmed ? text.trimEnd() : text;
    if (kept) this.push("text", kept);
    this.position = end;
  }

  private comment(): void {
    const end = this.source.indexOf("#}", this.position);
    if (end === -1) this.fail("This comment is never closed. Add #}.");
    const trims = end > this.position && this.source[end - 1] === "-";
    this.position = end + 2;
    if (trims) this.take(SPACE);
  }

  private raw(): void {
    const end = this.find(RAW_END) ?? this.fail("This raw block is never closed. Add {% endraw %}.");
    this.textUpTo(end.index, end[1] === "-");
    this.position += end[0].length;
  }

  private tag(opener: "{{" | "{%", closer: string): void {
    const { line } = this.push("symbol", opener);
    // Within braces, as in {{ {'a': {'b': 1}} }}, two closing ones do not end the tag.
    let openBraces = 0;
    for (;;) {
      this.take(SPACE);
      if (this.position >= this.source.length)
        this.fail(`This ${opener} is never closed. Add ${closer}.`, line);
      const closingLine = this.lines.lineAt(this.position);
      if (openBraces <= 0 && this.take(TAG_ENDS[opener])) {
        this.tokens.push({ kind: "symbol", text: closer, line: closingLine });
        return;
      }
      const { kind, text } = this.token();
      if (kind === "symbol" && text === "{") openBraces++;
      if (kind === "symbol" && text === "}") openBraces--;
    }
  }

  private token(): Token {
    const line = this.lines.lineAt(this.position);
    const first = this.source.charAt(this.position);
    let token: Token;
    if (first === "'" || first === '"') {
      const quoted = this.take(STRING) ?? this.fail(`This string is never closed. Add ${first}.`);
      token = { kind: "string", text: quoted.slice(1, -1).replace(ESCAPE, unescaped), line };
    } else if (first >= "0" && first <= "9") {
      const float = this.take(FLOAT);
      token = {
        kind: float ? "float" : "integer",
        text: (float ?? this.take(INTEGER) ?? "").replaceAll("_", ""),
        line,
      };
    } else {
      const name = this.take(NAME);
      const text =
        name ?? this.take(SYMBOL) ?? this.fail(`Unexpected character ${JSON.stringify(first)} in a tag.`);
      token = { kind: name ? "name" : "symbol", text, line };
    }
    this.tokens.push(token);
    return token;
  }

  private push(kind: Token["kind"], text: string): Token {
    const token = { kind, text, line: this.lines.lineAt(this.position) };
    this.tokens.push(token);
    return token;
  }

  private find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    return pattern.exec(this.source);
  }

  private take(sticky: RegExp): string | undefined {
    const start = this.position;
    sticky.lastIndex = start;
    if (!sticky.test(this.source)) return undefined;
    this.position = sticky.lastIndex;
    return this.source.slice(start, this.position);
  }

  private fail(reason: string, line = this.lines.lineAt(this.position)): never {
    throw new TemplateError(reason).at({ file: this.file, line });
  }
}

/** As in Python, an unknown escape such as `\d` keeps its backslash. */
function unescaped(sequence: string): string {
  const code = sequence.slice(1);
  if (/^[0-7]/.test(code)) return String.fromCodePoint(Number.parseInt(code, 8));
  if (code.length > 1) return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
  return ESCAPED[code] ?? sequence;
}
