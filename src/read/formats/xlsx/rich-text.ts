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
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}
