import { conversionOf } from "../contract/cells.js";
import { fixesOf } from "../contract/fixes.js";
import type { Column, Contract } from "../contract/model.js";
import { numberPattern } from "../contract/numbers.js";
import { currenciesOf, isConvertedIn } from "../gate/convert/typed-rows.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { allOf, anyOf, type Sql, sql } from "../sql/sql.js";
import type { QuarantineSnapshot } from "./snapshot.js";

/** A changed number without its currency and what `strip` takes off, so that its decimal mark can be told. */
export function bareNumber(
  column: Column,
  saved: Sql,
  { inputs }: Pick<QuarantineSnapshot, "inputs">,
  dialect: Dialect,
): Sql {
  if (!isNumeric(column.type)) return saved;
  const { name, type, strip, currency } = column;
  const fixes = fixesOf({ name, type, strip, currency }, { currency: currenciesOf(column, inputs) }, dialect);
  return fixes.reduce((text, fix) => fix.apply?.(text) ?? text, saved);
}

/**
 * Under `parse` or `implied_decimals`, a person may type the file's text or the value that it stands for.
 * A number or an ISO date is the value, unless a leading zero shows otherwise. It is doubtful if the fix would read it too.
 * In a column that a table gave as values, an edit is a value too.
 */
export function editedValue(
  column: Column,
  saved: Sql,
  contract: Contract,
  { inputs }: Pick<QuarantineSnapshot, "inputs">,
  dialect: Dialect,
): { isValue: Sql; isDoubtful: Sql } | undefined {
  const { name, type, parse, implied_decimals } = column;
  const fixes = fixesOf({ name, type, parse, implied_decimals }, {}, dialect);
  if (fixes.length === 0 || !(isNumeric(type) || isTemporal(type))) return undefined;
  const isValid = (text: Sql): Sql =>
    isNumeric(type)
      ? anyOf([dialect.matches(text, numberPattern(".")), dialect.matches(text, numberPattern(","))])
      : sql`${conversionOf(column, undefined, contract, dialect)?.exact(text) ?? null} is not null`;
  const fixed = fixes.reduce((text, fix) => fix.apply?.(text) ?? text, saved);
  const isValue = allOf([isValid(saved), sql`not ${dialect.matches(saved, String.raw` *[+-]?0(?:\d.*)?`)}`]);
  const isDoubtful = allOf([
    isValue,
    sql`${fixed} <> ${saved}`,
    ...(isNumeric(type) ? [isValid(fixed)] : []),
  ]);
  const isConverted = isConvertedIn(contract.columns.indexOf(column), inputs) ?? sql`false`;
  return {
    isValue: anyOf([isConverted, isValue]),
    isDoubtful: sql`coalesce(${isDoubtful} and not ${isConverted}, false)`,
  };
}
