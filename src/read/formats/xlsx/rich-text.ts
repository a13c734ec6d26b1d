import type { XmlReader } from "../../../xml.js";

/** Reads a string's text from its `t` elements, without the pronunciation that Japanese Excel stores beside it. */
export function readRichText(xml: XmlReader): string {
  const { depth } = xml;
  let text = "";
  while (xml.next(depth)) {
    if (xml.name === "t") text += xml.content();
    else if (xml.name === "rPh") xml.content();
  }
  return unescaped(text);
}

/** XML cannot hold most control characters, so a workbook writes them as `_x001F_`. */
export function unescaped(text: string): string {
  const plain = text.includes("_x")
    ? text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    : text;
  // Half of a surrogate pair has no UTF-8, and would be lost as U+FFFD.
  return plain.replace(/\p{Cs}/gu, (half) => `_x${half.charCodeAt(0).toString(16).toUpperCase()}_`);
}
