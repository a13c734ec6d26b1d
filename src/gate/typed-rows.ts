import { conversionOf, fixesOf, type Spelling } from "../contract/cells.js";
import type { Conversion } from "../contract/conversion.js";
import type { Column, Contract } from "../contract/model.js";
import { textOf } from "../contract/row-rules.js";
import { ISO } from "../contract/times.js";
import { type Batch, halvesOf, rawName } from "../read/read.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";

/** For each input, how it spells its columns. */
export type Spellings = Record<string, Spelling>[];

export function rawOf(contract: Contract, column: Column): Sql {
  return id(rawName(contract.columns.indexOf(column)));
}

/** An order of a batch's rows that is the same in every run: that of the files, or for a table that of the cells. */
export function rowOrder(contract: Contract, isUnordered = false): Sql {
  return sql`dq_file, ${isUnordered ? contract.columns.map((column) => rawOf(contract, column)) : sql`dq_n`}`;
}

/** A batch's rows, step by step from the text in the file to values. The engine prunes the steps that a query leaves unread. */
export class TypedRows {
  /** The columns that hold a NUL after the form fixes. */
  readonly withNul: ReadonlySet<Column>;
  /** For each form fix, named as `column.fix`, the condition under which it changed a cell. */
  readonly changes = new Map<string, Sql>();
  private readonly fixSteps: Sql[][] = [];
  private readonly texts = new Map<Column, Sql>();

  constructor(
    private readonly contract: Contract,
    private readonly batch: Pick<Batch, "rows" | "sources" | "halved">,
    private readonly dialect: Dialect,
    private readonly spellingOf: (column: Column) => Sql = () => sql`dq_file`,
  ) {
    const metNul = contract.columns.filter((_, position) =>
      batch.sources.some((source) => source.withNul.has(position)),
    );
    this.withNul = new Set(contract.read.strip_nul ? [] : metNul);
    for (const [position, column] of contract.columns.entries()) {
      let text = rawOf(contract, column);
      for (const [step, fix] of fixesOf(
        column,
        metNul.includes(column) && !this.withNul.has(column),
        dialect,
      ).entries()) {
        const fixed = id(`dq_fixed_${position}_${step}`);
        this.fixSteps[step] = [...(this.fixSteps[step] ?? []), sql`${fix.apply(text)} as ${fixed}`];
        this.changes.set(`${column.name}.${fix.name}`, sql`${text} is distinct from ${fixed}`);
        text = fixed;
      }
      this.texts.set(column, text);
    }
  }

  /** The rows with each column's text after its form fixes. `where` may read only the origin columns. */
  text(where?: Sql, texts: ReadonlyMap<Column, Sql> = this.texts): Sql {
    const rows = where ? sql`select * from (${this.batch.rows}) as dq_all where ${where}` : this.batch.rows;
    return extend(
      rows,
      ...this.fixSteps,
      [...texts].map(([column, text]) => sql`${text} as ${textOf(this.contract, column)}`),
    );
  }

  /** The cells as the file had them. Selected after a filter, they cost nothing for the rows that it drops. */
  get cells(): Sql[] {
    return this.contract.columns.map((column, position) => {
      const raw = rawOf(this.contract, column);
      return this.batch.halved?.has(position) ? sql`${halvesOf(position).text} as ${raw}` : raw;
    });
  }

  /** The same, with the value of each of `columns` under its name; NULL where the text has none of its type. */
  values(spellings: Spellings, columns: readonly Column[] = this.contract.columns, where?: Sql): Sql {
    const [guesses, values]: [Sql[], Sql[]] = [[], []];
    const texts = new Map(this.texts);
    for (const column of columns) {
      const text = textOf(this.contract, column);
      const guess = id(`dq_guess_${guesses.length}`);
      const byFile = this.conversions(column, spellings);
      let value = this.withNul.has(column)
        ? sql`case when strpos(${text}, chr(0)) = 0 then ${text} end`
        : text;
      if (byFile) {
        guesses.push(sql`${byFile((conversion) => conversion.guess(text))} as ${guess}`);
        value = byFile((conversion) =>
          firstOf([
            [conversion.isSure(text, guess), guess],
            [sql`${text} is not null`, conversion.exact(text)],
          ]),
        );
      }
      if (this.takesParsed(column, spellings)) {
        const { parsed, rest } = halvesOf(this.contract.columns.indexOf(column));
        texts.set(column, id(rest));
        value = sql`coalesce(${id(parsed)}, ${value})`;
      }
      values.push(sql`${value} as ${id(column.name)}`);
    }
    return extend(this.text(where, texts), guesses, values);
  }

  /** Whether a cell written as the engine prints it means just that: no form fix applies, and no other spelling. */
  private takesParsed(column: Column, spellings: Spellings): boolean {
    const position = this.contract.columns.indexOf(column);
    const isUnfixed = this.texts.get(column)?.text === rawOf(this.contract, column).text;
    const fits = (spelling: Spelling | undefined): boolean =>
      column.type === "timestamp"
        ? (spelling?.includes(ISO) ?? true)
        : column.type === "integer" || spelling === "." || spelling === "plain";
    return (
      (this.batch.halved?.has(position) ?? false) &&
      isUnfixed &&
      spellings.every((file) => fits(file[column.name]))
    );
  }

  /** Builds an expression that converts each input's cells by that input's own spelling. */
  private conversions(
    column: Column,
    spellings: Spellings,
  ): ((build: (conversion: Conversion) => Sql) => Sql) | undefined {
    const groups = new Map<string, { conversion: Conversion; files: number[] }>();
    for (const [file, { [column.name]: spelling }] of (spellings.length > 0 ? spellings : [{}]).entries()) {
      const conversion = conversionOf(column, spelling, this.contract, this.dialect);
      if (!conversion) return undefined;
      const group = groups.get(String(spelling)) ?? { conversion, files: [] };
      group.files.push(file);
      groups.set(String(spelling), group);
    }
    const [first, ...others] = groups.values();
    return (
      first &&
      ((build) =>
        firstOf(
          others.map(({ files, conversion }) => [
            sql`${this.spellingOf(column)} in (${files})`,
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
