import { UsageError } from "../errors.js";

const KINDS = ["space", "name", "command", "unclosed"] as const;

export interface Piece {
  /** A comment is `space`, a keyword is a `name`, and a line for psql such as `\echo hi` is a `command`. */
  kind: (typeof KINDS)[number] | "other";
  text: string;
  start: number;
  /** For a name or keyword: its dotted parts, in lower case unless quoted. */
  parts?: string[];
}

export interface Token extends Pick<Piece, "text" | "parts"> {
  /** The space and comments before it. */
  lead: string;
}

export interface Statement {
  /** The file and line, for messages. */
  at: string;
  tokens: Token[];
}

const NAME = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_$]*|"(?:[^"]|"")*"`;
const NAME_PART = new RegExp(NAME, "gu");
const TOKEN = new RegExp(
  [
    String.raw`(?<space>\s+|--[^\r\n]*)`,
    String.raw`[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|(?<tag>\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$)[^]*?\k<tag>`,
    String.raw`(?<name>(?:${NAME})(?:\s*\.\s*(?:${NAME}))*)`,
    String.raw`(?<command>\\.*)`,
    String.raw`(?<unclosed>['"]|\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$)`,
    String.raw`\d[\w.]*|[^]`,
  ].join("|"),
  "uy",
);

/** The commands of psql that only shape what it prints, or when it stops. */
const HARMLESS_COMMAND = /^\\(echo|timing|pset|set\s+ON_ERROR_STOP)\b/;

/** Splits SQL into pieces that join back into the same text, by the rules that DuckDB and PostgreSQL share. */
export function* tokenize(sql: string, { nestsComments = true } = {}): Generator<Piece> {
  for (let start = 0; start < sql.length; ) {
    const piece = sql.startsWith("/*", start) ? commentAt(sql, start, nestsComments) : pieceAt(sql, start);
    yield piece;
    start += piece.text.length;
  }
}

/** The pieces of some SQL without its space and comments. */
export function* significant(sql: string): Generator<Piece, undefined> {
  for (const piece of tokenize(sql)) if (piece.kind !== "space") yield piece;
}

/** Splits SQL at the semicolons that lie outside quotes and comments. */
export function splitScript(script: string, file: string): Statement[] {
  const statements: Statement[] = [];
  let current: Statement | undefined;
  let [line, lead] = [1, ""];
  for (const { kind, text, parts } of tokenize(script)) {
    const at = `${file}:${line}`;
    if (kind === "unclosed")
      throw new UsageError(`${at}: this ${text.startsWith("/*") ? "/*" : text} is never closed.`);
    if (kind === "command" && !HARMLESS_COMMAND.test(text))
      throw new UsageError(`${at}: ${text.split(/\s/)[0]} is a command of psql, not SQL. Remove it.`);
    if (kind === "space") lead += text;
    else if (text === ";") current = undefined;
    else if (kind !== "command") {
      if (!current) {
        current = { at, tokens: [] };
        statements.push(current);
        lead = "";
      }
      current.tokens.push({ text, lead, parts });
      lead = "";
    }
    line += text.split("\n").length - 1;
  }
  return statements;
}

function pieceAt(sql: string, start: number): Piece {
  TOKEN.lastIndex = start;
  const { 0: text, groups = {} } = TOKEN.exec(sql) as RegExpExecArray;
  const kind = KINDS.find((each) => groups[each]) ?? "other";
  return { kind, text, start, parts: groups.name?.match(NAME_PART)?.map(unquoted) };
}

/** Block comments may nest, which a regular expression cannot follow. */
function commentAt(sql: string, start: number, nests: boolean): Piece {
  const marks = nests ? /\/\*|\*\//g : /\*\//g;
  marks.lastIndex = start + 2;
  let depth = 1;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return { kind: "space", text: sql.slice(start, marks.lastIndex), start };
  }
  return { kind: "unclosed", text: sql.slice(start), start };
}

function unquoted(part: string): string {
  return part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part.toLowerCase();
}

/**
 * A token as one word, for matching a statement's form: a keyword in lower case, a punctuation mark,
 * `?` for any other name, `0` for a number, `'` for a string.
 */
export function wordOf({ text, parts }: Pick<Piece, "text" | "parts">): string {
  if (parts) return /^\w+$/.test(text) ? text.toLowerCase() : "?";
  if (text.length === 1) return text;
  return /^\d/.test(text) ? "0" : "'";
}
