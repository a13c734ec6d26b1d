import type { Column, Contract } from "../../contract/model.js";
import {
  type InputIdentity,
  isWithin,
  loadsOf,
  type Part,
  type Provenance,
  rowsOf,
  type StoredTable,
} from "../../database/catalog.js";
import type { KeyFilter } from "../../database/write.js";
import { quarantineOf } from "../../quarantine/tables.js";
import type { Batch } from "../../read/batch.js";
import type { InputFile } from "../../read/inputs/inputs.js";
import { haveContent, readBatch } from "../../read/read.js";
import { type Sql, sql } from "../../sql/sql.js";
import type { ProvedFormats } from "../convert/formats.js";
import type { Currencies, InputFormats } from "../convert/typed-rows.js";
import { emptyResult, type Objection, type Statistic, sensitiveNames, type TableResult } from "../result.js";
import { referencedContent, referencedKeys, refersTo } from "../rules/references.js";
import type { TableRun } from "../run.js";
import { BATCH_COLUMN, mergesRows, type WriteMode, writeModeOf } from "../write-modes.js";
import {
  checkStoredUniqueness,
  forgetDeletedBatches,
  hasColumns,
  recountMerged,
  staleObjections,
} from "./stored-rows.js";

/** What a load learnt from its batch. It is stored, so that a replay reads and measures the rows in the same way. */
export interface Baseline {
  spellings: InputFormats;
  /** What this load or an earlier one proved. Format version 1 has none: its formats were guesses. */
  proved?: ProvedFormats;
  currencies?: Currencies;
  /** For each input, the columns that it had as values of the contract's type, and not as text to convert. */
  converted?: Record<string, true>[];
  statistics: Statistic[];
  /** The content of the files that the rows were checked against. */
  referenced?: string;
  /** The values in other tables that they were checked against. Format version 1 and Trino have none. */
  referencedKeys?: string;
}

/** An input, with its fingerprint once it has been read. */
type GivenInput = Pick<InputIdentity, "name"> & Partial<InputIdentity>;

/** An input as a batch's provenance has it. */
type RecordedInput = InputIdentity & { isEmpty?: boolean };

/** What a table's earlier loads mean for a new batch. `check` and `load` both ask here, and so agree. */
export class LoadHistory {
  /** The table as it was before the run staged anything. */
  table: StoredTable | undefined;
  private readonly mode: WriteMode;

  private constructor(readonly run: TableRun) {
    this.table = run.destination?.table(run.contract);
    this.mode = writeModeOf(run.contract);
  }

  /** Refuses a `key` or `unique` that the stored rows already break. */
  static async open(run: TableRun): Promise<LoadHistory> {
    const history = new LoadHistory(run);
    const { contract, executor } = run;
    // If the table's last change was a load under this contract, that load made the check.
    const isChecked = loadsOf(history.table).some(
      (load) => load.run === history.table?.revision && load.contract === contract.fingerprint,
    );
    const heldKey = history.table?.merge?.key;
    if (!isChecked)
      await checkStoredUniqueness(contract, (columns) => history.keptValues(columns), executor, heldKey);
    return history;
  }

  /** The loads whose rows the new batch replaces. */
  get replaced(): Provenance[] {
    if (mergesRows(this.run.contract))
      return loadsOf(this.table).filter(({ batch }) => batch === this.run.batchName);
    return this.replacedParts.flatMap((part) => part.provenance ?? []);
  }

  get replacedRows(): number {
    if (mergesRows(this.run.contract)) return rowsOf(this.table);
    return this.replacedParts.reduce((sum, part) => sum + part.rows, 0);
  }

  /** The formats and currencies of earlier loads. Each load stores what it and all those before it found. */
  get learnt(): Pick<Baseline, "proved" | "currencies"> {
    return (loadsOf(this.table).at(-1)?.baseline as Baseline | undefined) ?? {};
  }

  /** Whether the rows to be replaced were loaded from these very inputs in the same way, and are all still there. */
  async isUnchanged(files: InputFile[]): Promise<boolean> {
    const { contract, destination, workspace, hooks } = this.run;
    const [last, ...others] = this.replaced;
    if (!destination || !last || others.length > 0 || mergesRows(contract)) return false;
    const { force, format = this.table?.format } = destination.options;
    return (
      !force &&
      [contract.fingerprint, ...contract.formerFingerprints].includes(last.contract) &&
      last.read > 0 &&
      Object.entries(hooks?.labels ?? {}).every(([key, label]) => last[key as keyof Provenance] === label) &&
      format === this.table?.format &&
      destination.table(quarantineOf(contract)) !== undefined &&
      haveStoredNames(files, last.inputs, contract) &&
      (last.baseline as Baseline | undefined)?.referenced === (await referencedContent(this.run)) &&
      (await haveContent(files, last.inputs, workspace)) &&
      (await destination.alteredParts(contract, (part) => part.provenance === last)).length === 0
    );
  }

  /** After `isUnchanged`: whether the tables that the contract refers to still have the values that the rows were checked against. */
  async hasSameReferences(): Promise<boolean> {
    const { contract, destination } = this.run;
    const [{ run, baseline }] = this.replaced as [Provenance];
    const recorded = (baseline as Baseline).referencedKeys;
    if (recorded !== undefined) return recorded === (await referencedKeys(this.run));
    return !destination?.tables.some(
      (table) => table.role === "data" && refersTo(contract, table) && table.revision > run,
    );
  }

