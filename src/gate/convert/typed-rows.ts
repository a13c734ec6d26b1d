import { holdsCellError } from "../../contract/cell-errors.js";
import { conversionOf, type ValueFormat } from "../../contract/cells.js";
import type { Conversion } from "../../contract/conversion.js";
import { type Fix, fixesOf } from "../../contract/fixes.js";
import type { Column, Contract } from "../../contract/model.js";
import { textOf } from "../../contract/row-rules.js";
import { type Batch, type PreparsedColumn, rawName } from "../../read/batch.js";
import { isNumeric } from "../../sql/column-type.js";
import type { Dialect } from "../../sql/dialect.js";
import { firstOf, id, type Sql, sql } from "../../sql/sql.js";

/** For each input, the format of each number and date column. */
export type InputFormats = Record<string, ValueFormat>[];

/** Rows of text, as `Batch.rows` has them. */
export interface TextRows extends Pick<Batch, "rows" | "preparsed"> {
  /** The columns, by position, in which a cell holds a NUL. */
  withNul?: ReadonlySet<number>;
  /** The columns, by position, in which a workbook's cell holds an error. */
  withErrors?: ReadonlySet<number>;
  /** The columns, by position, for which `rows` also has a `correctionName`. */
  corrected?: ReadonlySet<number>;
}

export function textRowsOf({
  rows,
  preparsed,
  sources,
}: Pick<Batch, "rows" | "preparsed" | "sources">): TextRows {
  const withNul = new Set(sources.flatMap((source) => [...source.withNul]));
  const withErrors = new Set(sources.flatMap((source) => [...(source.withErrors ?? [])]));
  return { rows, preparsed, withNul, withErrors };
}

/** Holds what a person put in a cell: a plain number, an ISO date or text; '' for emptied, and NULL for untouched. */
export function correctionName(position: number): string {
  return `dq_correction_${position}`;
}

export function rawOf(contract: Contract, column: Column): Sql {
  return id(rawName(contract.columns.indexOf(column)));
}

/** An order of a batch's rows that is the same in every run: that of the files, or for a table that of the cells. */
export function rowOrder(contract: Contract, isUnordered = false): Sql {
  return sql`dq_file, ${isUnordered ? contract.columns.map((column) => rawOf(contract, column)) : sql`dq_n`}`;
}

/** Builds the SQL that takes rows from their text, through the form fixes, to values. The engine prunes the steps that a query leaves unread. */
export class TypedRows {
  /** The columns that hold a NUL after the form fixes. */
  readonly withNul: ReadonlySet<Column>;
  readonly withErrors: ReadonlySet<Column>;
  private readonly fixes: Map<Column, Fix[]>;

  constructor(
    private readonly contract: Contract,
    private readonly input: TextRows,
    private readonly dialect: Dialect,
    /** Which entry of the formats reads a cell. Default: that of its input. */
    private readonly formatOf: (column: Column) => Sql = () => sql`dq_file`,
  ) {
    const metNul = contract.columns.filter((_, position) => input.withNul?.has(position));
    this.withNul = new Set(contract.read.strip_nul ? [] : metNul);
    this.withErrors = new Set(contract.columns.filter((_, position) => input.withErrors?.has(position)));
    const stripsNul = (column: Column): boolean => metNul.includes(column) && !this.withNul.has(column);
    this.fixes = new Map(
      contract.columns.map((column) => [column, fixesOf(column, stripsNul(column), dialect)]),
    );
  }

  /** The rows with each column's text after its form fixes. `where` may read only the origin columns. */
  text(where?: Sql, formats?: InputFormats): Sql {
    const rows = where ? sql`select * from (${this.input.rows}) as dq_all where ${where}` : this.input.rows;
    const layers: Sql[][] = [];
    const texts = this.contract.columns.map((column) => {
      const { steps, text } = this.fixSteps(column, formats);
      for (const [index, { fix, before, after }] of steps.entries()) {
        layers[index] ??= [];
        layers[index].push(sql`${fix.apply(before)} as ${after}`);
      }
      return sql`${text} as ${textOf(this.contract, column)}`;
    });
    return extend(rows, ...layers, texts);
  }

  /** Each form fix, named as `column.fix`, with the condition under which it changed a cell of `values`. */
  changes(formats: InputFormats): { name: string; isChanged: Sql }[] {
    return this.contract.columns.flatMap((column) =>
      this.fixSteps(column, formats).steps.map(({ fix, before, after }) => ({
        name: `${column.name}.${fix.name}`,
        isChanged: sql`${before} is distinct from ${after}`,
      })),
    );
  }

  /** The cells as the file had them, or as they were corrected. Selected after a filter, they cost nothing for the rows that it drops. */
  get cells(): Sql[] {
    return this.contract.columns.map((column, position) => {
      const raw = rawOf(this.contract, column);
      return sql`${this.input.preparsed?.get(position)?.text ?? this.correctedCell(column)} as ${raw}`;
    });
  }

