import type { Dialect } from "../sql/dialect.js";
import { firstOf, type Sql } from "../sql/sql.js";
import { literalPattern } from "../text.js";

const GAP = "[ \u00a0\u202f]*";
const SIGN = "[-+\u2212(]?";
const DIGITS = String.raw`[\d.,][\d.,)${" \u00a0\u202f"}-]*`;

/** An amount with a currency on one side: `-R$ 1,00`, `$(5.00)`, `12,50 €`. */
export function amountPattern(currency: string): string {
  return `${GAP}${SIGN}${GAP}(?:${currency}${GAP}${SIGN}${DIGITS}|${DIGITS}${currency}\\)?${GAP})`;
}

/** A sign such as `R$`, or what may be a code. */
export const ANY_CURRENCY: string = String.raw`([A-Z]{0,3}[$£¥\u20a0-\u20c0]|[A-Z]{3}|kr|zł|Kč|元|円)`;

const AMOUNT = new RegExp(`^${amountPattern(ANY_CURRENCY)}$`);

/** The currency sign or ISO 4217 code of an amount, and the number without it. */
export function splitAmount(text: string): { currency: string; number: string } | undefined {
  const [, before, after] = (text.length <= 100 && AMOUNT.exec(text)) || [];
  const currency = before ?? after;
  if (!currency || (/^[A-Z]+$/.test(currency) && !Intl.supportedValuesOf("currency").includes(currency)))
    return undefined;
  return { currency, number: text.replace(new RegExp(withGaps(currency)), "") };
}

/** The digits and marks of a cell, without the currency or other text that its column's fixes take off. */
export function digitsIn(text: string, column: { strip?: unknown; parse?: unknown }): string {
  const hasMore = column.strip || column.parse || (text.length <= 100 && AMOUNT.test(text));
  return (hasMore && /\d([\d., \u00a0\u202f]*\d)?/.exec(text)?.[0]) || text;
}

/** The currency that most of these cells have. A zero needs none, so it does not count. */
export function usualCurrency(cells: readonly string[]): string | undefined {
  const amounts = cells.filter((cell) => /[1-9]/.test(cell));
  const counts = new Map<string, number>();
  for (const amount of amounts) {
    const currency = splitAmount(amount)?.currency;
    if (currency) counts.set(currency, (counts.get(currency) ?? 0) + 1);
  }
  return [...counts].find(([, count]) => 2 * count > amounts.length)?.[0];
}

/** Takes this currency off an amount. Any other text stays, so another currency fails its type. */
export function withoutCurrency(cell: Sql, currency: string, dialect: Dialect): Sql {
  const isAmount = dialect.matches(cell, amountPattern(literalPattern(currency)));
  return firstOf([[isAmount, dialect.replaceAll(cell, withGaps(currency), "")]], cell);
}

function withGaps(currency: string): string {
  return GAP + literalPattern(currency) + GAP;
}
