export class XmlError extends Error {}

const SPACE = 32;
const QUOTE = 34;
const AMPERSAND = 38;
const APOSTROPHE = 39;
const SLASH = 47;
const LESS = 60;
const EQUALS = 61;
const GREATER = 62;
const RETURN = 13;
const EXCLAMATION = 33;
const QUESTION = 63;

const CDATA = "<![CDATA[";
/** How each kind of section starts and ends. What looks like a tag in one is none. */
const SECTIONS: [start: string, end: string][] = [
  [CDATA, "]]>"],
  ["<!--", "-->"],
  ["<?", "?>"],
];
const ENTITIES: Map<string, string> = new Map(
  Object.entries({ amp: "&", apos: "'", gt: ">", lt: "<", quot: '"' }),
);

interface Name {
  /** As written, with its prefix. Empty for an element that an earlier piece opened. */
  bytes: Uint8Array;
  prefix: string;
  local: string;
}

/** The names seen lately, by a hash of their bytes, so that a tag makes no new string. */
const NAMES: (Name | undefined)[] = new Array(256).fill(undefined);

/** Where a piece stands in a document that was cut before a tag. */
export interface XmlCut {
  /** The elements that earlier pieces left open. */
  within: readonly string[];
  isLast: boolean;
}

/**
 * Steps through the elements of XML in UTF-8. It expands no declared entity and opens no address.
 * A large workbook has millions of tags, so it makes strings only of what it is asked for.
 */
export class XmlReader {
  /** The current element's name, without its prefix. */
  name = "";
  /** How many elements are open, with the current one. */
  depth = 0;
  private readonly bytes: Buffer;
  /** The bytes as characters. Cutting ASCII from it is faster than decoding. */
  private readonly latin1: string;
  private readonly open: Name[];
  private readonly isLast: boolean;
  /** Four for each attribute of the current element: where its name and its value start and end. */
  private readonly bounds: number[] = [];
  private boundCount = 0;
  private at = 0;
  /** The current tag ends in `/>`, and its element has yet to be closed. */
  private isEmpty = false;

  constructor(xml: Uint8Array, cut: XmlCut = { within: [], isLast: true }) {
    this.bytes = Buffer.from(xml.buffer, xml.byteOffset, xml.length);
    this.latin1 = this.bytes.toString("latin1");
    this.open = cut.within.map((local) => ({ bytes: new Uint8Array(), prefix: "", local }));
    this.depth = this.open.length;
    this.isLast = cut.isLast;
  }

  get prefix(): string {
    return this.open[this.depth - 1]?.prefix ?? "";
  }

  /** Moves to the next element, however deep, inside the one that is open at `depth`. Returns false at that one's end. */
  next(depth = 0): boolean {
    while (this.depth >= depth) {
      const before = this.depth;
      if (!this.step()) break;
      if (this.depth > before) return true;
    }
    return false;
  }

  /** An attribute of the current element, by its name as written. */
  attribute(name: string): string | undefined {
    const { bytes, bounds } = this;
    for (let index = 0; index < this.boundCount; index += 4) {
      const start = bounds[index] as number;
      if (bounds[index + 1] !== start + name.length) continue;
      let same = 0;
      while (same < name.length && bytes[start + same] === name.charCodeAt(same)) same++;
      if (same === name.length) return this.decode(bounds[index + 2] as number, bounds[index + 3] as number);
    }
    return undefined;
  }

  attributes(): Record<string, string> {
    const part = (index: number): string =>
      this.decode(this.bounds[index] as number, this.bounds[index + 1] as number);
    return Object.fromEntries(
      Array.from({ length: this.boundCount / 4 }, (_, nth) => [part(4 * nth), part(4 * nth + 2)]),
    );
  }

  /** Reads the text up to the next element's start or end. */
  text(): string {
    if (this.isEmpty) return "";
    const { bytes } = this;
    let text = "";
    for (;;) {
      text += this.decode(this.at, this.passText());
      const mark = bytes[this.at + 1];
      if (mark !== EXCLAMATION && mark !== QUESTION) return text;
      text += this.readSection();
    }
  }

  /** Reads the current element to its end, and returns all the text in it. */
  content(): string {
    const { depth } = this;
    let text = "";
    while (this.depth >= depth) {
      text += this.text();
      if (!this.step()) break;
    }
    return text;
  }

  /** Passes the next tag or section, and says whether there was one. */
  private step(): boolean {
    if (this.isEmpty) {
      this.isEmpty = false;
      this.depth--;
      return true;
    }
    if (this.passText() === this.bytes.length) return this.end();
    const mark = this.bytes[this.at + 1];
    if (mark === SLASH) this.readEndTag();
    else if (mark === EXCLAMATION || mark === QUESTION) this.readSection();
    else this.readStartTag();
    return true;
  }

  /** Returns where the text ends. */
  private passText(): number {
    const { bytes } = this;
    let { at } = this;
    while (at < bytes.length && bytes[at] !== LESS) at++;
    this.at = at;
    return at;
  }