  /** The same, with the value of each of `columns` under its name; NULL where the text has none of its type. */
  values(formats: InputFormats, columns: readonly Column[] = this.contract.columns, where?: Sql): Sql {
    const guesses: Sql[] = [];
    const values: Sql[] = [];
    for (const column of columns) {
      const preparsed = this.preparsedColumn(column, formats);
      if (preparsed && !preparsed.rest) {
        values.push(sql`${preparsed.parsed} as ${id(column.name)}`);
        continue;
      }
      const text = textOf(this.contract, column);
      const guess = id(`dq_guess_${guesses.length}`);
      const byFile = this.conversions(column, formats);
      let value = this.withNul.has(column)
        ? sql`case when strpos(${text}, chr(0)) = 0 then ${text} end`
        : text;
      if (this.withErrors.has(column))
        value = firstOf([[sql`not ${holdsCellError(text, this.dialect)}`, value]]);
      if (byFile) {
        guesses.push(sql`${byFile((conversion) => conversion.guess(text))} as ${guess}`);
        value = byFile((conversion) =>
          firstOf([
            [conversion.isSure(text, guess), guess],
            [sql`${text} is not null`, conversion.exact(text)],
          ]),
        );
      }
      const correction = this.correctionOf(column);
      const plain = conversionOf(
        column,
        isNumeric(column.type) ? "plain" : undefined,
        this.contract,
        this.dialect,
      );
      if (correction && plain) value = firstOf([[sql`${correction} is not null`, plain.exact(text)]], value);
      values.push(
        sql`${preparsed ? sql`coalesce(${preparsed.parsed}, ${value})` : value} as ${id(column.name)}`,
      );
    }
    return extend(this.text(where, formats), guesses, values);
  }

  private correctionOf(column: Column): Sql | undefined {
    const position = this.contract.columns.indexOf(column);
    return this.input.corrected?.has(position) ? id(correctionName(position)) : undefined;
  }

  private correctedCell(column: Column): Sql {
    const [raw, correction] = [rawOf(this.contract, column), this.correctionOf(column)];
    return correction ? firstOf([[sql`${correction} is null`, raw]], sql`nullif(${correction}, '')`) : raw;
  }

  /** The steps of a column's form fixes. Given the formats, it leaves out the cells that the reader has parsed. */
  private fixSteps(
    column: Column,
    formats?: InputFormats,
  ): { steps: { fix: Fix; before: Sql; after: Sql }[]; text: Sql } {
    const preparsed = formats && this.preparsedColumn(column, formats);
    if (preparsed && !preparsed.rest) return { steps: [], text: sql`cast(null as varchar)` };
    // Only the file's own cells are evidence of its formats.
    let text =
      preparsed?.rest ?? (formats?.length ? this.correctedCell(column) : rawOf(this.contract, column));
    const steps = (this.fixes.get(column) ?? []).map((fix, step) => {
      const before = text;
      text = id(`dq_fixed_${this.contract.columns.indexOf(column)}_${step}`);
      return { fix, before, after: text };
    });
    return { steps, text };
  }

  /** The column's pre-parsed values, if every input writes it in the format in which they were parsed. */
  private preparsedColumn(column: Column, formats: InputFormats): PreparsedColumn | undefined {
    const preparsed = this.input.preparsed?.get(this.contract.columns.indexOf(column));
    const fits = ({ [column.name]: format }: InputFormats[number]): boolean => {
      if (column.type === "integer") return true;
      if (format === undefined) return preparsed?.canonical.kind !== "number";
      return [format === "plain" ? "." : format].flat().includes(preparsed?.canonical.notation ?? "");
    };
    return formats.every(fits) ? preparsed : undefined;
  }

  /** Builds an expression that converts each input's cells by that input's own format. */
  private conversions(
    column: Column,
    formats: InputFormats,
  ): ((build: (conversion: Conversion) => Sql) => Sql) | undefined {
    const groups = new Map<string, { conversion: Conversion; files: number[] }>();
    for (const [file, { [column.name]: format }] of (formats.length > 0 ? formats : [{}]).entries()) {
      const conversion = conversionOf(column, format, this.contract, this.dialect);
      if (!conversion) return undefined;
      const group = groups.get(String(format)) ?? { conversion, files: [] };
      group.files.push(file);
      groups.set(String(format), group);
    }
    const [first, ...others] = groups.values();
    return (
      first &&
      ((build) =>
        firstOf(
          others.map(({ files, conversion }) => [
            sql`${this.formatOf(column)} in (${files})`,
            build(conversion),
          ]),
          build(first.conversion),
        ))
    );
  }
}

/** Adds columns to a query, a layer at a time, so that each layer can read the ones before it. */
export function extend(query: Sql, ...layers: (readonly Sql[])[]): Sql {
  return layers.reduce(
    (inner, columns) => (columns.length > 0 ? sql`select *, ${columns}\nfrom (${inner}) as dq_layer` : inner),
    query,
  );
}
