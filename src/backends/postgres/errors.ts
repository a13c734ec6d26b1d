import pg from "pg";
import { codeOf, messageOf, UsageError } from "../../errors.js";
import { type ErrorKind, QueryError } from "../../runtime/engine.js";
import { grantAdvice } from "./rights.js";

/** By SQLSTATE. The first match wins. */
const KINDS: [state: RegExp, kind: ErrorKind][] = [
  [/^42P01/, "missing table"],
  [/^(42P0[467]|42710)/, "already exists"],
  [/^42501/, "permission"],
  [/^(55P03|40P01)/, "lock"],
  [/^2B/, "dependency"],
  [/^2[12]/, "data"],
  [/^23/, "constraint"],
  [/^(0A|25|3F|42)/, "statement"],
  [/^(08|40|5[3-8])/, "system"],
];

/** This machine's disk, to which a table is copied out. */
const FULL_DISK = /^(ENOSPC|EDQUOT|EFBIG)$/;
/** The server's codes for shutting down, or for ending this session. */
const SESSION_ENDED = /^57P/;
const UNTRANSLATABLE = "22P05";
const LIMIT_EXCEEDED = "54000";
const TOO_LONG_TO_INDEX =
  "A value of a key or an indexed column is over the 2,700 bytes that a PostgreSQL index holds. " +
  'Give the column a "max_length" in its contract, which quarantines such rows, or take it out of the key or index.';

/** Turns the driver's error into a `QueryError`, whose `cause` keeps the SQLSTATE as its `code`. */
export function explain(cause: unknown, role?: string): unknown {
  const code = codeOf(cause) ?? "";
  if (cause instanceof UsageError || FULL_DISK.test(code)) return cause;
  if (!(cause instanceof pg.DatabaseError) || SESSION_ENDED.test(code))
    return new QueryError(
      `The connection to PostgreSQL failed: ${messageOf(cause)}. Run this again when the server is back.`,
      { kind: "system", cause },
    );
  const unstorable = code === UNTRANSLATABLE ? explainCharacter(cause) : undefined;
  if (unstorable) return unstorable;
  // A user's function may raise any text under any state.
  const isRaised = cause.routine === "exec_stmt_raise";
  const kind = isRaised ? undefined : KINDS.find(([state]) => state.test(code))?.[1];
  if (code === LIMIT_EXCEEDED && /^(_bt_check_third_page|index_form_tuple)/.test(cause.routine ?? ""))
    return new QueryError(TOO_LONG_TO_INDEX, { kind: "constraint", opening: TOO_LONG_TO_INDEX, cause });
  const advice = kind === "permission" && role && grantAdvice(cause.message, role);
  const message = [cause.message, cause.detail, cause.hint, advice].filter(Boolean).join("\n");
  return new QueryError(message, { kind, opening: openingOf(cause.message, kind), cause });
}

/** The first line of the server's DETAIL, which names what stands in the way, or else its message. */
export function detailOf({ cause, message }: Error): string {
  return cause instanceof pg.DatabaseError ? (cause.detail?.split("\n")[0] ?? cause.message) : message;
}

/** The server names a character that its encoding lacks by its bytes, and then the two encodings. */
function explainCharacter(cause: pg.DatabaseError): QueryError | undefined {
  const [, bytes, encoding] = /((?:0x[0-9a-f]{2} ?)+).*UTF8\W.*\W(\w+)\W*$/.exec(cause.message) ?? [];
  if (!bytes) return undefined;
  const character = Buffer.from(bytes.replace(/0x| /g, ""), "hex").toString();
  const point = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  const note = character === "␀" ? ", which stands for a NUL byte in the quarantine" : "";
  const opening = `The database's encoding, ${encoding}, cannot hold the character`;
  return new QueryError(
    `${opening} "${character}" (U+${point})${note}. Replace it in the input, or use a database whose encoding is UTF8.`,
    { opening, cause },
  );
}

/** A constraint's values are in the DETAIL. Other values come after a digit or a mark. */
function openingOf(message: string, kind: ErrorKind | undefined): string | undefined {
  if (kind === "constraint") return message.split("\n")[0];
  return kind === "data" ? /^[A-Za-z -]*/.exec(message)?.[0] : undefined;
}
