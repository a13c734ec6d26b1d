import { TemplateError } from "../error.js";
import { LineCounter, NAME_CHARACTER, RAW_END, STRING, withUnixNewlines } from "./lexer.js";

/** A `{% tag name ... %} ... {% endtag %}` at the top of a file, not yet parsed. */
export interface Block {
  tag: string;
  name: string;
  file: string;
  line: number;
  /** The whole block, with its tags. */
  source: string;
  /** The text between the tags, after whitespace control. */
  body: string;
  bodyLine: number;
  /** Set for a built-in block. The user cannot open its file, so an error names its caller instead. */
  internal?: boolean;
}

/** The start of a comment, an output or a tag, with the tag's name and the word after it. */
const START = new RegExp(String.raw`\{#|\{\{|\{%([-+]?)\s*(\w*)\s*(${NAME_CHARACTER}*)`, "g");
const COMMENT_END = /#\}/g;
const OUTPUT_END = new RegExp(String.raw`${STRING.source}|\}\}`, "gs");
const TAG_END = new RegExp(String.raw`${STRING.source}|%\}`, "gs");

/** Finds the blocks with these tags. It only skims, so a package's macros cost little until one is called. */
export function findBlocks(text: string, file: string, tags: readonly string[]): Block[] {
  const source = withUnixNewlines(text);
  const lines = new LineCounter(source, 1);
  const blocks: Block[] = [];
  const refuse = (reason: string, line: number): never => {
    throw new TemplateError(reason).at({ file, line });
  };
  let open:
    | { tag: string; name: string; line: number; start: number; bodyStart: number; depth: number }
    | undefined;

  START.lastIndex = 0;
  for (let match = START.exec(source); match; match = START.exec(source)) {
    const [opener, trim, tag, name = ""] = match;
    const end = endOf(source, START.lastIndex, endingOf(opener, tag));
    if (end === undefined) {
      // Between blocks, and in prose, a stray opener is only text.
      if (!open || opener === "{{") continue;
      return refuse(`This ${opener.slice(0, 2)} is never closed.`, lines.lineAt(match.index));
    }
    if (open || opener !== "{{") START.lastIndex = end;
    if (!open && tag && tags.includes(tag)) {
      const line = lines.lineAt(match.index);
      if (!name) refuse(`This ${tag} needs a name.`, line);
      const trimmed = source[end - 3] === "-" ? source.slice(end).search(/\S|$/) : 0;
      open = { tag, name, line, start: match.index, bodyStart: end + trimmed, depth: 1 };
    } else if (open && tag === open.tag) {
      open.depth++;
    } else if (open && tag === `end${open.tag}` && --open.depth === 0) {
      const body = source.slice(open.bodyStart, match.index);
      blocks.push({
        tag: open.tag,
        name: open.name,
        file,
        line: open.line,
        source: source.slice(open.start, end),
        body: trim === "-" ? body.trimEnd() : body,
        bodyLine: lines.lineAt(open.bodyStart),
      });
      open = undefined;
    }
  }
  return open ? refuse(`This ${open.tag} is never closed. Add {% end${open.tag} %}.`, open.line) : blocks;
}

function endingOf(opener: string, tag: string | undefined): RegExp {
  if (opener === "{#") return COMMENT_END;
  if (opener === "{{") return OUTPUT_END;
  return tag === "raw" ? RAW_END : TAG_END;
}

/** The position after the first match that is not a quoted string. */
function endOf(source: string, from: number, ending: RegExp): number | undefined {
  ending.lastIndex = from;
  for (let match = ending.exec(source); match; match = ending.exec(source)) {
    if (!/^['"]/.test(match[0])) return ending.lastIndex;
  }
  return undefined;
}
