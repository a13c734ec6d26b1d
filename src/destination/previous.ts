import { lastLoadOf, type StoredTable } from "../database/catalog.js";
import { UsageError } from "../errors.js";
import { type Token, wordOf } from "../sql/script.js";
import { id } from "../sql/sql.js";

const BEFORE_TABLE = /^(from|join|table|describe|desc|summarize|(un)?pivot)$/;
/** The words that may follow a table in a query, and so are not its alias. */
const AFTER_TABLE =
  /^(where|group|order|having|limit|offset|fetch|window|qualify|union|except|intersect|select|on|using|join|inner|left|right|full|cross|natural|semi|anti|asof|positional|tablesample|(un)?pivot|with|[,)])$/;

/** Points each `previous.TABLE` of a statement at the rows that the table's last load replaced. */
export function withPrevious(tokens: readonly Token[], tables: readonly StoredTable[], at?: string): Token[] {
  // A query may well call one side of a join `previous`.
  const isAlias = tokens.some(({ parts }) => parts?.join(".") === "previous");
  return tokens.flatMap((token, index) => {
    const [schema, name, ...column] = token.parts ?? [];
    if (schema !== "previous" || name === undefined) return token;
    const table = tables.find(
      (each) => each.role === "data" && each.name.toLowerCase() === name.toLowerCase(),
    );
    const [before = "", after = ")"] = [tokens[index - 1], tokens[index + 1]].map(
      (each) => each && wordOf(each),
    );
    if (!table || table.schema === schema || (isAlias && !BEFORE_TABLE.test(before))) return token;
    if (column.length > 0) return nameToken(token.lead, [name, ...column]);
    const retained = previousOf(table, tables, at);
    const parts = retained.schema === undefined ? [retained.name] : [retained.schema, retained.name];
    const takesAlias = /^(from|join|[,(])$/.test(before) && AFTER_TABLE.test(after);
    return [nameToken(token.lead, parts), ...(takesAlias ? [nameToken(" ", [name])] : [])];
  });
}

function previousOf(table: StoredTable, tables: readonly StoredTable[], at: string | undefined): StoredTable {
  const run = lastLoadOf(table)?.run;
  const retained = tables.find(
    ({ undo }) =>
      undo?.table === table.name && undo.run === run && undo.of === "table" && undo.batch === undefined,
  );
  if (retained) return retained;
  throw new UsageError(
    `${at ? `${at}: ` : ""}There is no previous.${table.name}. It holds the rows that the last load replaced, ` +
      'so it needs two loads under "mode: replace", the second with "retain: { undo: 1 }" (for CNPJ, --keep-previous).',
  );
}

function nameToken(lead: string, parts: string[]): Token {
  return { lead, text: id(...parts).text, parts };
}
