import type { Spelling } from "../contract/cells.js";
import type { Column, Contract } from "../contract/model.js";
import { type Provenance, rowsOf, type StoredTable } from "../destination/catalog.js";
import type { Destination } from "../destination/destination.js";
import type { Batch, InputIdentity } from "../read/batch.js";
import { type Sql, sql } from "../sql/sql.js";
import { countObjections } from "./batch-rules.js";
import { driftObjections } from "./drift.js";
import { type Baseline, type Hearing, type Judgement, judge } from "./judge.js";

/** What a table's earlier loads mean for a new batch. `check` and `load` both ask here, and so agree. */
export class TablePast {
  readonly table: StoredTable | undefined;
  /** The loads whose rows go when the batch comes: all under `replace`, else that of the same name. */
  readonly replaced: Provenance[];
  private readonly loads: Provenance[];

  constructor(
    private readonly contract: Contract,
    private readonly destination: Destination | undefined,
    private readonly batchName: string | undefined,
  ) {
    this.table = destination?.table(contract);
    this.loads = this.table?.parts.flatMap((part) => part.provenance ?? []) ?? [];
    this.replaced = this.loads.filter((load) => contract.mode !== "append" || load.batch === batchName);
  }

  /** The inputs that are not to be read again. */
  get knownInputs(): InputIdentity[] {
    if (this.contract.mode !== "append") return [];
    // A retry of an old file must not undo its correction. Naming a batch says that it is wanted again.
    if (this.batchName === undefined)
      return this.loads.flatMap(({ inputs, superseded = [] }) => [...inputs, ...superseded]);
    return this.loads.flatMap((load) => (load.batch === this.batchName ? [] : load.inputs));
  }

  /** Judges the batch's rows, and then the batch as a whole. */
  async judge(batch: Batch, hearing: Pick<Hearing, "bench" | "workspace" | "publish">): Promise<Judgement> {
    const { contract, destination } = this;
    const judgement = await judge(contract, batch, {
      ...hearing,
      destination,
      recorded: this.spellings(),
      published: (columns, among) => this.publishedValues(columns, among),
    });
    const { result } = judgement;
    result.objections.unshift(...countObjections(contract, result, rowsOf(this.table)));
    if (destination) result.objections.push(...(await driftObjections(contract, result, destination)));
    const leftOut = [...new Set(batch.sources.flatMap((source) => source.leftOut ?? []))];
    if (leftOut.length > 0)
      result.notices.push(`Left out, as documents and not data: ${leftOut.join(", ")}.`);
    return judgement;
  }

  /** The spellings that the last loads found, for a file that leaves them in doubt. */
  private spellings(): Record<string, Spelling> {
    const found = this.loads.flatMap((load) => (load.baseline as Baseline).spellings);
    return Object.fromEntries(found.flatMap(Object.entries).filter(([, spelling]) => spelling !== "plain"));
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
