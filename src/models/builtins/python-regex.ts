import { fail, repr } from "../../jinja/index.js";

export const FLAGS = { I: 2, M: 8, S: 16, X: 64, A: 256 } as const;

/** A character class, an escape, the opening of a special group, a count, or any one character. */
const PIECE =
  /\[\^?\]?(?:\\.|[^\]\\])*\]|\\(?:x..|u....|\d+|.)|\(\?P=\w+\)|\(\?#[^)]*\)|\(\?P<|\{(?:\d+|\d*,\d*)\}|./gsu;
const ANY = String.raw`[\s\S]`;

/** Python's pattern as a JavaScript one. They differ in anchors, group syntax, strictness and what a letter is. */
export function translate(pattern: string, givenFlags: number): RegExp {
  const [inline = ""] = /^(\(\?[aimsux]+\))+/.exec(pattern) ?? [];
  const has = (flag: keyof typeof FLAGS): boolean =>
    Boolean(givenFlags & FLAGS[flag]) || inline.includes(flag.toLowerCase());
  const wordCharacters = has("A") ? String.raw`\w` : String.raw`\p{L}\p{N}_`;
  const word = `[${wordCharacters}]`;
  const boundary = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;
  const pieces: Record<string, string> = {
    ".": has("S") ? ANY : "[^\\n]",
    "^": has("M") ? "(?<![^\\n])" : "^",
    $: has("M") ? "(?![^\\n])" : "(?=\\n?$)",
    "\\A": "^",
    "\\Z": "$",
    "\\w": word,
    "\\W": `[^${wordCharacters}]`,
    "\\b": `(?:${boundary})`,
    "\\B": `(?!${boundary})`,
    "(?P<": "(?<",
  };

  const characterClass = (piece: string): string => {
    const negated = piece.startsWith("[^");
    const members: string[] = piece.slice(negated ? 2 : 1, -1).match(/\\.|./gsu) ?? [];
    const listed = members
      .map((each) => (each === "\\w" ? wordCharacters : each === "\\W" ? "" : literal(each)))
      .join("");
    if (!members.includes("\\W")) return `[${negated ? "^" : ""}${listed}]`;
    const either = `[${listed}]|[^${wordCharacters}]`;
    return negated ? `(?:(?!${either})${ANY})` : `(?:${either})`;
  };

  let inComment = false;
  const source = pattern.slice(inline.length).replace(PIECE, (piece) => {
    inComment = has("X") && (inComment ? piece !== "\n" : piece === "#");
    if (inComment || (has("X") && !piece.trim()) || piece.startsWith("(?#")) return "";
    if (piece.startsWith("(?P=")) return `\\k<${piece.slice(4, -1)}>`;
    if (piece.length > 1 && piece.startsWith("[")) return characterClass(piece);
    if (piece.length > 1 && piece.startsWith("{")) return piece.replace("{,", "{0,");
    return pieces[piece] ?? literal(piece);
  });
  try {
    return new RegExp(source, has("I") ? "dgiu" : "dgu");
  } catch (error) {
    return fail(`The pattern ${repr(pattern)} is wrong or not supported:${String(error).split(":").at(-1)}.`);
  }
}

/** JavaScript refuses needless escapes and bare closing brackets, which Python takes as themselves. */
function literal(piece: string): string {
  if (!/^(\\[^A-Za-z\d]|[{}\]])$/u.test(piece)) return piece;
  return `\\u{${piece.replace(/^\\/, "").codePointAt(0)?.toString(16)}}`;
}
