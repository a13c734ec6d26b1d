import { type Engine, QueryError, type Result } from "../../runtime/engine.js";
import { type Piece, tokenize } from "../../sql/script.js";

const READING = ["select", "with", "values", "table", "show", "describe", "desc", "explain"];

/** Trino takes one statement at a time, with no semicolon. */
export function statementsOf(text: string): string[] {
  return split(text).map((pieces) => pieces.map((piece) => piece.text).join(""));
}

/** Trino has no read-only session, but a statement's first word says whether it can write. */
export function readOnly(engine: Engine): Engine {
  return {
    close: () => engine.close(),
    async query(statement, sink): Promise<Result> {
      if (split(statement.text).every(onlyReads)) return engine.query(statement, sink);
      throw new QueryError(
        "This connection is read-only: it takes select, with, show, describe and explain.",
      );
    },
  };
}

function split(text: string): Piece[][] {
  const statements: Piece[][] = [[]];
  for (const piece of tokenize(text, { nestsComments: false })) {
    if (piece.text === ";") statements.push([]);
    else statements.at(-1)?.push(piece);
  }
  return statements.filter((pieces) => pieces.some(({ kind }) => kind !== "space"));
}

/** `explain analyze` runs the statement that follows it. */
function onlyReads(statement: Piece[]): boolean {
  const [first = "", second] = statement
    .filter(({ kind, text }) => kind !== "space" && text !== "(")
    .map(({ parts, text }) => parts?.[0] ?? text);
  return READING.includes(first) && !(first === "explain" && second === "analyze");
}
