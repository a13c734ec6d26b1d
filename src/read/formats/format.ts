import type { Column, ReadOptions } from "../../contract/model.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { Sql } from "../../sql/sql.js";
import type { Layout } from "../header.js";
import type { Sink } from "../spool/sink.js";
import type { TextWindow } from "./text-window.js";

/** One unpacked input. A format reads it either as a file or as a stream of text. */
export interface FormatInput extends Workspace {
  name: string;
  /** The first bytes, in hex. */
  signature: string;
  layout: Layout;
  path(): Promise<string>;
  /** The text in UTF-8. Every call gives the same window. */
  text(): Promise<TextWindow>;
}

/** A query on a file that the engine reads in place, with its rows numbered from `first`. */
export type RowsQuery = (first: number) => Sql;

export interface Reader {
  /** Sends the records to the sink, or else returns a query that yields them. */
  read(input: FormatInput, sink: Sink): Promise<RowsQuery | undefined>;
  /** Guesses the layout with no contract. Only `infer` does this. */
  sniff(input: FormatInput): Promise<SniffedLayout>;
}

export interface SniffedField extends Pick<Column, "path" | "at"> {
  /** Empty unless the contract is to find the field by it. */
  label: string;
  /** Words for the column's name, where the label does not give them. */
  name?: string;
  /** It has no label, and is found as the field after the one before it. */
  follows?: boolean;
  /** Only Parquet has types, which are DuckDB's. */
  type?: string;
}

export interface SniffedLayout {
  read: ReadOptions;
  fields: SniffedField[];
  /** Whether a record may leave a field out, as a JSON object may. */
  hasOptionalKeys?: boolean;
  /** What the contract's author should know or check, a sentence each. */
  notes?: string[];
}
