import type { Contract } from "../contract/model.js";
import { isWithin, type PartKey, type Provenance, rowsOf } from "../database/catalog.js";
import type { Executor } from "../database/executor.js";
import type { Change } from "../database/store.js";
import type { Destination } from "../destination/destination.js";
import {
  archiveQuarantine,
  FINDINGS,
  FINDINGS_COLUMNS,
  findingsRows,
  idPrefixOf,
  quarantineColumns,
  quarantineOf,
  quarantineRows,
  type Rejects,
  rejectedOf,
} from "../quarantine/tables.js";
import type { Batch } from "../read/batch.js";
import type { InputFile } from "../read/inputs/inputs.js";
import { haveContent } from "../read/read.js";
import { haveStoredNames } from "../read/source-column.js";
import type { Workspace } from "../runtime/workspace.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { forgetDeletedBatches } from "./deleted-rows.js";
import { LoadHistory } from "./history/loads.js";
import { sensitiveColumns } from "./history/sensitive-marks.js";
import { emptyResult, failureLabel, isStopped, type TableResult } from "./result.js";
import { changesOf, checkFit, type TableOptions } from "./table-changes.js";
import type { Baseline } from "./validate.js";

/** One table's way through a load: read what is new, judge it, and stage the table with its quarantine. */
export class TableLoad {
  result: TableResult = emptyResult();
  /** Set once a batch is staged; never, when there was nothing new. */
  rejects: Rejects | undefined;
  private past: LoadHistory;

  constructor(
    readonly contract: Contract,
    private readonly options: TableOptions & { accept?: boolean },
    private readonly destination: Destination,
    private readonly workspace: Workspace,
    private readonly executor: Executor,
  ) {
    this.past = this.readPast();
  }

  /** Whether the batch met an objection that stops the run, and was not accepted. */
  get trips(): boolean {
    return isStopped(this.result) && !this.options.accept;
  }

  async checkFit(): Promise<void> {
    await checkFit(this.contract, this.options, this.destination);
    // Planning forgets the missing files that this load replaces.
    this.past = this.readPast();
    await this.past.checkUniqueness(this.executor);
  }

  /** Whether the table, or the batch of that name, was last loaded from these very inputs in the same way. */
  async isUnchanged(files: InputFile[]): Promise<boolean> {
    const { contract, destination, past, workspace } = this;
    const { force, format = past.table?.format } = destination.options;
    const [last, ...others] = past.replaced;
    const isSame =
      !force &&
      others.length === 0 &&
      last !== undefined &&
      [contract.fingerprint, ...contract.formerFingerprints].some(
        (each) => this.withStorage(each) === last.contract,
      ) &&
      last.read > 0 &&
      last.sourceMonth === this.options.sourceMonth &&
      format === past.table?.format &&
      destination.table(quarantineOf(contract)) !== undefined &&
      haveStoredNames(files, last.inputs, contract) &&
      (await haveContent(files, last.inputs, workspace)) &&
      (await destination.alteredParts(contract, (part) => part.provenance === last)).length === 0;
    if (isSame) this.result = await past.unchanged(files, this.executor);
    return isSame;
  }

  async read(files: InputFile[]): Promise<Batch> {
    const batch = await this.past.read(files, this.workspace, this.executor);
    if (batch.sources.length > 0) return batch;
    if (!(await forgetDeletedBatches(this.contract, batch.known, this.destination))) return batch;
    this.past = this.readPast();
    return this.past.read(files, this.workspace, this.executor);
  }

  async stage(batch: Batch): Promise<void> {
    const { contract, destination, executor, workspace } = this;
    if (batch.sources.length === 0) {
      this.result = await this.past.unchanged(batch.known, executor);
      return;
    }
    // Empty inputs are all alike, and must not take the name of a batch that has been given rows since.
    const isEmpty = batch.sources.every(({ tally }) => tally.records === 0);
    const idPrefix = idPrefixOf(isEmpty ? [{ fingerprint: destination.run }] : batch.sources);
    const batchName = this.options.batch ?? idPrefix;
    const { table, quarantine } = changesOf(contract, { ...this.options, batch: batchName }, destination);
    const { result, flagged, baseline, judged } = await this.past.validate(batch, {
      executor,
      workspace,
      publish: (rows) =>
        destination.stage(table, {
          ...rows,
          select: sql`select ${this.storedValues()}, ${batchName} as dq_batch from (${rows.select}) as dq_good`,
        }),
    });
    await batch.release();
    result.batch = batchName;
    destination.describe(contract, table.part ?? {}, this.provenance(batch, result, batchName, baseline));
    this.result = result;
    this.rejects = { contract, batch: judged, flagged, dialect: executor.dialect, batchName, idPrefix };

    // The run will be rolled back, and `stageRejected` then saves these rows.
    if (this.trips) return;

    const replaced: PartKey = quarantine.replaces === "table" ? {} : { dq_batch: batchName };
    await archiveQuarantine(destination, contract, { reason: "replaced", part: replaced }, executor.dialect);
    await this.stageRejects(quarantine, this.rejects);
    await this.stageFindings(this.rejects, table.part);
  }

