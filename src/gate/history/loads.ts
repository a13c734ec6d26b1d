import type { Column, Contract } from "../../contract/model.js";
import { type Provenance, rowsOf, type StoredTable } from "../../database/catalog.js";
import type { Executor } from "../../database/executor.js";
import type { Destination } from "../../destination/destination.js";
import type { Batch, InputIdentity } from "../../read/batch.js";
import type { InputFile } from "../../read/inputs/inputs.js";
import { readBatch } from "../../read/read.js";
import type { Workspace } from "../../runtime/workspace.js";
import { type Sql, sql } from "../../sql/sql.js";
import type { Proved } from "../convert/formats.js";
import { emptyResult, type Objection, type TableResult } from "../result.js";
import { countObjections, inputObjections, type Replaced } from "../rules/batch.js";
import { driftObjections } from "../rules/drift.js";
import { type Baseline, type ValidateOptions, type ValidationResult, validate } from "../validate.js";
import { checkStoredUniqueness, staleObjections } from "./stored-rows.js";

/** An input, with its fingerprint once it has been read. */
type Given = Pick<InputIdentity, "name"> & Partial<InputIdentity>;

/** An input as a batch's provenance has it. */
type RecordedInput = InputIdentity & { isEmpty?: boolean };

/** What a table's earlier loads mean for a new batch. `check` and `load` both ask here, and so agree. */
export class LoadHistory {
  readonly table: StoredTable | undefined;
  /** The loads whose rows go when the batch comes: all under `replace`, else that of the same name. */
  readonly replaced: Provenance[];
  private readonly loads: Provenance[];

  constructor(
    private readonly contract: Contract,
    private readonly destination: Destination | undefined,
    private readonly batchName: string | undefined,
    private readonly sourceMonth?: string,
  ) {
    this.table = destination?.table(contract);
    this.loads = this.table?.parts.flatMap((part) => part.provenance ?? []) ?? [];
    this.replaced = this.loads.filter((load) => contract.mode !== "append" || load.batch === batchName);
  }

  /** Reads the inputs that no earlier batch holds. A batch without sources has nothing new. */
  async read(files: InputFile[], workspace: Workspace, executor: Executor): Promise<Batch> {
    const known = this.knownInputs;
    const batch = await readBatch(files, this.contract, known, workspace, executor);
    // An empty file that lies among loaded files, as it did before, does not make a retry a new batch.
    const isRetry =
      batch.known.some(among(known)) && batch.sources.every(among(this.loads.flatMap(everyInputOf)));
    return isRetry ? { ...batch, sources: [], known: [...batch.known, ...batch.sources] } : batch;
  }

  /** The result of a run that found its inputs loaded. Time has passed, so `freshness` is checked again. */
  async unchanged(inputs: readonly Given[], executor: Executor): Promise<TableResult> {
    const { contract, destination } = this;
    const isGiven = among(inputs);
    const holders =
      this.replaced.length > 0
        ? this.replaced
        : this.loads.filter((load) => everyInputOf(load).some(isGiven));
    const batches = holders.map((load) => load.batch);
    return {
      ...emptyResult(),
      rows: rowsOf(this.table),
      alreadyLoaded: inputs.map(({ name }) => name),
      objections: destination ? await staleObjections(contract, batches, destination, executor) : [],
      sensitive: contract.columns.filter((column) => column.sensitive).map(({ name }) => name),
    };
  }

  /** Refuses a `key` or `unique` that the rows which stay already break. */
  async checkUniqueness(executor: Executor): Promise<void> {
    const { contract, table } = this;
    // The last change to the table was a load under this contract, which passed this check.
    if (this.loads.some((load) => load.run === table?.revision && load.contract === contract.fingerprint))
      return;
    await checkStoredUniqueness(contract, (columns) => this.publishedValues(columns, undefined), executor);
  }

