import { evidenceType, type ValueFormat } from "../../contract/cells.js";
import type { Column, Contract } from "../../contract/model.js";
import {
  agreedConvention,
  type Convention,
  conventionOf,
  type Evidence,
  followedReading,
  formatOfReading,
  hasAmpleProof,
  hasFirmProof,
  ownReading,
  provedReading,
  weigh,
} from "../../contract/readings.js";
import { textOf } from "../../contract/row-rules.js";
import { ISO } from "../../contract/times.js";
import type { Executor } from "../../database/executor.js";
import type { Source } from "../../read/batch.js";
import { SettingsError } from "../../read/settings-error.js";
import { countWhere } from "../../runtime/engine.js";
import { isNumeric, isTemporal } from "../../sql/column-type.js";
import { type Sql, sql } from "../../sql/sql.js";
import type { Reading } from "../result.js";
import { groupByFile, hasMark, weighColumn } from "./evidence.js";
import { rowsIn, sampleEnds, sampleSize } from "./sample.js";
import type { InputFormats, TypedRows } from "./typed-rows.js";

/** The convention that was proved for each column, by name. */
export type ProvedFormats = Record<string, Convention>;

/** One column of one input, whose format the contract does not declare. */
interface OpenColumn {
  file: number;
  column: Column;
  evidence: Evidence;
  /** The evidence is that of a sample alone. */
  isSampled: boolean;
}

interface SettledColumn extends OpenColumn {
  /** Absent when no cell needs one. */
  reading?: string;
  basis: Reading["basis"];
  /** Its few proofs go against another column or an earlier load. */
  isDisputed?: boolean;
}

/**
 * Finds how each input writes its numbers and dates: as declared, or as its own values, its other columns
 * or an earlier load prove. An input that leaves real doubt is refused.
 */
export class FormatFinder {
  private readonly undeclared: OpenColumn[] = [];
  private settled: SettledColumn[] = [];

  constructor(
    private readonly contract: Contract,
    private readonly sources: readonly Source[],
    private readonly rows: TypedRows,
    private readonly earlier: ProvedFormats,
    private readonly executor: Executor,
  ) {}

  /** A sample with ample proof stands in for its column, so nothing may be published before `confirm`. */
  async find(): Promise<InputFormats> {
    const { contract, sources } = this;
    const formats: InputFormats = sources.map(() => Object.create(null));
    const setFormat = (file: number, { name }: Column, format: ValueFormat): void => {
      (formats[file] as InputFormats[number])[name] = format;
    };
    for (const [file, source] of sources.entries()) {
      for (const [position, column] of contract.columns.entries()) {
        if (column.derive || !(isNumeric(column.type) || isTemporal(column.type))) continue;
        const declared = declaredFormat(contract, column, source.native.has(position));
        if (declared) setFormat(file, column, declared);
        else if (rowsIn(source) > 0)
          this.undeclared.push({ file, column, evidence: weigh(column.type, []), isSampled: true });
      }
    }
    if (this.undeclared.length === 0) return formats;

    await this.weighSamples();
    const unproved = this.undeclared.filter(
      ({ isSampled, evidence }) => isSampled && !hasAmpleProof(evidence),
    );
    const unmarked = await this.unmarkedIntegers(unproved);
    await this.weighWhole(unproved.filter(({ column }) => !unmarked.has(column)));
    this.settled = this.settle();
    for (const { file, column, reading, evidence } of this.settled)
      if (reading) setFormat(file, column, formatOfReading(reading, evidence));
    return formats;
  }

  /**
   * Checks the samples against the whole columns. A cell that is proof for another reading has no value under
   * the sample's, so only such cells are weighed, unless too many of them are proof.
   * `isMistyped` picks the rows of `failing` that may have one in a column; nothing if there is none.
   */
  async confirm(failing: TypedRows, isMistyped: (column: Column) => Sql | undefined): Promise<void> {
    // ISO misreads nothing: any other date fails under it.
    const sampled = this.settled.filter(
      ({ isSampled, reading = ISO, column }) => isSampled && reading !== ISO && isMistyped(column),
    );
    const disputed: OpenColumn[] = [];
    for await (const [each, evidence] of this.weighEach(sampled, failing, isMistyped)) {
      const { reading = "", file, column } = each;
      evidence.proofs.set(reading, each.evidence.proofs.get(reading) ?? 0);
      if (provedReading(evidence) !== reading)
        disputed.push(...this.undeclared.filter((open) => open.file === file && open.column === column));
    }
    if (disputed.length === 0) return;
    await this.weighWhole(disputed);
    const settled = this.settle();
    const changed = settled.find(({ reading }, index) => reading !== this.settled[index]?.reading);
    if (changed) {
      const readings = [changed.reading, this.settled[settled.indexOf(changed)]?.reading];
      throw new SettingsError(
        `${this.sources[changed.file]?.name}: the column "${changed.column.name}" is written one way in the first and last rows, and another between them`,
        `${settingFor(changed.column, readings)}.`,
        { code: "ambiguous", columns: [changed.column.name] },
      );
    }
    this.settled = settled;
  }

  /** What the next load may follow: what was proved before, and over it what these inputs prove and agree on. */
  get proved(): ProvedFormats {
    const proved = new Map(Object.entries(this.earlier));
    for (const column of this.contract.columns) {
      const conventions = this.settled.flatMap((each) => {
        if (each.column !== column || (each.isDisputed && each.basis === "values")) return [];
        return (each.basis === "file" ? conventionOf(each.reading ?? "") : provedBy(each)) ?? [];
      });
      const agreed = agreedConvention(column.type, conventions);
      if (agreed) proved.set(column.name, agreed);
      else if (
        conventions.length > 0 ||
        this.settled.some((each) => each.column === column && each.isDisputed)
      )
        proved.delete(column.name);
    }
    return Object.fromEntries(proved);
  }

