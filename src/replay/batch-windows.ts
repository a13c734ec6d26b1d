import type { Column, Contract } from "../contract/model.js";
import { hasWindow, type Rule, rowRules, textOf } from "../contract/row-rules.js";
import { within } from "../database/database-state.js";
import { TypedRows } from "../gate/convert/typed-rows.js";
import { blamedName } from "../gate/flags.js";
import type { RuleContext } from "../gate/rules/context.js";
import { logs } from "../quarantine/error-log.js";
import { columnNames, sqlType } from "../sql/column-type.js";
import { anyOf, id, type Sql, sql, unionAll } from "../sql/sql.js";
import type { Candidates } from "./candidates.js";
import type { Held } from "./snapshot.js";

/** The contract less its rules with a window, which would see only the rows that are replayed. */
export function withoutWindows(contract: Contract): Contract {
  return {
    ...contract,
    columns: contract.columns.map((column) =>
      hasWindow(column.sql?.value ?? "") ? { ...column, sql: undefined } : column,
    ),
    rules: contract.rules.map((rule) => (hasWindow(rule.sql ?? "") ? { ...rule, sql: undefined } : rule)),
  };
}

/** The rules with a window, each judged over a row's whole batch: its published rows and its quarantined ones. */
export async function batchWindowRules(
  contract: Contract,
  judging: RuleContext,
  held: Held,
  candidates: Candidates,
): Promise<Rule[]> {
  const { executor, rowCount } = judging;
  const rules: Rule[] = [];
  for (const rule of rowRules(contract, new Set(), executor.dialect)) {
    if (!rule.authored || !hasWindow(rule.authored.trial.text) || held.batches.length === 0) continue;
    // Both contracts have the same columns in the same order, but not the same objects.
    const columns = judging.contract.columns.filter(({ name }) =>
      rule.reads?.some((read) => read.name === name),
    );
    let failing: Sql;
    if (needsFileOrder(rule.authored.trial.text)) {
      // Published rows have lost their lines, so the load's verdict stands, and a change cannot be judged.
      const failed = logs({ column: blamedName(rule), check: rule.name }, executor.dialect);
      const edits = candidates.edits.filter(({ column }) => columns.includes(column));
      failing = sql`select dq_n from (${candidates.rows}) as dq_held where ${anyOf([failed, ...edits.map(({ isEdited }) => isEdited)])}`;
      judging.notices.push(
        `The rule "${rule.name}" needs the order of the file. To release a row that fails it, or to change a cell that it reads, correct the file and load it again.`,
      );
    } else {
      const batches = await wholeBatches(judging, columns, held);
      failing = unionAll(
        batches.map(
          (
            rows,
          ) => sql`select dq_n from (select dq_n, ${rule.fails} as dq_fails from (${rows}) as dq_batch_rows) as dq_judged
            where dq_fails and dq_n is not null`,
        ),
      );
    }
    const fails = await executor.rowSet(failing, rowCount);
    const blamed = judging.contract.columns.filter(({ name }) =>
      rule.columns.some((each) => each.name === name),
    );
    if (fails) rules.push({ ...rule, columns: blamed, reads: columns, fails });
  }
  return rules;
}

/** Whether a window reads a row's origin, or counts positions with no `order by`. */
function needsFileOrder(text: string): boolean {
  const isPositional =
    /\b(lag|lead|row_number|ntile|(first|last|nth)_value|first|last)\s*\(|\b(preceding|following)\b/i;
  return /\bdq_(n|line|file)\b/i.test(text) || (isPositional.test(text) && !/\border\s+by\b/i.test(text));
}

/** For each batch, these columns of all its rows. Only the replayed rows have a `dq_n`. */
async function wholeBatches(judging: RuleContext, columns: Column[], held: Held): Promise<Sql[]> {
  const { contract, destination, executor } = judging;
  const names = columnNames(columns);
  const texts = columns.map((column) => textOf(contract, column));
  const noNumber = sql`cast(null as bigint)`;
  const replayed = judging.values(columns);
  const others = new TypedRows(contract, { rows: held.rows, sources: [] }, executor.dialect).values(
    held.spellings,
    columns,
  );
  const stored = destination?.table(contract)?.columns ?? [];
  const isWanted = (name: string): boolean =>
    name === "dq_batch" || columns.some((each) => each.name === name);
  const wanted = stored.filter(({ name }) => isWanted(name));
  const table = await destination?.read(contract, wanted.length > 0 ? wanted : stored);
  const published = columns.map(({ name, type }) =>
    stored.some((column) => column.name === name) ? id(name) : sql`cast(null as ${sqlType(type)})`,
  );
  return held.batches.map(({ owns, part }) =>
    unionAll([
      sql`select ${[sql`dq_n`, ...names, ...texts]} from (${replayed}) as dq_replayed where ${owns}`,
      sql`select ${[noNumber, ...names, ...texts]} from (${others}) as dq_others
        where ${owns} and dq_raw is null and dq_n not in (select dq_n from (${replayed}) as dq_replayed)`,
      ...(table
        ? [
            sql`select ${[noNumber, ...published, ...texts.map(() => sql`cast(null as varchar)`)]}
              from (${table}) as dq_table where ${within(part.key)}`,
          ]
        : []),
    ]),
  );
}
