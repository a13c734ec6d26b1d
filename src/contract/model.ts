import type * as z from "zod/mini";
import type { ColumnType } from "../sql/column-type.js";
import type { columnShape, contractShape, Setting } from "./shape.js";

/** A contract as its author writes it. */
export type ContractInput = z.input<typeof contractShape>;

export type ContractPath = readonly (string | number)[];

export interface Problem {
  path: ContractPath;
  message: string;
}

export interface Column extends Omit<z.output<typeof columnShape>, "type" | "nullable"> {
  name: string;
  type: ColumnType;
  typeRule: Setting<ColumnType>;
  nullable: Setting<boolean>;
}

/** A checked contract, with defaults filled in and every rule in its long form. */
export interface Contract<Row = unknown> extends Omit<z.output<typeof contractShape>, "columns"> {
  columns: Column[];
  /** Changes when anything in the contract does, apart from layout, comments, descriptions, `retain` and the breaker. */
  fingerprint: string;
  /** What format 1, which counted descriptions and the breaker, may have stored for this contract. */
  formerFingerprints: string[];
  /** The folder from which the contract's own paths start. */
  dir: string;
  locate(path: ContractPath): string;
  /** What an ODCS file declares that crivo cannot run, a sentence each. Every run lists them. */
  notRun?: string[];
  /** Carries the row type for `RowOf`; never set. */
  readonly _row?: Row;
}

export type ReadOptions = Contract["read"];