  /** The undeclared readings, each once. ISO is left out, since it is always accepted. */
  get readings(): Reading[] {
    const readings = this.settled.flatMap(({ column, reading = ISO, basis }): Reading[] =>
      reading === ISO ? [] : [{ column: column.name, format: reading, basis }],
    );
    return [...new Map(readings.map((reading) => [JSON.stringify(reading), reading])).values()];
  }

  private settle(): SettledColumn[] {
    const conventionsByFile = (columns: OpenColumn[]): Map<number, [Convention | undefined][]> =>
      groupByFile(columns.map((open): [number, Convention | undefined] => [open.file, provedBy(open)]));
    const claimed = conventionsByFile(this.undeclared);
    const columns = this.undeclared.map((open) => {
      const { file, column, evidence } = open;
      const all = [...(claimed.get(file)?.flat() ?? []), this.earlierConvention(column)];
      const isDisputed = !!provedBy(open) && !hasFirmProof(evidence) && !agreedConvention(column.type, all);
      return { ...open, isDisputed };
    });
    const ofFile = conventionsByFile(columns.filter(({ isDisputed }) => !isDisputed));
    return columns.map((open): SettledColumn => {
      const { file, column, evidence, isDisputed } = open;
      const own = ownReading(evidence);
      if ((own && !isDisputed) || !evidence.doubt) return { ...open, reading: own, basis: "values" };
      const byFile = followedReading(evidence, agreedConvention(column.type, ofFile.get(file)?.flat() ?? []));
      if (byFile) return { ...open, reading: byFile, basis: "file" };
      const byHistory = followedReading(evidence, this.earlierConvention(column));
      if (byHistory) return { ...open, reading: byHistory, basis: "history" };
      const shown = column.sensitive ? "a value" : `"${evidence.doubt.value}"`;
      throw new SettingsError(
        `${this.sources[file]?.name}: ${shown} in the column "${column.name}" is ambiguous, and the other values there do not prove how to read it`,
        `${settingFor(column, evidence.doubt.readings)}.`,
        { code: "ambiguous", columns: [column.name] },
      );
    });
  }

  private earlierConvention({ name, type }: Column): Convention | undefined {
    const { earlier } = this;
    return agreedConvention(type, Object.hasOwn(earlier, name) ? [earlier[name]] : Object.values(earlier));
  }

  /** Weighs the first and last rows of each input, which for a small one are all its rows. */
  private async weighSamples(): Promise<void> {
    const { contract, sources, rows, undeclared } = this;
    const size = sampleSize(undeclared.length);
    const cellsOf = await sampleEnds({ contract, sources, rows }, columnsOf(undeclared), size, this.executor);
    for (const open of undeclared) {
      open.evidence = weigh(evidenceType(open.column), cellsOf(open.file, open.column));
      open.isSampled = rowsIn(sources[open.file] as Source) > 2 * size;
    }
  }

  /** Most integer columns have no mark in any cell. One query finds them, and reads only the cells that are still text. */
  private async unmarkedIntegers(undeclared: readonly OpenColumn[]): Promise<Set<Column>> {
    const { engine, dialect } = this.executor;
    const integers = columnsOf(undeclared).filter(({ type }) => type === "integer");
    const marked = integers.map((column) => hasMark(textOf(this.contract, column), dialect));
    const counts = await countWhere(engine, marked, this.rows.text(undefined, []));
    return new Set(integers.filter((_, index) => counts[index] === 0));
  }

  private async weighWhole(undeclared: readonly OpenColumn[]): Promise<void> {
    for await (const [open, evidence] of this.weighEach(undeclared, this.rows))
      Object.assign(open, { evidence, isSampled: false });
  }

  /** Each column with its evidence in these rows, at one query for each column. */
  private async *weighEach<T extends OpenColumn>(
    undeclared: readonly T[],
    rows: TypedRows,
    where?: (column: Column) => Sql | undefined,
  ): AsyncGenerator<[T, Evidence]> {
    for (const column of columnsOf(undeclared)) {
      const inColumn = undeclared.filter((open) => open.column === column);
      const files = inColumn.map(({ file }) => file);
      const texts = rows.text(sql`dq_file in (${files}) and ${where?.(column) ?? true}`);
      const evidenceOf = await weighColumn(
        texts,
        textOf(this.contract, column),
        evidenceType(column),
        this.executor,
      );
      for (const open of inColumn) yield [open, evidenceOf(open.file)];
    }
  }
}

function declaredFormat({ read }: Contract, column: Column, isNative: boolean): ValueFormat | undefined {
  if (isNumeric(column.type)) return isNative ? "plain" : read.decimal;
  const formats = column.date_format ?? read.date_format;
  return formats && isNative ? [...formats, ISO] : formats;
}

function columnsOf(undeclared: readonly OpenColumn[]): Column[] {
  return [...new Set(undeclared.map(({ column }) => column))];
}

function provedBy({ evidence }: OpenColumn): Convention | undefined {
  return conventionOf(provedReading(evidence) ?? "");
}

function settingFor({ type }: Column, formats: readonly (string | undefined)[]): string {
  return isNumeric(type)
    ? 'Set decimal: "." or decimal: "," under "read"'
    : `Set ${formats.map((format = ISO) => `date_format: "${format}"`).join(" or ")} on the column`;
}
