import type { Column, Contract } from "../../contract/model.js";
import { columnsNamed, columnsReadBy, type Rule, textOf } from "../../contract/row-rules.js";
import { authoredSql, id, type Sql, sql } from "../../sql/sql.js";

/** A row that deletes its key needs no other values, so a rule does not fail it for an empty cell. */
export function exemptingDeletions(contract: Contract, rule: Rule): Rule {
  const { delete_when } = contract;
  const [column, ...others] = rule.columns;
  if (!delete_when || !column || others.length > 0) return rule;
  const deciding = [...rankingColumns(contract), ...columnsReadBy(delete_when, contract)];
  if (deciding.includes(column)) return rule;
  const isEmpty = sql`${id(column.name)} is null and ${textOf(contract, column)} is null`;
  return { ...rule, fails: sql`(${rule.fails}) and not (${isEmpty} and ${isDeletion(contract)})` };
}

/** The columns that say whose version a row is, and which version is newer. */
export function rankingColumns(contract: Contract): Column[] {
  const { key, keep } = contract;
  const ordering = typeof keep === "object" ? columnsReadBy(keep.order_by, contract) : [];
  return [...new Set([...columnsNamed(contract, key?.value ?? []), ...ordering])];
}

export function isDeletion({ delete_when }: Contract): Sql {
  return delete_when ? sql`coalesce(${authoredSql(delete_when)}, false)` : sql`false`;
}
