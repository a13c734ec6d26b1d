import { createHash } from "node:crypto";
import type { Contract } from "../contract/model.js";
import { STATE_SCHEMA } from "../database/catalog.js";
import type { TableName, TypedColumn } from "../sql/column-type.js";

export const quarantineOf = ({ name }: TableName): TableName => ({ schema: "quarantine", name });

/** The rows that the last tripped run would have quarantined. */
export const rejectedOf = ({ name }: TableName): TableName => ({
  schema: STATE_SCHEMA,
  name: `rejected_${name}`,
});

/** The versions of a merged table's keys that won and left no row of their own. */
export const keyLogOf = ({ name }: TableName): TableName => ({ schema: STATE_SCHEMA, name: `keys_${name}` });

export const FINDINGS: TableName = { schema: STATE_SCHEMA, name: "findings" };
export const QUARANTINE_HISTORY: TableName = { schema: STATE_SCHEMA, name: "quarantine_history" };

function columns(...names: string[]): TypedColumn[] {
  return names.map((name) => ({ name, type: name === "dq_line" ? "integer" : "text" }));
}

export const ORIGIN: TypedColumn[] = columns(
  "dq_error_log",
  "dq_id",
  "dq_source",
  "dq_line",
  "dq_batch",
  "dq_raw",
);

/** `content` is the fingerprint of the row's input, and `corrected` a JSON object of the cells that a person changed. */
export const HISTORY_COLUMNS: TypedColumn[] = [
  ...columns("table_name", "run", "reason", "cells"),
  ...ORIGIN,
  ...columns("content", "corrected"),
];

/** `cells` has the values of the finding's row as a JSON object, by which `erase` knows whose it is. Format 1 has none. */
export const FINDINGS_COLUMNS: TypedColumn[] = columns(
  "table_name",
  "column_name",
  "check_name",
  "value",
  "message",
  "dq_source",
  "dq_line",
  "dq_batch",
  "cells",
);

export function quarantineColumns(contract: Contract): TypedColumn[] {
  return [
    ...contract.columns.map(({ name, renamed_from }): TypedColumn => ({ name, type: "text", renamed_from })),
    ...ORIGIN,
  ];
}

/** The start of each `dq_id` of a batch. It comes from the inputs' content, so a retry gives the same ids. */
export function idPrefixOf(inputs: readonly { fingerprint: string }[]): string {
  const content = inputs.map(({ fingerprint }) => fingerprint).join();
  return createHash("sha256").update(content).digest("hex").slice(0, 12);
}
