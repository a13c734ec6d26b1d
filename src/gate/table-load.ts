import { createHash } from "node:crypto";
import type { Spelling } from "../contract/cells.js";
import { typedColumns } from "../contract/contract.js";
import type { Column, Contract } from "../contract/model.js";
import {
  isSameTable,
  isWithin,
  type PartKey,
  type Provenance,
  rowsOf,
  type StoredTable,
} from "../destination/catalog.js";
import type { Destination } from "../destination/destination.js";
import type { Change } from "../destination/store.js";
import type { Workspace } from "../engine/workspace.js";
import { RefusedError, UsageError } from "../errors.js";
import type { InputFile } from "../read/inputs.js";
import { type Batch, haveContent, readBatch } from "../read/read.js";
import { displayName } from "../sql/column-type.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { countObjections } from "./batch-rules.js";
import type { Bench } from "./bench.js";
import { driftObjections } from "./drift.js";
import { rejects, uniquenessRules } from "./duplicates.js";
import { type Baseline, judge } from "./judge.js";
import {
  archiveQuarantine,
  FINDINGS,
  FINDINGS_COLUMNS,
  findingsRows,
  quarantineColumns,
  quarantineOf,
  quarantineRows,
  type Rejects,
  rejectedOf,
} from "./quarantine.js";
import { emptyResult, failureLabel, type TableResult } from "./result.js";

export interface TableOptions {
  /** Names the batch. Under `append`, loading again with the same name replaces that batch. */
  batch?: string;
  /** The month that the data describes, for the manifest. */
  sourceMonth?: string;
  /** Under `replace`, stores every column as text once it is judged by its type. */
  asText?: { dateFormat: string };
}

/** The spellings that a table's last load found, for a file that leaves them in doubt. */
export function recordedSpellings(table: StoredTable | undefined): Record<string, Spelling> {
  const found =
    table?.parts.flatMap((part) => (part.provenance?.baseline as Baseline | undefined)?.spellings ?? []) ??
    [];
  return Object.fromEntries(found.flatMap(Object.entries).filter(([, spelling]) => spelling !== "plain"));
}

/** One table's way through a load: read what is new, judge it, and stage the table with its quarantine. */
export class TableLoad {
  result: TableResult = emptyResult();
  /** Set once a batch is staged; never, when there was nothing new. */
  rejects: Rejects | undefined;
  private readonly stored: StoredTable | undefined;

  constructor(
    readonly contract: Contract,
    private readonly options: TableOptions,
    private readonly destination: Destination,
    private readonly workspace: Workspace,
    private readonly bench: Bench,
  ) {
    this.stored = destination.table(contract);
  }

  /** Refuses now what staging would refuse after the work. */
  async checkFit(): Promise<void> {
    const { contract, destination, stored } = this;
    const namesake = destination.tables.find(
      (table) =>
        table.role === "data" &&
        table.name.toLowerCase() === contract.name.toLowerCase() &&
        !isSameTable(table, contract),
    );
    if (namesake) {
      throw new UsageError(
        `${destination.label} already has ${displayName(namesake)}, and a name is unique within a destination. Drop that table, or rename the contract.`,
      );
    }
    const { table, quarantine } = this.changes(this.options.batch ?? "new");
    await destination.plan(table);
    await destination.plan(quarantine);
    const added =
      table.replaces === "table"
        ? undefined
        : contract.columns.find((column) => !column.nullable.value && !this.isStored(column));
    if (stored && added) {
      throw new RefusedError(
        `${displayName(contract)} has rows without the new column "${added.name}". Make it nullable, or give the contract a new name.`,
      );
    }
  }

  /** Whether the table, or the batch of that name, was last loaded from these very inputs in the same way. */
  async isUnchanged(files: InputFile[]): Promise<boolean> {
    const { contract, destination, stored, workspace } = this;
    const { force, format = stored?.format } = destination.options;
    const [last, ...others] = this.loads().filter((load) => this.replaces(load));
    const isSame =
      !force &&
      others.length === 0 &&
      last?.contract === this.fingerprint &&
      last.sourceMonth === this.options.sourceMonth &&
      format === stored?.format &&
      destination.table(quarantineOf(contract)) !== undefined &&
      (await haveContent(files, last.inputs, workspace));
    if (isSame) this.result.alreadyLoaded = files.map(({ name }) => name);
    return isSame;
  }

  /** The inputs' rows, or nothing when earlier batches hold them all. */
  async read(files: InputFile[]): Promise<Batch | undefined> {
    const known = this.loads().flatMap((load) => (this.replaces(load) ? [] : load.inputs));
    // A retry of an old file must not undo its correction. Naming a batch says that it is wanted again.
    if (this.contract.mode === "append" && this.options.batch === undefined)
      known.push(...this.loads().flatMap((load) => load.superseded ?? []));
    const batch = await readBatch(files, this.contract, known, this.workspace);
    if (batch.sources.length > 0) return batch;
    this.result.alreadyLoaded = batch.known.map(({ name }) => name);
    return undefined;
  }