  /** Reads the inputs that the table does not hold. A batch without sources has nothing new. */
  async read(files: InputFile[]): Promise<Batch> {
    const { contract, destination } = this.run;
    const batch = await this.readUnknown(files);
    if (destination && mergesRows(contract)) {
      if (batch.known.length > 0 || this.repeatedContent(batch).length > 0)
        await recountMerged(contract, batch, destination);
      return batch;
    }
    if (batch.known.length === 0 || !destination) return batch;
    if (!(await forgetDeletedBatches(contract, batch.known, destination))) return batch;
    await batch.release();
    this.table = destination.table(contract);
    return this.readUnknown(files);
  }

  /** The result of a run whose inputs were loaded before. Time has passed, so `freshness` is checked again. */
  async unchanged(inputs: readonly GivenInput[]): Promise<TableResult> {
    const { contract, destination, executor } = this.run;
    const isGiven = hasContentOf(inputs);
    const holders =
      this.replaced.length > 0
        ? this.replaced
        : loadsOf(this.table).filter((load) => everyInputOf(load).some(isGiven));
    const batches = holders.map((load) => load.batch);
    return {
      ...emptyResult(),
      rows: rowsOf(this.table),
      alreadyLoaded: inputs.map(({ name }) => name),
      objections: destination ? await staleObjections(contract, batches, destination, executor) : [],
      sensitive: sensitiveNames(contract),
    };
  }

  /** Objects to each input whose rows another batch holds, unless the batch being replaced holds them too. */
  repeatedContent({ sources }: Batch): Objection[] {
    if (!this.mode.loadsContentOnce) return [];
    const loads = loadsOf(this.table);
    // Merged again, any content but that of the last load would undo later changes.
    const isMerged = mergesRows(this.run.contract);
    const holders = new Map(
      loads.flatMap((load) =>
        (isMerged ? everyInputOf(load) : load.inputs).map(({ fingerprint }) => [fingerprint, load.batch]),
      ),
    );
    const own = this.replaced.filter((load) => !isMerged || load === loads.at(-1));
    const isOwn = hasContentOf(own.flatMap((load) => load.inputs));
    return sources.flatMap((source) => {
      const other = holders.get(source.fingerprint);
      if (other === undefined || source.tally.records === 0 || isOwn(source)) return [];
      const message = `${source.name} has the same content as an input of the batch "${other}"`;
      return { check: "repeated_content", onFail: "stop", message };
    });
  }

  /** Objects to each input that would bring an erased value back. */
  erasedContent({ sources }: Batch): Objection[] {
    const erased = this.run.destination?.erasedContents(this.run.contract.name) ?? [];
    return sources
      .filter(({ fingerprint, tally }) => tally.records > 0 && erased.includes(fingerprint))
      .map(({ name }) => ({
        check: "erased_content",
        onFail: "stop",
        message: `${name} was read before an erasure and may hold the erased value. Take it out of the file, or erase it again after the load`,
      }));
  }

  /** These columns and `dq_batch` of the stored rows that stay. Rows that match none of `among` may be left out. */
  async keptValues(columns: Column[], among?: KeyFilter): Promise<Sql | undefined> {
    const { contract, destination, batchName } = this.run;
    if (!this.mode.keepsRows || rowsOf(this.table) === 0 || !hasColumns(this.table, columns))
      return undefined;
    const rows = await destination?.readAs(contract, [...columns, BATCH_COLUMN], among);
    if (!rows || batchName === undefined || mergesRows(contract)) return rows;
    return sql`select * from (${rows}) as dq_table where dq_batch is distinct from ${batchName}`;
  }

  private get replacedParts(): Part[] {
    // No stored batch has an empty name.
    const key = this.mode.partOf(this.run.batchName ?? "");
    return this.table?.parts.filter((part) => isWithin(part, key)) ?? [];
  }

  private async readUnknown(files: InputFile[]): Promise<Batch> {
    const { contract, workspace, executor, batchName } = this.run;
    // Superseded inputs count, since a retry of an old file must not undo its correction.
    const recorded = loadsOf(this.table).flatMap(everyInputOf);
    // A named batch is always replaced by what it is given.
    const skips = this.mode.loadsContentOnce && batchName === undefined;
    const known = skips ? recorded.filter((input) => !input.isEmpty) : [];
    const batch = await readBatch(files, contract, known, workspace, executor);
    // A merge is not taken back by loading its name again, so there an old file under its own name is a retry too.
    const own = mergesRows(contract) ? this.replaced.flatMap(everyInputOf) : [];
    if (own.length > 0 && batch.sources.every(hasContentOf(own)))
      return { ...batch, sources: [], known: [...batch.known, ...batch.sources] };
    // Loaded files that come again with the same empty file beside them are a retry, not a new batch.
    const isRetry = batch.known.some(hasContentOf(known)) && batch.sources.every(hasContentOf(recorded));
    return isRetry ? { ...batch, sources: [], known: [...batch.known, ...batch.sources] } : batch;
  }
}

/** The inputs that a batch has or had. Release 0.1.0 did not mark empty ones, but counted what it read. */
export function everyInputOf({ inputs, superseded = [], read }: Provenance): RecordedInput[] {
  return [...(read === 0 ? inputs.map((input) => ({ ...input, isEmpty: true })) : inputs), ...superseded];
}

/** A test for whether an input has the content of one of these. */
function hasContentOf(inputs: readonly GivenInput[]): (input: InputIdentity) => boolean {
  const fingerprints = new Set(inputs.map(({ fingerprint }) => fingerprint));
  return ({ fingerprint }) => fingerprints.has(fingerprint);
}

/** Whether the files still have the names that a derived column stored. A zip's members are named under it. */
function haveStoredNames(
  files: InputFile[],
  loaded: readonly { name: string }[],
  { columns }: Contract,
): boolean {
  if (!columns.some(({ derive = "" }) => /\bdq_source\b/i.test(derive))) return true;
  return loaded.every(({ name }) => files.some((file) => `${name}/`.startsWith(`${file.name}/`)));
}