  /** Judges the batch's rows, and then the batch as a whole. */
  async validate(
    batch: Batch,
    hearing: Pick<ValidateOptions, "executor" | "workspace" | "publish">,
  ): Promise<ValidationResult> {
    const { contract, destination } = this;
    const judgement = await validate(contract, batch, {
      ...hearing,
      destination,
      recorded: this.proved(),
      published: (columns, among) => this.publishedValues(columns, among),
    });
    const { result } = judgement;
    const replaced = this.replacedRows();
    if (replaced.isNewer)
      result.notices.push(`${this.sourceMonth} is older than the month that it replaces.`);
    result.objections.unshift(
      ...this.repeatedContent(batch),
      ...inputObjections(contract, batch.sources),
      ...countObjections(contract, result, replaced),
    );
    if (destination) result.objections.push(...(await driftObjections(contract, result, destination)));
    return judgement;
  }

  /** The inputs that are not to be read again. A named batch is always replaced by what it is given. */
  private get knownInputs(): InputIdentity[] {
    if (this.contract.mode !== "append" || this.batchName !== undefined) return [];
    // Superseded inputs count, since a retry of an old file must not undo its correction.
    return this.loads.flatMap(everyInputOf).filter((input) => !input.isEmpty);
  }

  /** Objects to each input whose rows another batch holds, unless the batch being replaced holds them too. */
  private repeatedContent({ sources }: Batch): Objection[] {
    if (this.contract.mode !== "append") return [];
    const holders = new Map(
      this.loads.flatMap(({ inputs, batch }) => inputs.map(({ fingerprint }) => [fingerprint, batch])),
    );
    const isOwn = among(this.replaced.flatMap((load) => load.inputs));
    return sources.flatMap((source) => {
      const other = holders.get(source.fingerprint);
      if (other === undefined || source.tally.records === 0 || isOwn(source)) return [];
      const message = `${source.name} has the same content as an input of the batch "${other}"`;
      return { check: "repeated_content", onFail: "stop", message };
    });
  }

  private replacedRows(): Replaced {
    const { contract, table, batchName, sourceMonth } = this;
    const part = table?.parts.find(({ key }) => key.dq_batch === batchName);
    return {
      rows: contract.mode === "append" ? (part?.rows ?? 0) : rowsOf(table),
      isNewer:
        sourceMonth !== undefined && this.replaced.some((load) => (load.sourceMonth ?? "") > sourceMonth),
    };
  }

  /** For a file that leaves its formats in doubt. Each load hands on what those before it proved. */
  private proved(): Proved {
    return (this.loads.at(-1)?.baseline as Baseline | undefined)?.proved ?? {};
  }

  private has(column: Column): boolean {
    return this.table?.columns.some(({ name }) => name === column.name) ?? false;
  }

  private async publishedValues(columns: Column[], among: Sql | undefined): Promise<Sql | undefined> {
    const { contract, destination, table, batchName = null } = this;
    if (contract.mode !== "append" || rowsOf(table) === 0) return undefined;
    if (!columns.every((column) => this.has(column))) return undefined;
    const rows = await destination?.read(
      contract,
      [...columns, { name: "dq_batch", type: "text" }],
      among && { columns, rows: among },
    );
    if (!rows || batchName === null) return rows;
    return sql`select * from (${rows}) as dq_table where dq_batch is distinct from ${batchName}`;
  }
}

/** The inputs that a batch has or had. Release 0.1.0 did not mark empty ones, but counted what it read. */
function everyInputOf({ inputs, superseded = [], read }: Provenance): RecordedInput[] {
  return [...(read === 0 ? inputs.map((input) => ({ ...input, isEmpty: true })) : inputs), ...superseded];
}

/** A test for whether an input has the content of one of these. */
function among(inputs: readonly Given[]): (input: InputIdentity) => boolean {
  const fingerprints = new Set(inputs.map(({ fingerprint }) => fingerprint));
  return ({ fingerprint }) => fingerprints.has(fingerprint);
}
