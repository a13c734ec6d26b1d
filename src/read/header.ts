import { headerNames } from "../contract/coherence.js";
import type { FixSettings } from "../contract/fixes.js";
import type { Column, Contract } from "../contract/model.js";
import { RefusedError } from "../errors.js";
import { fold, quotedList } from "../text.js";
import type { LeftOut } from "./inputs/left-out.js";
import { SettingsError } from "./settings-error.js";

export class MissingColumnsError extends SettingsError {}

/** What a reader needs of a contract. */
export interface Layout extends Pick<Contract, "read" | "extra_columns"> {
  columns: (Pick<
    Column,
    | "name"
    | "header"
    | "follows"
    | "path"
    | "at"
    | "optional"
    | "type"
    | "date_format"
    | "renamed_from"
    | "sensitive"
  > &
    Partial<Pick<Column, "nullable">> &
    FixSettings)[];
  /** The columns' types are not known yet, so a workbook's number keeps the leading zeros that it is shown with. */
  isInferring?: boolean;
  /** The input is the copy of a table. */
  isTable?: boolean;
}

/** How a file's fields line up with the contract's columns. */
export interface Binding {
  width: number;
  /** For each column, its field, or -1. */
  fields: number[];
  /** Fields with no name, as spreadsheets leave around a table. They must stay empty, unless extra columns are dropped. */
  unnamed: number[];
  /** The header's cells, if the file has one. */
  labels: readonly string[];
  /** The named fields that are dropped, and the optional columns that are absent. */
  leftOut: LeftOut[];
}

/** How many rows may stand above the header. */
export const MAX_TITLE_ROWS = 200;
const MAX_NAMES = 8;
const UNEXPECTED_ADVICE = 'add it to the contract, or set "extra_columns: drop"';

/** Matches names in a file to the contract's columns, regardless of order, letter case, spaces and accents. */
export class HeaderMatcher {
  private readonly columnByName = new Map<string, number>();

  constructor(private readonly layout: Layout) {
    for (const [index, column] of layout.columns.entries()) {
      for (const name of headerNames(column)) this.columnByName.set(name, index);
    }
    // A column's own name matches too, so that crivo's output can be read back. So does `unit price` for `unit_price`.
    for (const [index, { name }] of layout.columns.entries()) {
      if (!this.columnByName.has(fold(name))) this.columnByName.set(fold(name), index);
    }
    for (const [index, { name }] of layout.columns.entries()) {
      const words = fold(name.replaceAll("_", " "));
      if (words && !this.columnByName.has(words)) this.columnByName.set(words, index);
    }
    for (const [index, { renamed_from }] of layout.columns.entries()) {
      if (renamed_from && !this.columnByName.has(fold(renamed_from)))
        this.columnByName.set(fold(renamed_from), index);
    }
    for (const [name, index] of this.columnByName) {
      if (layout.columns[index]?.derive) this.columnByName.delete(name);
    }
  }

  columnOf(name: string): number | undefined {
    return name.length > 1000 ? undefined : this.columnByName.get(fold(name));
  }

  /** The column of each cell. A label that spans fields is blank or repeated over those that follow its first. */
  private columnsOf(cells: readonly string[]): (number | undefined)[] {
    let before: number | undefined;
    let label: number | undefined;
    return cells.map((cell) => {
      const named = this.columnOf(cell);
      const isSpanned = cell.trim() === "" || (named !== undefined && named === label);
      if (isSpanned && before !== undefined && this.layout.columns[before + 1]?.follows) return ++before;
      before = label = named;
      return named;
    });
  }

  /**
   * Whether a row among the data is the header again, as where reports are stacked.
   * One that puts the columns elsewhere refuses the file: the rows under it would be misread.
   */
  isRepeatedHeader(cells: readonly string[], binding: Binding, where: string): boolean {
    const named = (row: readonly string[]): number =>
      new Set(row.flatMap((cell) => this.columnOf(cell) ?? [])).size;
    if (binding.width < 2) return false;
    if (cells.length === binding.width && cells.every((cell, field) => cell === binding.labels[field]))
      return true;
    if (named(cells) <= Math.max(1, named(binding.labels) / 2)) return false;
    const columns = this.columnsOf(cells);
    if (binding.fields.every((field, column) => columns.indexOf(column) === field)) return true;
    throw new RefusedError(
      `${where}: a second header starts here, with other columns than the first. Save each block as a file of its own.`,
      { code: "layout" },
    );
  }

  columnsIn(cells: readonly string[]): Set<number> {
    return new Set(this.columnsOf(cells).filter((column) => column !== undefined));
  }

  /** Whether a row names all required columns, and at least one. */
  isHeader(cells: readonly string[]): boolean {
    const found = this.columnsIn(cells);
    return (
      found.size > 0 && this.layout.columns.every((column, index) => column.optional || found.has(index))
    );
  }

  /** The first candidate that is a header; failing that, the closest, for the message. */
  pick<T extends { cells: readonly string[] }>(candidates: Iterable<T>): T | undefined {
    let best: T | undefined;
    let bestScore = 0;
    for (const candidate of candidates) {
      if (this.isHeader(candidate.cells)) return candidate;
      const score =
        this.columnsIn(candidate.cells).size + Math.min(candidate.cells.filter(Boolean).length, 2) / 10;
      if (score > bestScore) [best, bestScore] = [candidate, score];
    }
    return best;
  }