  async stage(batch: Batch): Promise<void> {
    const { contract, destination, bench, workspace, stored } = this;
    const idPrefix = createHash("sha256")
      .update(batch.sources.map((source) => source.fingerprint).join())
      .digest("hex")
      .slice(0, 12);
    const batchName = this.options.batch ?? idPrefix;
    const { table, quarantine } = this.changes(batchName);
    const { result, flagged, baseline } = await judge(contract, batch, {
      ...{ bench, workspace, destination },
      recorded: recordedSpellings(stored),
      published: (columns) => this.publishedValues(columns, batchName),
      publish: (rows) =>
        destination.stage(table, {
          ...rows,
          select: sql`select ${this.storedValues()}, ${batchName} as dq_batch from (${rows.select}) as dq_good`,
        }),
    });
    await batch.release();
    result.batch = batchName;
    result.objections.unshift(...countObjections(contract, result, rowsOf(stored)));
    result.objections.push(...(await driftObjections(contract, result, destination)));
    destination.describe(contract, table.part ?? {}, this.provenance(batch, result, batchName, baseline));
    this.result = result;
    this.rejects = { contract, batch, flagged, dialect: bench.dialect, batchName, idPrefix };

    const replaced: PartKey = quarantine.replaces === "table" ? {} : { dq_batch: batchName };
    await archiveQuarantine(destination, contract, { reason: "replaced", part: replaced }, bench.dialect);
    const saved = await destination.stage(quarantine, { select: quarantineRows(this.rejects) });
    if (saved !== result.quarantined)
      throw new Error(`${contract.name}: ${saved} of ${result.quarantined} rows reached the quarantine.`);
    await this.stageFindings(this.rejects, table.part);
  }

  /** After a trip, saves the rows that would have been quarantined. */
  async stageRejected(): Promise<void> {
    if (!this.rejects) return;
    const table = rejectedOf(this.contract);
    const change: Change = {
      table,
      role: "rejects",
      columns: quarantineColumns(this.contract),
      replaces: "table",
    };
    await this.destination.stage(change, { select: quarantineRows(this.rejects) });
    this.result.rows = rowsOf(this.stored);
    this.result.locations = { rejected: this.destination.locate(table) };
  }

  noteLocations(): void {
    const { contract, destination } = this;
    this.result.rows = rowsOf(destination.table(contract));
    this.result.locations = {
      table: destination.locate(contract),
      quarantine: destination.locate(quarantineOf(contract)),
    };
  }

  private get fingerprint(): string {
    const { asText } = this.options;
    return `${this.contract.fingerprint}${asText ? `-text-${asText.dateFormat}` : ""}`;
  }

  private loads(): Provenance[] {
    return this.stored?.parts.flatMap((part) => part.provenance ?? []) ?? [];
  }

  private replaces(load: Provenance): boolean {
    return this.contract.mode !== "append" || load.batch === this.options.batch;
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

  private changes(batchName: string): { table: Change; quarantine: Change } {
    const { contract, stored } = this;
    const isAppend = contract.mode === "append";
    const scope = {
      part: (isAppend ? { dq_batch: batchName } : {}) as PartKey,
      replaces: isAppend && stored ? "part" : "table",
    } as const;
    const columns = [
      ...typedColumns(contract).map((column) =>
        this.options.asText ? { ...column, type: "text" as const } : column,
      ),
      ...(isAppend ? [{ name: "dq_batch", type: "text" } as const] : []),
    ];
    const key = uniquenessRules(contract).at(-1);
    const isEnforced =
      key &&
      rejects(key) &&
      key.columns.every(({ typeRule, nullable }) =>
        [typeRule, nullable].every(({ on_fail = "quarantine" }) => rejects({ onFail: on_fail })),
      );
    return {
      table: {
        table: contract,
        role: "data",
        columns,
        ...scope,
        key: isEnforced ? contract.key?.value : undefined,
        indexes: contract.indexes,
      },
      quarantine: {
        table: quarantineOf(contract),
        role: "rejects",
        columns: quarantineColumns(contract),
        ...scope,
      },
    };
  }

  private isStored(column: Column): boolean {
    return this.stored?.columns.some(({ name }) => name === column.name) ?? false;
  }

  private async publishedValues(columns: Column[], batchName: string): Promise<Sql | undefined> {
    if (
      this.contract.mode !== "append" ||
      rowsOf(this.stored) === 0 ||
      !columns.every((column) => this.isStored(column))
    )
      return undefined;
    const rows = await this.destination.read(this.contract, [...columns, { name: "dq_batch", type: "text" }]);
    return rows && sql`select * from (${rows}) as dq_table where dq_batch is distinct from ${batchName}`;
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
    const before = this.contract.mode === "append" && this.loads().find((load) => this.replaces(load));
    return {
      run: this.destination.run,
      batch: batchName,
      contract: this.fingerprint,
      schemaVersion: this.contract.version,
      sourceMonth: this.options.sourceMonth,
      inputs: batch.sources.map(({ name, fingerprint, sizeBytes }) => ({ name, fingerprint, sizeBytes })),
      ...(before && { superseded: [...(before.superseded ?? []), ...before.inputs] }),
      ...{ read: result.read, quarantined: result.quarantined, failures, fixes: result.fixes, baseline },
    };
  }
}
