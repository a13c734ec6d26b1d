import { UsageError } from "../errors.js";
import { splitScript, type Token, wordOf } from "../sql/script.js";
import { shorten } from "../text.js";

/** `explain analyze` runs its statement, so that statement is what is checked. */
const EXPLAIN = /^explain (\( (?!select |with |from |\()[^)]*\) )?(analy[sz]e )?(verbose )?/;
const READS = /^(\( )*(select|with|from|values|table|show|describe|desc|summarize|(un)?pivot) /;
/** These shape the statements that follow, and end with the connection. */
const SETS_UP =
  /^(set (local |session )?(time zone|timezone|search_path|schema|role|statement_timeout|work_mem|variable) |create (or replace )?temp(orary)? (table|view|macro) )/;
/** What writes from inside a query although the connection is read-only: to a file, or through a second connection. */
const WRITES_OUTSIDE =
  /[()] copy .* to |\b(query|json_execute_serialized_sql|enable_logging|enable_profiling|lo_export|dblink_exec) \( (?!\S+ (, \S+ )*\) as )/;

/**
 * The statements of a query, each known to read. A read-only connection is not enough:
 * `commit` would end PostgreSQL's transaction, and `copy` writes files in any engine.
 */
export function readStatements(text: string): Token[][] {
  const statements = splitScript(text, "query").map(({ tokens }) => {
    const statement = tokens.map(({ lead, text }) => lead + text).join("");
    const form = `${tokens.map(wordOf).join(" ")} `.replace(EXPLAIN, "");
    if ((READS.test(form) || SETS_UP.test(form)) && !WRITES_OUTSIDE.test(form)) return tokens;
    throw new UsageError(
      `crivo sql is read-only, and cannot run "${shorten(statement.replace(/\s+/g, " "), 60)}". ` +
        "It takes select, with, show, describe and explain. Run anything else in the database's own client.",
    );
  });
  if (statements.length === 0) throw new UsageError("The query is empty. Give it in quotes.");
  return statements;
}
