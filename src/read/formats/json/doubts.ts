import { digitsIn } from "../../../contract/currency.js";
import { validMarks } from "../../../contract/numbers.js";
import { isNumeric } from "../../../sql/column-type.js";
import { POINT } from "../../ascii.js";
import type { Sink } from "../../spool/sink.js";
import { ambiguousText } from "../text-numbers.js";

const COMMA = 0x2c;

/** Finds the strings, such as "1.500", that are a number under either decimal mark. Beside real numbers they refuse the file. */
export class DoubtfulStrings {
  /** By column, while it has had no such string. */
  private readonly tests: (((text: string) => boolean) | undefined)[];
  private readonly lines = new Map<number, number>();

  constructor(private readonly sink: Sink) {
    const { columns, read, isInferring } = sink.layout;
    this.tests = columns.map((column) => {
      if (!isNumeric(column.type) || read.decimal || isInferring) return undefined;
      const marksOf = validMarks(column.type);
      return (text) => marksOf(digitsIn(text, column)).length > 1;
    });
  }

  /** Whether these bytes are the column's first such string. Most are ruled out with no text made. */
  isFirst(column: number, bytes: Buffer, start: number, end: number): boolean {
    const test = this.tests[column];
    if (!test) return false;
    for (let at = start; at < end - 3; at++)
      if (bytes[at] === POINT || bytes[at] === COMMA) return test(bytes.toString("utf8", start, end));
    return false;
  }

  note(column: number, text: string, line: number): void {
    if (!this.tests[column]?.(text)) return;
    this.tests[column] = undefined;
    this.lines.set(column, line);
  }

  refuseAmongNumbers(): void {
    const { name, layout, native } = this.sink;
    for (const [column, line] of this.lines)
      if (native.has(column)) throw ambiguousText(`${name}:${line}`, layout.columns[column]?.name ?? "");
  }
}
