import { holdsCellError } from "../../contract/cell-errors.js";
import { conversionOf, type ValueFormat } from "../../contract/cells.js";
import type { Conversion } from "../../contract/conversion.js";
import { type Fix, fixesOf } from "../../contract/fixes.js";
import type { Column, Contract } from "../../contract/model.js";
import { textOf } from "../../contract/row-rules.js";
import { type Batch, type PreparsedColumn, rawName } from "../../read/batch.js";
import { isNumeric, isTemporal } from "../../sql/column-type.js";
import type { Dialect } from "../../sql/dialect.js";
import { anyOf, firstOf, id, type Sql, sql } from "../../sql/sql.js";
import { type FixSteps, fixSteps } from "./fix-steps.js";

/** For each input, the format of each number and date column. */
export type InputFormats = Record<string, ValueFormat>[];

/** The currency that was found in each number column, by name. */
export type Currencies = Record<string, string>;

export interface RowSource {
  name: string;
  currencies?: Currencies;
  /** The columns, by position, that a table already has in the contract's type. */
  converted?: ReadonlySet<number>;
}

/** By input, the currency found in a column. */
export function currenciesOf({ name }: Column, inputs: readonly RowSource[]): (string | undefined)[] {
  return inputs.map(({ currencies = {} }) =>
    Object.hasOwn(currencies, name) ? currencies[name] : undefined,
  );
}

/** Holds for the rows from a table that already had this column in the contract's type. Nothing if there is no such input. */
export function isConvertedIn(position: number, inputs: readonly RowSource[]): Sql | undefined {
  const files = inputs.flatMap(({ converted }, file) => (converted?.has(position) ? file : []));
  return files.length > 0 ? sql`dq_file in (${files})` : undefined;
}

/** The name of a row's input. */
export function sourceName(inputs: readonly RowSource[]): Sql {
  return sql`(array[${[...inputs.map(({ name }) => name), ""]}])[dq_file + 1]`;
}

/** Rows of text, as `Batch.rows` has them. */
export interface TextRows extends Pick<Batch, "rows" | "preparsed"> {
  /** By `dq_file`. */
  inputs: readonly RowSource[];
  /** The columns, by position, in which a cell holds a NUL. */
  withNul?: ReadonlySet<number>;
  /** The columns, by position, in which a workbook's cell holds an error. */
  withErrors?: ReadonlySet<number>;
  /** The columns, by position, for which `rows` also has a `correctionName`. */
  corrected?: ReadonlySet<number>;
}

