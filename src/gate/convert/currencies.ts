import { usualCurrency } from "../../contract/currency.js";
import type { Column, Contract } from "../../contract/model.js";
import type { Executor } from "../../database/executor.js";
import type { Batch, Source } from "../../read/batch.js";
import { SettingsError } from "../../read/settings-error.js";
import { isNumeric } from "../../sql/column-type.js";
import { rowsIn, sampleEnds, sampleSize } from "./sample.js";
import { type Currencies, TypedRows, textRowsOf } from "./typed-rows.js";

/**
 * The one currency of each number column: as declared, as in earlier loads, or as the first input that has one.
 * An input in another currency is refused.
 */
export async function findCurrencies(
  contract: Contract,
  batch: Batch,
  earlier: Currencies,
  executor: Executor,
): Promise<Currencies> {
  const currencies = new Map(Object.entries(earlier));
  for (const { name, currency } of contract.columns) if (currency) currencies.set(name, String(currency));
  for (const { column, source, currency } of await sampleCurrencies(contract, batch, executor)) {
    const held = currencies.get(column.name) ?? currency;
    if (held !== currency) {
      throw new SettingsError(
        `${source.name}: the column "${column.name}" has amounts in ${currency}, and those before it are in ${held}`,
        `Load it into a table of its own or, if the change is meant, set currency: "${currency}" on the column.`,
        { code: "ambiguous", columns: [column.name] },
      );
    }
    currencies.set(column.name, currency);
  }
  return Object.fromEntries(currencies);
}

/** Where most of an input's sampled amounts have one currency. Columns that the reader parsed whole cost no query. */
async function sampleCurrencies(
  contract: Contract,
  batch: Batch,
  executor: Executor,
): Promise<{ column: Column; source: Source; currency: string }[]> {
  const { sources, preparsed } = batch;
  const textSources = (column: Column): Source[] =>
    sources.filter((source) => rowsIn(source) > 0 && !source.native.has(contract.columns.indexOf(column)));
  const columns = contract.columns.filter((column, position) => {
    const hasText = !preparsed?.has(position) || preparsed.get(position)?.rest;
    const isOpen = !column.currency && !column.derive && !column.implied_decimals;
    return isNumeric(column.type) && isOpen && hasText && textSources(column).length > 0;
  });
  if (columns.length === 0) return [];
  const rows = new TypedRows(contract, textRowsOf(batch), executor.dialect);
  const size = sampleSize(columns.length * sources.length);
  const cellsOf = await sampleEnds({ contract, sources, rows }, columns, size, executor);
  return columns.flatMap((column) =>
    textSources(column).flatMap((source) => {
      const currency = usualCurrency(cellsOf(sources.indexOf(source), column));
      return currency ? { column, source, currency } : [];
    }),
  );
}
