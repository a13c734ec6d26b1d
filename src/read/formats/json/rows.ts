import { type Binding, HeaderMatcher, MAX_TITLE_ROWS, skipTest } from "../../header.js";
import type { Sink } from "../../spool/sink.js";
import { RowShape } from "../row-shape.js";

interface Row {
  cells: string[];
  line: number;
}

/** Treats arrays as the rows of delimited text: under a header, or by position. */
export class ArrayRows {
  paddedRows = 0;
  headerRows = 0;
  private binding: Binding | undefined;
  private readonly matcher: HeaderMatcher;
  private readonly isSkipped: ReturnType<typeof skipTest>;
  /** The rows before the header is found. */
  private readonly above: Row[] = [];
  private count = 0;

  constructor(private readonly sink: Sink) {
    this.matcher = new HeaderMatcher(sink.layout);
    this.isSkipped = skipTest(sink.layout);
  }

  /** For a row of data, each column's field or what is wrong with the row. Any other row is counted. */
  fieldsOf(cells: string[], line: number): readonly number[] | string | undefined {
    const { sink, matcher } = this;
    const { name, layout, tally } = sink;
    const { skip = 0, header = true, short_rows } = layout.read;
    const firstText = cells.find((cell) => cell.trim() !== "");
    if (++this.count <= skip) return void tally.skipped++;
    if (firstText === undefined) return void tally.blank++;
    if (!this.binding && header) return this.findHeader({ cells, line });
    const least = short_rows === "pad" ? layout.columns.length : 0;
    const binding = this.binding ?? this.bind(matcher.bindByPosition(Math.max(cells.length, least), name));
    const isHeader =
      binding.labels.includes(firstText) && matcher.isRepeatedHeader(cells, binding, `${name}:${line}`);
    if (isHeader || this.isSkipped?.(firstText)) return void tally.skipped++;
    const { width, unnamed, fields } = binding;
    if (cells.length > width || (cells.length < width && short_rows !== "pad"))
      return `has too ${cells.length > width ? "many" : "few"} fields: ${cells.length} where ${width} are expected`;
    if (cells.length < width) this.paddedRows++;
    return unnamed.flatMap((field) => (cells[field] && sink.unnamedValue(field)) || [])[0] ?? fields;
  }

  /** Refuses rows among which no header was found. */
  finish(): void {
    const closest = this.binding ? undefined : this.matcher.pick(this.above);
    if (closest) this.matcher.bind(closest.cells, `${this.sink.name}:${closest.line}`);
  }

  private findHeader(row: Row): undefined {
    const { name, layout, tally } = this.sink;
    if (this.matcher.isHeader(row.cells)) {
      this.headerRows = 1;
      tally.title += this.above.length;
      const binding = this.bind(this.matcher.bind(row.cells, `${name}:${row.line}`));
      // The rows may all stand on the header's line.
      const header = this.above.at(-1)?.line === row.line ? row.line + 1 : row.line;
      new RowShape(layout, binding).refuseAbove(this.above, header, name);
    } else if (this.above.push(row) > MAX_TITLE_ROWS) {
      this.finish();
    }
  }

  private bind(binding: Binding): Binding {
    this.sink.leftOut.push(...binding.leftOut);
    this.binding = binding;
    return binding;
  }
}