  /** After a trip, saves the rows that would have been quarantined. */
  async stageRejected(): Promise<void> {
    if (!this.rejects) return;
    const table = rejectedOf(this.contract);
    await this.stageRejects(
      { table, role: "rejects", columns: quarantineColumns(this.contract), replaces: "table" },
      this.rejects,
    );
    this.result.rows = rowsOf(this.past.table);
    this.result.locations = { rejected: this.destination.locate(table) };
  }

  /** Whether the contract marks a column `sensitive` that the history does not. */
  async hasNewMark(): Promise<boolean> {
    const { sensitive } = this.result;
    const recorded = sensitive.length > 0 ? await sensitiveColumns(this.destination, this.contract.name) : [];
    return sensitive.some((column) => !recorded.includes(column));
  }

  noteLocations(): void {
    const { contract, destination } = this;
    this.result.rows = rowsOf(destination.table(contract));
    this.result.locations = {
      table: destination.locate(contract),
      quarantine: destination.locate(quarantineOf(contract)),
    };
  }

  private readPast(): LoadHistory {
    return new LoadHistory(this.contract, this.destination, this.options.batch, this.options.sourceMonth);
  }

  /** A contract's fingerprint, with the way in which its table is stored. */
  private withStorage(fingerprint: string): string {
    const { asText } = this.options;
    return `${fingerprint}${asText ? `-text-${asText.dateFormat}` : ""}`;
  }

  /** The columns of the good rows as they are stored. */
  private storedValues(): Sql[] {
    const { asText } = this.options;
    if (!asText) return [sql`*`];
    return this.contract.columns.map(({ name, type }) => {
      const text = type === "date" ? sql`strftime(${id(name)}, ${asText.dateFormat})` : id(name);
      return sql`cast(${text} as varchar) as ${id(name)}`;
    });
  }

  private async stageRejects(change: Change, rejects: Rejects): Promise<void> {
    const { quarantined } = this.result;
    const saved = await this.destination.stage(change, { select: quarantineRows(rejects) });
    if (saved !== quarantined)
      throw new Error(`${this.contract.name}: ${saved} of ${quarantined} rows reached the quarantine.`);
  }

  private async stageFindings(rejected: Rejects, batchKey: PartKey | undefined): Promise<void> {
    const part = { table_name: this.contract.name, ...batchKey };
    const hadFindings = this.destination.table(FINDINGS)?.parts.some((each) => isWithin(each, part));
    if (!hadFindings && !rejected.flagged.verdicts.some((verdict) => verdict.onFail === "nullify")) return;
    await this.destination.stage(
      { table: FINDINGS, role: "state", columns: FINDINGS_COLUMNS, part, replaces: "part" },
      { select: findingsRows(rejected) },
    );
  }

  private provenance(batch: Batch, result: TableResult, batchName: string, baseline: Baseline): Provenance {
    const failures: Record<string, number> = Object.create(null);
    for (const failure of result.failures)
      failures[failureLabel(failure)] = (failures[failureLabel(failure)] ?? 0) + failure.rows;
    const [before] = this.contract.mode === "append" ? this.past.replaced : [];
    return {
      run: this.destination.run,
      batch: batchName,
      contract: this.withStorage(this.contract.fingerprint),
      schemaVersion: this.contract.version,
      sourceMonth: this.options.sourceMonth,
      inputs: batch.sources.map(({ name, fingerprint, sizeBytes, tally }) => ({
        name,
        fingerprint,
        sizeBytes,
        ...(tally.records === 0 && { isEmpty: true }),
      })),
      superseded: before && [...(before.superseded ?? []), ...before.inputs],
      read: result.read,
      quarantined: result.quarantined,
      failures,
      fixes: result.fixes,
      baseline,
    };
  }
}
