import type { Column } from "../contract/model.js";
import { hasWindow, type Rule, textOf } from "../contract/row-rules.js";
import { within } from "../database/write.js";
import { TypedRows } from "../gate/convert/typed-rows.js";
import { blamedName } from "../gate/flags.js";
import type { RuleContext } from "../gate/rules/context.js";
import { BATCH_COLUMN } from "../gate/write-modes.js";
import { logs } from "../quarantine/error-log.js";
import { columnNames } from "../sql/column-type.js";
import { anyOf, type Sql, sql, unionAll } from "../sql/sql.js";
import type { Candidates } from "./candidates.js";
import type { QuarantineSnapshot } from "./snapshot.js";

/** Run as it is, a rule with a window would see only the rows that are replayed. */
export function isWindowRule({ authored }: Rule): boolean {
  return hasWindow(authored?.expression.text ?? "");
}

/** Applies each rule with a window to a row's whole batch: its published rows and its quarantined ones. */
export async function batchWindowRules(
  context: RuleContext,
  windowRules: readonly Rule[],
  snapshot: QuarantineSnapshot,
  candidates: Candidates,
): Promise<Rule[]> {
  if (snapshot.batches.length === 0) return [];
  const { executor, rowCount } = context;
  const rules: Rule[] = [];
  for (const rule of windowRules) {
    const columns = rule.reads ?? [];
    let failing: Sql;
    if (needsFileOrder(rule.authored?.expression.text ?? "")) {
      // Published rows have lost their lines, so the load's result stands, and a change cannot be validated.
      const failed = logs({ column: blamedName(rule), check: rule.name }, executor.dialect);
      const edits = candidates.edits.filter(({ column }) => columns.includes(column));
      failing = sql`select dq_n from (${candidates.rows}) as dq_quarantined where ${anyOf([failed, ...edits.map(({ isEdited }) => isEdited)])}`;
      context.notices.push(
        `The rule "${rule.name}" needs the order of the file. To release a row that fails it, or to change a cell that it reads, correct the file and load it again.`,
      );
    } else {
      const batches = await wholeBatches(context, columns, snapshot);
      failing = unionAll(
        batches.map(
          (
            rows,
          ) => sql`select dq_n from (select dq_n, ${rule.fails} as dq_fails from (${rows}) as dq_batch_rows) as dq_validated
            where dq_fails and dq_n is not null`,
        ),
      );
    }
    const fails = await executor.rowSet(failing, rowCount);
    if (fails) rules.push({ ...rule, fails });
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
async function wholeBatches(
  context: RuleContext,
  columns: Column[],
  snapshot: QuarantineSnapshot,
): Promise<Sql[]> {
  const { contract, destination, executor } = context;
  const names = columnNames(columns);
  const texts = columns.map((column) => textOf(contract, column));
  const noNumber = sql`cast(null as bigint)`;
  const replayed = context.values(columns);
  const others = new TypedRows(contract, snapshot, executor.dialect).values(snapshot.formats, columns);
  const table = await destination?.readAs(contract, [...columns, BATCH_COLUMN]);
  return snapshot.batches.map(({ owns, part }) =>
    unionAll([
      sql`select ${[sql`dq_n`, ...names, ...texts]} from (${replayed}) as dq_replayed where ${owns}`,
      sql`select ${[noNumber, ...names, ...texts]} from (${others}) as dq_others
        where ${owns} and dq_raw is null and dq_n not in (select dq_n from (${replayed}) as dq_replayed)`,
      ...(table
        ? [
            sql`select ${[noNumber, ...names, ...texts.map(() => sql`cast(null as varchar)`)]}
              from (${table}) as dq_table where ${within(part.key)}`,
          ]
        : []),
    ]),
  );
}
