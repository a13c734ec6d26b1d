import { XmlError, XmlReader } from "../../../xml.js";
import type { Piece } from "./parts.js";
import { readRichText, unescaped } from "./rich-text.js";
import { type PackedTexts, packTexts } from "./texts.js";

/** Rows and filled cells, in a form that is cheap to pass between threads and to store. */
export interface Entries {
  /** Three for each row or cell: its `Entry`, its column and its style. */
  tags: Uint16Array<ArrayBuffer>;
  /** One for each. */
  values: Float64Array<ArrayBuffer>;
  texts: PackedTexts;
}

export interface ParsedPiece extends Entries {
  merges: Range[];
  /** The columns up to the last that has a value. */
  width: number;
  /** By column, the last line with a cell that is no number. An unnumbered row counts as the last that can be. */
  lastTextLines: number[];
  xmlBytes: number;
}

/** Columns count from 0, and rows from 1. Both ends are included. */
export interface Range {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** A row's value is its number, or 0 for the next. From `text` on, the value is a position in `texts`. */
export const Entry = {
  row: 0,
  number: 1,
  shared: 2,
  boolean: 3,
  text: 4,
  digits: 5,
  iso: 6,
  error: 7,
} as const;

/** Column XFD. */
const MAX_COLUMNS = 16_384;
const MAX_STYLE = 2 ** 16 - 1;
const MAX_LINE = 2 ** 31 - 1;

/** The text of a formula that has no saved value. */
const UNCOMPUTED = "#UNCOMPUTED!";

/** Parses a run of a sheet's rows by itself, in any thread. */
export function parsePiece({ xml, isFirst, isLast }: Piece): ParsedPiece {
  const reader = new PieceReader(
    new XmlReader(xml, { within: isFirst ? [] : ["worksheet", "sheetData"], isLast }),
  );
  reader.read();
  return { ...reader.result(), xmlBytes: xml.length };
}

/** A thread's task. It gives a fault in the XML as its message, since an error loses its class between threads. */
export function parseSheetPiece(piece: Piece): ParsedPiece | string {
  try {
    return parsePiece(piece);
  } catch (error) {
    if (error instanceof XmlError) return error.message;
    throw error;
  }
}

class PieceReader {
  private tags = new Uint16Array(3 << 15);
  private values = new Float64Array(1 << 15);
  private length = 0;
  private readonly texts: string[] = [];
  private readonly merges: Range[] = [];
  private readonly lastTextLines: number[] = [];
  private width = 0;
  private line = 0;
  /** Where the entry of the current row is, for as long as its number is unknown. */
  private unnumberedRow = -1;
  private column = -1;
  private style = 0;

  constructor(private readonly xml: XmlReader) {}

  read(): void {
    const { xml } = this;
    if (xml.depth > 0) this.readRows();
    while (xml.next()) {
      if (xml.name === "sheetData") this.readRows();
      else if (xml.name === "mergeCell") this.merges.push(rangeOf(xml.attribute("ref") ?? ""));
    }
  }

  result(): Omit<ParsedPiece, "xmlBytes"> {
    const { tags, values, length, texts, merges, width, lastTextLines } = this;
    return {
      tags: tags.subarray(0, 3 * length),
      values: values.subarray(0, length),
      texts: packTexts(texts),
      merges,
      width,
      lastTextLines,
    };
  }

  private readRows(): void {
    const { xml } = this;
    const { depth } = xml;
    while (xml.next(depth)) {
      if (xml.name === "c") this.readCell();
      else if (xml.name === "row") this.startRow(xml.attribute("r"));
    }
  }

  private startRow(number: string | undefined): void {
    this.unnumberedRow = number === undefined ? this.length : -1;
    this.column = -1;
    this.line = number === undefined ? 0 : lineOf(number);
    this.add(Entry.row, this.line);
  }

