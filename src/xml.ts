import { decode, Parser } from "saxen";

export class XmlError extends Error {}

export interface XmlHandlers {
  /** The attributes are as written: `xmlText` decodes one. */
  open?(name: string, attributes: () => Record<string, string | undefined>): void;
  text?(text: string): void;
  close?(name: string): void;
}

export interface XmlParser {
  write(xml: string): unknown;
  /** Throws unless the document is whole. */
  end(): void;
}

/**
 * A streaming parser, which expands no declared entity and opens no address. Handlers get an element's name without
 * its prefix. Given a `namespace`, the elements of any other have an empty name.
 */
export function xmlParser({ open, text, close }: XmlHandlers, namespace?: string): XmlParser {
  const parser = new Parser().on("error", ({ message }) => {
    throw new XmlError(message);
  });
  // No document can use this prefix itself, since it is no XML name.
  if (namespace) parser.ns({ [namespace]: "*" });
  const nameOf = namespace
    ? (name: string): string => (name.startsWith("*:") ? name.slice(2) : "")
    : localName;
  if (open) parser.on("openTag", (name, attributes) => open(nameOf(name), attributes));
  if (close) parser.on("closeTag", (name) => close(nameOf(name)));
  if (text) parser.on("text", (raw) => text(xmlText(raw))).on("cdata", (raw) => text(withLineFeeds(raw)));
  return parser;
}

export function localName(name: string): string {
  return name.length === 1 ? name : name.slice(name.indexOf(":") + 1);
}

export function xmlText(raw: string): string {
  if (!/[&\r]/.test(raw)) return raw;
  // saxen would cut a character such as `&#128512;` to 16 bits.
  return withLineFeeds(raw).replace(/&#(\d+|x[\da-f]+);|&\w+;/gi, (entity, code?: string) => {
    const point = Number(`0${code}`);
    if (point > 0x10ffff) throw new XmlError("invalid character");
    return code ? String.fromCodePoint(point) : decode(entity);
  });
}

function withLineFeeds(raw: string): string {
  return raw.replace(/\r\n?/g, "\n");
}
