import { isUtf8 } from "node:buffer";
import { fieldName, type Layout } from "../header.js";
import type { LeftOut } from "../inputs/left-out.js";
import type { CellBlock } from "./pages.js";
import { RowBlock } from "./row-block.js";
import type { SpoolWriter } from "./writer.js";

/** One input's lines, counted by kind. */
export interface Tally {
  /** Rows, broken ones included. */
  records: number;
  broken: number;
  /** Rows that span lines. */
  multiline: number;
  title: number;
  blank: number;
  /** Left out by `skip` or `skip_rows`, or as a repeat of the header. */
  skipped: number;
}

export function tallyOf(records: number): Tally {
  return { records, broken: 0, multiline: 0, title: 0, blank: 0, skipped: 0 };
}

/** The checks that a record can fail before it has cells. */
export type RecordCheck = "field_count" | "quote" | "encoding" | "json";

export const BROKEN_COLUMNS = ["dq_raw", "dq_check", "dq_message"] as const;

/** What reading an input has shown, beside its records. */
export type Findings = Pick<Sink, "tally" | "native" | "withNul" | "withErrors" | "fixes" | "leftOut">;

/** Where a reader puts one input's records. */
export class Sink {
  readonly tally: Tally = tallyOf(0);
  /** Columns with numbers or dates that the format itself types, so that no decimal mark or date format applies. */
  readonly native = new Set<number>();
  readonly withNul = new Set<number>();
  readonly withErrors = new Set<number>();
  readonly fixes = new Map<string, number>();
  readonly leftOut: LeftOut[] = [];
  private readonly droppedFields = new Set<number>();
  private broken: RowBlock | undefined;

  constructor(
    readonly name: string,
    readonly layout: Layout,
    readonly file: number,
    private readonly spools: Record<"rows" | "broken", Pick<SpoolWriter, "addBlock">>,
  ) {}

  get findings(): Findings {
    const { tally, native, withNul, withErrors, fixes, leftOut } = this;
    return { tally, native, withNul, withErrors, fixes, leftOut };
  }

  addBlock(block: CellBlock, fields: readonly number[]): void {
    this.spools.rows.addBlock(block, fields, this.file);
    this.tally.records += block.rows;
    if (block.bytes.includes(0)) this.findNuls(block, fields);
  }

  addBroken(raw: Buffer, line: number, check: RecordCheck, message: string): void {
    this.broken ??= new RowBlock(BROKEN_COLUMNS, {
      addBlock: (block, fields) => this.spools.broken.addBlock(block, fields, this.file),
    });
    this.broken.addRow([losslessText(raw), check, message], line);
    this.tally.records++;
    this.tally.broken++;
  }

  countFix(name: string): void {
    this.fixes.set(name, (this.fixes.get(name) ?? 0) + 1);
  }

  /** For a value in a field with no name: notes that it is dropped, or else returns why its record is broken. */
  unnamedValue(field: number): string | undefined {
    if (this.layout.extra_columns === "refuse")
      return `has a value in ${fieldName(field)}, which has no header`;
    if (!this.droppedFields.has(field)) this.leftOut.push({ kind: "dropped", name: fieldName(field) });
    this.droppedFields.add(field);
    return undefined;
  }

  /** Follows the last record. */
  flush(): void {
    this.broken?.flush();
  }

  private findNuls({ bytes, bounds, width, rows }: CellBlock, fields: readonly number[]): void {
    let cell = 0;
    for (let at = bytes.indexOf(0); at >= 0; at = bytes.indexOf(0, at + 1)) {
      while (cell < rows * width && (bounds[2 * cell + 1] as number) <= at) cell++;
      if (fields.includes(cell % width)) this.withNul.add(fields.indexOf(cell % width));
    }
  }
}

/** The bytes as text, with each one that is not UTF-8 written as `\xE3`. */
function losslessText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const character = /[\xC2-\xDF][\x80-\xBF]|[\xE0-\xEF][\x80-\xBF]{2}|[\xF0-\xF4][\x80-\xBF]{3}|[\x80-\xFF]/g;
  return bytes.toString("latin1").replace(character, (run) => {
    const piece = Buffer.from(run, "latin1");
    return isUtf8(piece) ? piece.toString() : piece.toString("hex").toUpperCase().replace(/../g, "\\x$&");
  });
}