  private readStartTag(): void {
    const { bytes, bounds } = this;
    const start = this.at + 1;
    let at = start;
    let hash = 0;
    let byte = bytes[at] as number;
    for (; byte > SPACE && byte !== GREATER && byte !== SLASH; byte = bytes[++at] as number)
      hash = (31 * hash + byte) & 255;
    let name = NAMES[hash];
    if (name === undefined || name.bytes.length !== at - start || !this.has(name, start)) {
      name = nameOf(bytes.toString("utf8", start, at));
      NAMES[hash] = name;
    }
    let count = 0;
    for (;;) {
      while (byte <= SPACE) byte = bytes[++at] as number;
      if (byte === GREATER || byte === SLASH) break;
      bounds[count++] = at;
      while (byte > SPACE && byte !== EQUALS && byte !== GREATER) byte = bytes[++at] as number;
      bounds[count++] = at;
      while (byte <= SPACE) byte = bytes[++at] as number;
      if (byte !== EQUALS) throw this.fault(at, "an attribute has no value");
      let quote = bytes[++at] as number;
      while (quote <= SPACE) quote = bytes[++at] as number;
      if (quote !== QUOTE && quote !== APOSTROPHE) throw this.fault(at, "an attribute has no quotes");
      bounds[count++] = ++at;
      while (at < bytes.length && bytes[at] !== quote) at++;
      bounds[count++] = at;
      byte = bytes[++at] as number;
    }
    this.isEmpty = byte === SLASH;
    if (this.isEmpty && bytes[++at] !== GREATER) throw this.fault(at, "a tag has a stray slash");
    this.at = at + 1;
    this.boundCount = count;
    this.open[this.depth++] = name;
    this.name = name.local;
  }

  private readEndTag(): void {
    if (this.depth === 0) throw new XmlError("missing open tag");
    const { bytes } = this;
    const name = this.open[--this.depth] as Name;
    const start = this.at + 2;
    let at = start + name.bytes.length;
    if (bytes[at] !== GREATER || at === start || !this.has(name, start)) {
      at = this.find(">", start);
      const found = nameOf(bytes.toString("utf8", start, at).trimEnd());
      if (found.local !== name.local || (found.prefix !== name.prefix && name.bytes.length > 0))
        throw new XmlError("closing tag mismatch");
    }
    this.at = at + 1;
  }

  /** Passes a section, or a declaration such as `<!DOCTYPE html>`. Only CDATA has text to return. */
  private readSection(): string {
    const [opening, closing] = sectionAt(this.latin1, this.at);
    const start = this.at + opening.length;
    const end = this.find(closing, start);
    this.at = end + closing.length;
    return opening === CDATA ? withLineFeeds(this.bytes.toString("utf8", start, end)) : "";
  }

  private end(): false {
    if (this.open.length === 0 && this.isLast) throw new XmlError("missing start tag");
    if (this.depth > 0 && this.isLast) throw cutShort();
    return false;
  }

  private decode(start: number, end: number): string {
    const { bytes } = this;
    for (let at = start; at < end; at++) {
      const byte = bytes[at] as number;
      if (byte > 127 || byte === AMPERSAND || byte === RETURN)
        return unescaped(bytes.toString("utf8", start, end));
    }
    return this.latin1.slice(start, end);
  }

  private has({ bytes }: Name, start: number): boolean {
    for (let at = 0; at < bytes.length; at++) if (this.bytes[start + at] !== bytes[at]) return false;
    return true;
  }

  private find(text: string, from: number): number {
    const at = this.latin1.indexOf(text, from);
    if (at < 0) throw cutShort();
    return at;
  }

  private fault(at: number, cause: string): XmlError {
    return at < this.bytes.length ? new XmlError(cause) : cutShort();
  }
}

/** The XML with spaces in place of each section, so that a search finds only real tags. The last may be unfinished. */
export function withoutSections(xml: Buffer): Buffer {
  // Most XML has none. A search from the end looks for the rare character first.
  if (xml.lastIndexOf("<!") < 0 && xml.lastIndexOf("<?") < 0) return xml;
  const [text, blanked] = [xml.toString("latin1"), Buffer.from(xml)];
  const starts = /<[!?]/g;
  for (let found = starts.exec(text); found; found = starts.exec(text)) {
    const [opening, closing] = sectionAt(text, found.index);
    const end = text.indexOf(closing, found.index + opening.length);
    starts.lastIndex = end < 0 ? text.length : end + closing.length;
    blanked.fill(SPACE, found.index, starts.lastIndex);
  }
  return blanked;
}

function sectionAt(xml: string, at: number): [start: string, end: string] {
  return SECTIONS.find(([start]) => xml.startsWith(start, at)) ?? ["<!", ">"];
}

function nameOf(written: string): Name {
  if (!/^[\p{L}_:][\p{L}\d_:.-]*$/u.test(written)) throw new XmlError("a tag has no valid name");
  const colon = written.indexOf(":");
  // V8 keeps one copy of each property key, and so compares it with a literal at no cost.
  const [local = ""] = Object.keys({ [written.slice(colon + 1)]: 0 });
  return { bytes: new TextEncoder().encode(written), prefix: written.slice(0, Math.max(0, colon)), local };
}

function cutShort(): XmlError {
  return new XmlError("unexpected end of file");
}

function unescaped(raw: string): string {
  if (!/[&\r]/.test(raw)) return raw;
  return withLineFeeds(raw).replace(/&#(\d+|x[\da-f]+);|&(\w+);/gi, (entity, code?: string, name = "") => {
    const point = Number(`0${code}`);
    if (point > 0x10ffff) throw new XmlError("invalid character");
    return code ? String.fromCodePoint(point) : (ENTITIES.get(name.toLowerCase()) ?? entity);
  });
}

function withLineFeeds(raw: string): string {
  return raw.replace(/\r\n?/g, "\n");
}