export function textRowsOf(
  { rows, preparsed, sources }: Pick<Batch, "rows" | "preparsed" | "sources">,
  currencies?: Currencies,
): TextRows {
  const inputs = sources.map(({ name, converted }) => ({ name, currencies, converted }));
  const withNul = new Set(sources.flatMap((source) => [...source.withNul]));
  const withErrors = new Set(sources.flatMap((source) => [...(source.withErrors ?? [])]));
  return { rows, preparsed, inputs, withNul, withErrors };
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
    /** Which entry of the formats reads a cell. Default: that of its input. Any other marks a value that a person typed. */
    private readonly formatOf?: (column: Column) => Sql,
  ) {
    const metNul = contract.columns.filter((_, position) => input.withNul?.has(position));
    this.withNul = new Set(contract.read.strip_nul ? [] : metNul);
    this.withErrors = new Set(contract.columns.filter((_, position) => input.withErrors?.has(position)));
    const stripsNul = (column: Column): boolean => metNul.includes(column) && !this.withNul.has(column);
    this.fixes = new Map(
      contract.columns.map((column) => {
        const currency = isNumeric(column.type) ? currenciesOf(column, input.inputs) : undefined;
        const found = { strip_nul: stripsNul(column), currency, date_format: contract.read.date_format };
        return [column, fixesOf(column, found, dialect)];
      }),
    );
  }

  /**
   * The rows with the text of each of the file's columns after its form fixes. `where` may read only the origin columns.
   * Without the formats, it has only the text that is evidence of them.
   */
  text(where?: Sql, formats?: InputFormats): Sql {
    const rows = where ? sql`select * from (${this.input.rows}) as dq_all where ${where}` : this.input.rows;
    return extend(rows, ...this.textLayers(this.contract.columns.filter(isInFile), formats));
  }

  /** Each form fix, named as `column.fix`, with the condition under which it changed a cell of `values`. */
  changes(formats: InputFormats): { name: string; isChanged: Sql }[] {
    return this.contract.columns.flatMap((column) => {
      const isRounded = sql`(${this.exactOf(column)} is null and ${id(column.name)} is not null)`;
      const rounding = column.round ? [{ name: "round", isChanged: isRounded }] : [];
      return [...this.fixSteps(column, formats).steps, ...rounding].map(({ name, isChanged }) => ({
        name: `${column.name}.${name}`,
        isChanged,
      }));
    });
  }

  /** Whether each of the column's values is its cell as the reader stored it: as text, or pre-parsed. */
  keepsCells(column: Column, formats: InputFormats): boolean {
    const preparsed = this.preparsedColumn(column, formats);
    if (preparsed) return !preparsed.rest;
    const isPlainText = column.type === "text" && !this.withNul.has(column) && !this.withErrors.has(column);
    return isPlainText && this.fixSteps(column, formats).text.text === rawOf(this.contract, column).text;
  }

  /**
   * The cells as the file had them, or as they were corrected or derived.
   * Selected after a filter, they cost nothing for the rows that it drops.
   */
  get cells(): Sql[] {
    return this.contract.columns.map((column, position) => {
      const cell = isInFile(column)
        ? (this.input.preparsed?.get(position)?.text ?? this.correctedCell(column))
        : sql`nullif(${textOf(this.contract, column)}, '')`;
      return sql`${cell} as ${rawOf(this.contract, column)}`;
    });
  }

  /** The rows with the value of each of `columns` under its name; NULL where the text has none of its type. */
  values(formats: InputFormats, columns: readonly Column[] = this.contract.columns, where?: Sql): Sql {
    const text = this.text(where, formats);
    if (columns.every(isInFile)) return extend(text, ...this.valueLayers(columns, formats));
    // A derived column may read any column of the file, and the derived ones above it.
    const derived = this.contract.columns
      .filter((column) => !isInFile(column))
      .flatMap((column) => [...this.textLayers([column], formats), ...this.valueLayers([column], formats)]);
    const source = sql`${sourceName(this.input.inputs)} as dq_source`;
    return extend(
      text,
      ...this.valueLayers(this.contract.columns.filter(isInFile), formats),
      [source],
      ...derived,
    );
  }

  private textLayers(columns: readonly Column[], formats?: InputFormats): Sql[][] {
    const layers: Sql[][] = [];
    const texts = columns.map((column) => {
      const { steps, text, isPlain, isFailed } = this.fixSteps(column, formats);
      for (const [index, { definition }] of steps.entries()) {
        layers[index] ??= [];
        layers[index].push(definition);
      }
      return sql`${unless(formats ? [] : [...isPlain, ...isFailed], text)} as ${textOf(this.contract, column)}`;
    });
    return [...layers, texts];
  }

  private valueLayers(columns: readonly Column[], formats: InputFormats): Sql[][] {
    const [guesses, values, roundings]: [Sql[], Sql[], Sql[]] = [[], [], []];
    for (const column of columns) {
      const text = textOf(this.contract, column);
      const guess = id(`dq_guess_${this.contract.columns.indexOf(column)}`);
      const { isPlain, isFailed } = this.fixSteps(column, formats);
      const preparsed = this.preparsedColumn(column, formats);
      const byFormat = preparsed && !preparsed.rest ? undefined : this.conversions(column, formats, isPlain);
      let value = this.withNul.has(column) ? unless([sql`strpos(${text}, chr(0)) > 0`], text) : text;
      if (this.withErrors.has(column)) value = unless([holdsCellError(text, this.dialect)], value);
      if (byFormat) {
        guesses.push(sql`${byFormat((conversion) => conversion.guess(text))} as ${guess}`);
        value = byFormat((conversion) =>
          firstOf([
            [conversion.isSure(text, guess), guess],
            [sql`${text} is not null`, conversion.exact(text)],
          ]),
        );
      }
      // `parse` might make a value of a workbook's error.
      if (column.parse && this.withErrors.has(column))
        isFailed.push(holdsCellError(this.correctedCell(column), this.dialect));
      value = unless(isFailed, value);
      if (preparsed) value = byFormat ? sql`coalesce(${preparsed.parsed}, ${value})` : preparsed.parsed;
      values.push(sql`${value} as ${column.round ? this.exactOf(column) : id(column.name)}`);
      if (!column.round) continue;
      const rounded = byFormat?.((conversion) => conversion.rounded?.(text) ?? sql`null`) ?? sql`null`;
      const otherwise = unless([sql`${text} is null`, ...isFailed], rounded);
      roundings.push(sql`coalesce(${this.exactOf(column)}, ${otherwise}) as ${id(column.name)}`);
    }
    return [guesses, values, roundings];
  }

  /** Under `round`, the value of a cell that needs no rounding. */
  private exactOf(column: Column): Sql {
    return id(`dq_exact_${this.contract.columns.indexOf(column)}`);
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
  private fixSteps(column: Column, formats?: InputFormats): FixSteps {
    const position = this.contract.columns.indexOf(column);
    const fixes = this.fixes.get(column) ?? [];
    const none = sql`cast(null as varchar)`;
    const preparsed = formats && this.preparsedColumn(column, formats);
    if (preparsed) return fixSteps(preparsed.rest ?? none, preparsed.rest ? fixes : [], position);
    if (!isInFile(column)) return fixSteps(none, fixes, position);
    const isConverted = isConvertedIn(position, this.input.inputs);
    // Only the file's own cells are evidence of its formats.
    if (!formats?.length) return fixSteps(rawOf(this.contract, column), fixes, position, { isConverted });
    // Other types record a correction as it was typed, so it goes through the fixes as it did then.
    if (!isNumeric(column.type) && !isTemporal(column.type))
      return fixSteps(this.correctedCell(column), fixes, position, { isConverted });
    const correction = this.correctionOf(column);
    const isCorrection = correction && sql`${correction} is not null`;
    const isEdit = this.formatOf && sql`${this.formatOf(column)} <> dq_file`;
    const steps = fixSteps(this.correctedCell(column), fixes, position, {
      isCorrection,
      isEdit,
      isConverted,
    });
    return isCorrection ? { ...steps, isPlain: [isCorrection, ...steps.isPlain] } : steps;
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

  /** Builds an expression that converts each cell by its input's format, unless it is written plainly. */
  private conversions(
    column: Column,
    formats: InputFormats,
    isPlain: readonly Sql[],
  ): ((build: (conversion: Conversion) => Sql) => Sql) | undefined {
    const plain = conversionOf(
      column,
      isNumeric(column.type) ? "plain" : undefined,
      this.contract,
      this.dialect,
    );
    if (!plain) return undefined;
    if (!isInFile(column)) return (build) => build(plain);
    const groups = new Map<string, { conversion: Conversion; files: number[] }>();
    for (const [file, { [column.name]: format }] of (formats.length > 0 ? formats : [{}]).entries()) {
      const conversion = conversionOf(column, format, this.contract, this.dialect);
      if (!conversion) return undefined;
      const group = groups.get(String(format)) ?? { conversion, files: [] };
      group.files.push(file);
      groups.set(String(format), group);
    }
    const [first, ...others] = groups.values();
    const format = this.formatOf?.(column) ?? sql`dq_file`;
    const exceptions = others.map(({ files, conversion }): [Sql, Conversion] => [
      sql`${format} in (${files})`,
      conversion,
    ]);
    const hasFormat = isNumeric(column.type) || isTemporal(column.type);
    if (hasFormat && isPlain.length > 0) exceptions.unshift([anyOf(isPlain), plain]);
    return (build) =>
      firstOf(
        exceptions.map(([when, conversion]) => [when, build(conversion)]),
        build(first?.conversion ?? plain),
      );
  }
}

function isInFile({ derive }: Column): boolean {
  return derive === undefined;
}

/** NULL under any of the conditions. */
function unless(conditions: readonly Sql[], value: Sql): Sql {
  return firstOf(conditions.length > 0 ? [[anyOf(conditions), sql`null`]] : [], value);
}

/** Adds columns to a query, a layer at a time, so that each layer can read the ones before it. */
export function extend(query: Sql, ...layers: (readonly Sql[])[]): Sql {
  return layers.reduce(
    (inner, columns) => (columns.length > 0 ? sql`select *, ${columns}\nfrom (${inner}) as dq_layer` : inner),
    query,
  );
}
