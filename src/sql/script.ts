import { UsageError } from "../errors.js";

export interface Token {
  text: string;
  /** The space and comments before it. */
  lead: string;
  /** For a name or keyword: its dotted parts, in lower case unless quoted. */
  parts?: string[];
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
    String.raw`(?<space>\s+|--.*)`,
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

/** Splits SQL at the semicolons that lie outside quotes and comments, by the rules that DuckDB and PostgreSQL share. */
export function splitScript(text: string, file: string): Statement[] {
  const statements: Statement[] = [];
  let current: Statement | undefined;
  let [position, line, lead] = [0, 1, ""];
  while (position < text.length) {
    const at = `${file}:${line}`;
    const { piece, space, name, command, unclosed } = pieceAt(text, position);
    if (unclosed) throw new UsageError(`${at}: this ${unclosed} is never closed.`);
    if (command && !HARMLESS_COMMAND.test(command))
      throw new UsageError(`${at}: ${command.split(/\s/)[0]} is a command of psql, not SQL. Remove it.`);
    if (space) lead += piece;
    else if (piece === ";") current = undefined;
    else if (!command) {
      if (!current) {
        current = { at, tokens: [] };
        statements.push(current);
        lead = "";
      }
      current.tokens.push({ text: piece, lead, parts: name?.match(NAME_PART)?.map(unquoted) });
      lead = "";
    }
    position += piece.length;
    line += piece.split("\n").length - 1;
  }
  return statements;
}

type Piece = { piece: string } & Partial<Record<"space" | "name" | "command" | "unclosed", string>>;

function pieceAt(text: string, position: number): Piece {
  if (text.startsWith("/*", position)) return commentAt(text, position);
  TOKEN.lastIndex = position;
  const match = TOKEN.exec(text) as RegExpExecArray;
  return { piece: match[0], ...match.groups };
}

/** Block comments nest, which a pattern cannot follow. */
function commentAt(text: string, position: number): Piece {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = position;
  let depth = 0;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth > 0) continue;
    const piece = text.slice(position, marks.lastIndex);
    return { piece, space: piece };
  }
  return { piece: "/*", unclosed: "/*" };
}

function unquoted(part: string): string {
  return part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part.toLowerCase();
}

/**
 * A token as one word, for matching a statement's form: a keyword in lower case, a mark,
 * `?` for any other name, `0` for a number, `'` for a string.
 */
export function wordOf({ text, parts }: Token): string {
  if (parts) return /^\w+$/.test(text) ? text.toLowerCase() : "?";
  if (text.length === 1) return text;
  return /^\d/.test(text) ? "0" : "'";
}
