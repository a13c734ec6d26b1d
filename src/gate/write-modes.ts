import type { Contract } from "../contract/model.js";
import type { PartKey } from "../database/catalog.js";
import type { Change } from "../database/write.js";
import type { TypedColumn } from "../sql/column-type.js";

export const BATCH_COLUMN: TypedColumn = { name: "dq_batch", type: "text" };

/** All that differs between the values of a contract's `mode`. */
export interface WriteMode {
  /** The part of the table, and of its quarantine, that a batch of this name makes up. */
  partOf(batchName: string): PartKey;
  /** What the batch's rows replace in an existing table. */
  replaces: Change["replaces"];
  /** The columns that the table has beside the contract's. */
  addedColumns: TypedColumn[];
  /** Whether the rows of earlier batches stay, so that keys and references must take them into account. */
  keepsRows: boolean;
  /** Whether an input is skipped when an earlier batch has or had its content. */
  loadsContentOnce: boolean;
  /** How messages name the rows that a batch replaces. */
  replacedLabel: string;
}

const WRITE_MODES: Record<Contract["mode"], WriteMode> = {
  replace: {
    partOf: () => ({}),
    replaces: "table",
    addedColumns: [],
    keepsRows: false,
    loadsContentOnce: false,
    replacedLabel: "the table",
  },
  append: {
    partOf: (batchName) => ({ dq_batch: batchName }),
    replaces: "part",
    addedColumns: [BATCH_COLUMN],
    keepsRows: true,
    loadsContentOnce: true,
    replacedLabel: "the batch",
  },
  merge: {
    partOf: (batchName) => ({ dq_batch: batchName }),
    replaces: "keys",
    addedColumns: [BATCH_COLUMN],
    keepsRows: true,
    loadsContentOnce: true,
    replacedLabel: "the table",
  },
};

export function writeModeOf({ mode }: Contract): WriteMode {
  return WRITE_MODES[mode];
}

/** Whether a row takes the place of the stored one with its key. */
export function mergesRows(contract: Contract): boolean {
  return writeModeOf(contract).replaces === "keys";
}
