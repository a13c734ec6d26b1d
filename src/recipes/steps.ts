import type { Target } from "../database/staged.js";
import { UsageError } from "../errors.js";
import type { TableName } from "../sql/column-type.js";
import { type Statement, type Token, wordOf } from "../sql/script.js";
import { shorten } from "../text.js";

type RelationKind = Target["kind"];

export interface Creation {
  kind: "create";
  table: TableName;
  relation: RelationKind;
  isTemporary: boolean;
  /** Whether it says `if not exists`. */
  isConditional: boolean;
  /** The words before the name, less `or replace` and `if not exists`. */
  head: string;
  /** What follows the name. */
  body: Token[];
}

/** What a statement does to tables, which is all that crivo reads in it. */
export type Step = Statement & { changes: TableName[] } & (
    | Creation
    | { kind: "drop"; relation: RelationKind; tables: TableName[] }
    | { kind: "setup" | "index" | "analyze" | "comment" | "other" }
  );

/** Statements that are skipped: the run is one transaction, and a new table needs no vacuum or dropped index. */
const NEEDLESS = /^(begin|start transaction|commit|end|vacuum|checkpoint|drop index) /;
const CREATE = /^create (?:or replace )?((temp |temporary )?(?:unlogged )?(table|view)) (if not exists )?/;
const DROP = /^drop (table|view) (if exists )?/;

/** Each pattern ends where the names of the tables that the statement changes begin. */
const FORMS: [Exclude<Step["kind"], "create" | "drop">, RegExp, "changes"?][] = [
  ["setup", /^create (schema|extension) (?!.* create )/],
  ["analyze", /^analy[sz]e /],
  ["index", /^create index (\S+ )*?on (only )?/, "changes"],
  ["comment", /^comment on (table|view|column) /, "changes"],
  ["other", /^create unique index (\S+ )*?on (only )?/, "changes"],
  ["other", /^(alter table (if exists )?(only )?|truncate (table )?(only )?)/, "changes"],
  ["other", /^(select|with|from|values|insert|update|delete|merge|\() /],
  [
    "other",
    /^(set (?!(local |session )?(search_path|schema|role|session) )|create (or replace )?(temp |temporary )?macro )/,
  ],
];

/** These may also appear inside a `with`. */
const ROW_CHANGES =
  /(?<=^| )(insert (or \w+ )?into|merge into|delete from|(?<! (do|for|key|on|then|as) )update) (only )?/g;

/** Forms that would make a table under another name, or tie one to another's rows. */
const ESCAPES =
  /^alter table .*\b(rename to|set schema|inherit|attach partition) |^create .* (partition of|inherits) |^(select|with|\().*(?<!insert|merge|replace|ignore) into /;

/** Reads a statement, or refuses one whose effect on tables crivo cannot tell. Needless ones give nothing. */
export function stepOf(statement: Statement): Step | undefined {
  // A staged table has no readers to block, and PostgreSQL refuses `concurrently` inside a transaction.
  const tokens = statement.tokens.filter((token, index) => index > 3 || wordOf(token) !== "concurrently");
  const form = `${tokens.map(wordOf).join(" ")} `;
  const after = (match: RegExpExecArray): Token[] =>
    tokens.slice(form.slice(0, match.index + match[0].length).split(" ").length - 1);
  const tablesAfter = (match: RegExpExecArray): TableName[] =>
    listedNames(after(match)).map((parts) =>
      tableOf(match[0].startsWith("comment on column") ? parts.slice(0, -1) : parts, statement),
    );
  if (NEEDLESS.test(form)) return undefined;
  if (ESCAPES.test(form)) throw unsupported(statement);
  const base = { at: statement.at, tokens, changes: [...form.matchAll(ROW_CHANGES)].flatMap(tablesAfter) };

  const create = CREATE.exec(form);
  if (create) {
    const [, head, temporary, relation, conditional] = create;
    const [name, ...body] = after(create);
    return {
      ...base,
      kind: "create",
      table: tableOf(name?.parts ?? [], statement),
      relation: relation as RelationKind,
      isTemporary: temporary !== undefined,
      isConditional: conditional !== undefined,
      head: `create ${head}`,
      body,
    };
  }
  const drop = DROP.exec(form);
  if (drop) return { ...base, kind: "drop", relation: drop[1] as RelationKind, tables: tablesAfter(drop) };
  for (const [kind, pattern, changes] of FORMS) {
    const match = pattern.exec(form);
    if (match) return { ...base, kind, changes: [...base.changes, ...(changes ? tablesAfter(match) : [])] };
  }
  throw unsupported(statement);
}

/** The names of a comma list at the start of these tokens. */
function listedNames(tokens: readonly Token[]): string[][] {
  const names: string[][] = [];
  for (let index = 0; index === 0 || tokens[index - 1]?.text === ","; index += 2)
    names.push(tokens[index]?.parts ?? []);
  return names;
}

function tableOf(parts: readonly string[], { at }: Statement): TableName {
  const [name, schema, ...more] = parts.toReversed();
  if (name && more.length === 0) return { schema, name };
  throw new UsageError(`${at}: a recipe names a table that it writes as NAME or SCHEMA.NAME.`);
}

function unsupported({ at, tokens }: Statement): UsageError {
  const start = shorten(tokens.map(({ lead, text }) => (lead ? ` ${text}` : text)).join(""), 60);
  return new UsageError(
    `${at}: a recipe cannot run "${start}". It may create tables and views under their final names, ` +
      "and fill, alter, index or drop those. Run anything else in the database's own client.",
  );
}