  private startCell(address: string | undefined, style: string | undefined): void {
    this.column = address === undefined ? this.column + 1 : columnOf(address);
    if (this.column < 0 || this.column >= MAX_COLUMNS)
      throw new XmlError("a cell lies outside columns A to XFD");
    if (address !== undefined && this.unnumberedRow >= 0) {
      this.values[this.unnumberedRow] = lineOf(address);
      this.unnumberedRow = -1;
    }
    this.style = style === undefined ? 0 : Number(style);
    if (this.style > MAX_STYLE) throw new XmlError("it has more than 65,536 cell styles");
  }

  private readCell(): void {
    const { xml } = this;
    const { depth } = xml;
    this.startCell(xml.attribute("r"), xml.attribute("s"));
    const type = xml.attribute("t") ?? "n";
    let value: string | undefined;
    let inline: string | undefined;
    let hasFormula = false;
    while (xml.next(depth)) {
      if (xml.name === "v") value = xml.content();
      else if (xml.name === "is") inline = (inline ?? "") + readRichText(xml);
      else if (xml.name === "f") hasFormula = true;
    }
    if (inline !== undefined) {
      this.addText(Entry.text, inline);
    } else if (!value) {
      // A formula may well have saved an empty text.
      const isSaved = type === "str" && value === "";
      if (hasFormula && !isSaved) this.addText(Entry.error, UNCOMPUTED);
    } else if (type === "n") {
      this.addNumber(value);
    } else if (type === "s") {
      this.add(Entry.shared, Number(value));
    } else if (type === "b") {
      this.add(Entry.boolean, /^\s*(0|false)\s*$/i.test(value) ? 0 : 1);
    } else if (type === "d" || type === "e") {
      this.addText(type === "d" ? Entry.iso : Entry.error, value.trim());
    } else {
      this.addText(Entry.text, unescaped(value));
    }
  }

  private addNumber(text: string): void {
    const number = Number(text);
    if (!Number.isFinite(number) || (number === 0 && text.trim() === ""))
      this.addText(Entry.text, text.trim());
    else if (Math.abs(number) > Number.MAX_SAFE_INTEGER && /^-?\d+$/.test(text))
      this.addText(Entry.digits, text);
    else this.add(Entry.number, number);
  }

  private addText(entry: number, text: string): void {
    if (text !== "") this.add(entry, this.texts.push(text) - 1);
  }

  private add(entry: number, value: number): void {
    if (this.length === this.values.length) {
      const { tags, values } = this;
      this.tags = new Uint16Array(2 * tags.length);
      this.values = new Float64Array(2 * values.length);
      this.tags.set(tags);
      this.values.set(values);
    }
    this.tags[3 * this.length] = entry;
    this.tags[3 * this.length + 1] = this.column;
    this.tags[3 * this.length + 2] = this.style;
    this.values[this.length++] = value;
    if (entry > Entry.number) this.lastTextLines[this.column] = this.line || MAX_LINE;
    if (this.column >= this.width) this.width = this.column + 1;
  }
}

/** 27 for `AB12`. */
function columnOf(address: string): number {
  let column = 0;
  for (let at = 0; at < address.length && address.charCodeAt(at) > 64; at++)
    column = 26 * column + (address.charCodeAt(at) & 31);
  return column - 1;
}

/** 12 for `AB12` or `12`. */
function lineOf(address: string): number {
  const line = Number(address) || Number(address.replace(/^[A-Z]+/i, ""));
  if (!Number.isInteger(line) || line < 1 || line > MAX_LINE) throw new XmlError("a row has no valid number");
  return line;
}

function rangeOf(reference: string): Range {
  const [first = "", last = first] = reference.replaceAll("$", "").split(":");
  // `A:B` is whole columns, and `2:3` whole rows.
  const line = (address: string, otherwise: number): number =>
    /\d/.test(address) ? lineOf(address) : otherwise;
  const right = columnOf(last);
  return {
    left: Math.max(0, columnOf(first)),
    top: line(first, 1),
    right: right < 0 ? MAX_COLUMNS : right,
    bottom: line(last, MAX_LINE),
  };
}
