import { UsageError } from "../../errors.js";
import { type ErrorKind, QueryError } from "../../runtime/engine.js";

/** A failed statement, as the protocol reports it. */
export interface Failure {
  message: string;
  errorName: string;
  /** Set for a fault in the statement's text. */
  errorLocation?: { lineNumber: number; columnNumber: number };
}

const LOST_NODE = /^(REMOTE_|PAGE_TRANSPORT_|TOO_MANY_REQUESTS_FAILED|NO_NODES_AVAILABLE|SERVER_S)/;

/** By the names in Trino's `StandardErrorCode`. */
const KINDS: [ErrorKind, RegExp][] = [
  ["missing table", /^(TABLE_|SCHEMA_)?NOT_FOUND$/],
  ["already exists", /ALREADY_EXISTS$/],
  ["permission", /^PERMISSION_DENIED$/],
  ["system", /^(EXCEEDED_|CLUSTER_OUT_OF_MEMORY|QUERY_QUEUE_FULL)/],
  ["data", /^(DIVISION_BY_ZERO|INVALID_(CAST|FUNCTION)_ARGUMENT|NUMERIC_VALUE_OUT_OF_RANGE)$/],
  ["constraint", /^CONSTRAINT_VIOLATION$/],
];

export function errorFrom({ errorName, errorLocation, message }: Failure): UsageError {
  if (LOST_NODE.test(errorName))
    return new UsageError(`Trino lost a node (${errorName}). Run this again when the cluster is steady.`);
  const kind =
    KINDS.find(([, names]) => names.test(errorName))?.[0] ?? (errorLocation ? "statement" : "other");
  return new QueryError(message, { kind, reason: message.replace(/^line \d+:\d+: /, "") });
}