  /** Refuses a header with a missing, repeated or unexpected column. `where` is its file and line. */
  bind(cells: readonly string[], where: string): Binding {
    const { columns, extra_columns } = this.layout;
    const fields = columns.map(() => -1);
    const unnamed: number[] = [];
    const unexpected: number[] = [];
    for (const [field, column] of this.columnsOf(cells).entries()) {
      const cell = cells[field] ?? "";
      if (column === undefined) {
        (cell.trim() === "" ? unnamed : unexpected).push(field);
      } else if (fields[column] === -1) {
        fields[column] = field;
      } else {
        throw new RefusedError(
          `${where}: the column "${cell.trim()}" is repeated, at positions ${(fields[column] ?? 0) + 1} and ${field + 1}. ` +
            "Remove or rename one of them.",
          { code: "repeated_column", columns: [cell.trim()] },
        );
      }
    }
    const missing = columns
      .filter((column, index) => fields[index] === -1 && !column.optional)
      .map(({ name }) => name);
    if (fields.every((field) => field === -1)) {
      throw new SettingsError(
        `${where}: no row names the contract's columns (${quotedList(columns.map(({ name }) => name))} are missing)`,
        `Check the file. Under "read", set "header: false" if it has no header, or if more than ${MAX_TITLE_ROWS} lines stand above that, "skip".`,
        { code: "no_header", columns: missing },
      );
    }
    // What UTF-8's accents look like in Windows-1252.
    if (missing.length > 0 && cells.some((cell) => /Ã[\u00a1-\u00bf]/.test(cell))) {
      throw new SettingsError(
        `${where}: the header looks like UTF-8 read in another encoding`,
        `Set "encoding: utf-8" under "read".`,
        { code: "encoding" },
      );
    }
    const extra = extra_columns === "refuse" && unexpected.length > 0;
    if (missing.length > 0)
      throw new MissingColumnsError(
        `${where}: missing column ${quotedList(missing)}`,
        `give its name in the file with "header", or mark it "optional"${extra ? `; ${this.unexpectedFinding(cells)}: ${UNEXPECTED_ADVICE}` : ""}.`,
        { separator: ": ", code: "missing_columns", columns: missing },
      );
    if (extra) throw this.unexpectedError(cells, where);
    const dropped = this.unknownNames(cells).map((name): LeftOut => ({ kind: "dropped", name }));
    return {
      width: cells.length,
      fields,
      unnamed,
      labels: cells,
      leftOut: [...dropped, ...this.absent(fields)],
    };
  }

  /** The refusal for labels of which some name no column. */
  unexpectedError(labels: readonly string[], where: string): SettingsError {
    return new SettingsError(`${where}: ${this.unexpectedFinding(labels)}`, `${UNEXPECTED_ADVICE}.`, {
      separator: ": ",
      code: "unexpected_columns",
      columns: this.unknownNames(labels, (label) => label.trim()),
    });
  }

  private unexpectedFinding(labels: readonly string[]): string {
    const names = this.unknownNames(labels);
    const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
    return `unexpected column ${names.slice(0, MAX_NAMES).join(", ") || "with no name"}${more}`;
  }

  /** The labels that name no column. They may be sensitive data if the row is not clearly a header, and are then given by position. */
  private unknownNames(
    labels: readonly string[],
    show = (label: string): string => quotedList([label]),
  ): string[] {
    const { columns } = this.layout;
    const known = this.columnsIn(labels).size;
    const isClear =
      (this.isHeader(labels) && known >= Math.min(2, columns.length)) ||
      known >= 0.75 * labels.filter((label) => label.trim() !== "").length;
    const isShown = isClear || !columns.some((column) => column.sensitive);
    return this.columnsOf(labels).flatMap((column, field) => {
      const label = labels[field] ?? "";
      if (column !== undefined || label.trim() === "") return [];
      return isShown ? show(label) : fieldName(field);
    });
  }

  private absent(fields: readonly number[]): LeftOut[] {
    return this.layout.columns
      .filter((column, index) => fields[index] === -1 && !column.derive)
      .map((column) => ({
        kind: "absent",
        name: quotedList([column.name]) + (column.default === undefined ? "" : " (but for its default)"),
      }));
  }

  /** For a file with no header, whose rows have `width` fields. Optional columns may be absent from the end. */
  bindByPosition(width: number, where: string): Binding {
    const { extra_columns } = this.layout;
    const columns = this.layout.columns.filter(({ derive }) => !derive);
    const required = columns.findLastIndex((column) => !column.optional) + 1;
    if (width < required || (width > columns.length && extra_columns === "refuse")) {
      throw new SettingsError(
        `${where}: its rows have ${width} fields, and the contract has ${columns.length} columns`,
        'Check "delimiter" and "skip" under "read", and whether the layout has changed.',
        { code: "layout" },
      );
    }
    const fields = this.layout.columns.map((column) => columns.slice(0, width).indexOf(column));
    const unnamed = Array.from({ length: width }, (_, field) => field).slice(columns.length);
    return { width, fields, unnamed, labels: [], leftOut: this.absent(fields) };
  }
}

/** Whether a row that `header_rows` allows under the header is part of it. One with a number of its own is data. */
export function continuesHeader(cells: readonly string[], { labels }: Binding): boolean {
  return cells.every((cell, field) => cell === labels[field] || !/\d/.test(cell));
}

/** A table's column names, with a blank for each that the contract derives, since those are computed again. */
export function withoutDerived(names: readonly string[], { columns }: Layout): string[] {
  const derived = new Set(columns.filter(({ derive }) => derive).map(({ name }) => name));
  return names.map((name) => (derived.has(name) ? "" : name));
}

export function fieldName(field: number): string {
  return `field ${field + 1}`;
}

/** Whether a row's first text marks it as one that `skip_rows` leaves out. */
export function skipTest({ read }: Layout): ((firstText: string) => boolean) | undefined {
  const labels = new Set(read.skip_rows?.map(fold));
  return labels.size === 0 ? undefined : (text) => labels.has(fold(text).replace(/ ?:$/, ""));
}
