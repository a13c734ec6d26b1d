import { isDeepStrictEqual } from "node:util";
import { conversionOf } from "../contract/cells.js";
import { splitAmount, withoutCurrency } from "../contract/currency.js";
import type { Column, Contract } from "../contract/model.js";
import {
  agreedConvention,
  conventionOf,
  hasAmpleProof,
  hasFirmProof,
  provedReading,
  weigh,
} from "../contract/readings.js";
import type { Executor } from "../database/executor.js";
import { weighColumn } from "../gate/convert/evidence.js";
import { type Batch, rawName } from "../read/batch.js";
import type { SniffedFile } from "../read/content.js";
import { isNumeric } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import { CODE_PATTERN, declared, type Guess, guessType, type Hints, textBecauseOf } from "./guess.js";

export interface InferredColumn extends Guess {
  name: string;
  label: string;
  nulls: number;
  /** Every value, where they are few and each is common. */
  allowed?: string[];
}

type Field = SniffedFile["fields"][number] & { name: string };

const SAMPLE_CELLS = 50_000;
const MAX_ROUNDS = 6;
const MAX_ALLOWED = 10;

/** A column while its type is being found. */
interface ColumnState {
  name: string;
  label: string;
  cell: Sql;
  sample: string[];
  hints: Hints;
  guess: Guess;
  nulls: number;
}

/** How a guessed type fares on all the rows. */
interface GuessResult {
  state: ColumnState;
  nulls: number;
  /** The least and greatest values that the type does not take; for text, of all values. */
  misfits: string[];
}

/**
 * Guesses each type from a sample, then has the gate's own conversion try it on every row.
 * Values that do not fit join the sample for the next guess, so the type that remains takes the whole file.
 */
export async function inferColumns(
  fields: readonly Field[],
  batch: Batch,
  executor: Executor,
): Promise<InferredColumn[]> {
  const states = await firstGuesses(fields, batch, executor);
  await refine(states, batch, executor);
  await refine(await proveReadings(states, batch, executor), batch, executor);

  const columns: InferredColumn[] = [];
  for (const { name, label, cell, sample, guess, nulls } of states) {
    const isFew = guess.type === "text" && new Set(sample).size <= MAX_ALLOWED;
    const allowed = isFew ? await allowedValues(cell, batch, executor) : undefined;
    columns.push({ ...guess, name, label, nulls, allowed });
  }
  return columns;
}

/** Guesses again until each type takes every row. */
async function refine(states: readonly ColumnState[], batch: Batch, executor: Executor): Promise<void> {
  let open = [...states];
  for (let round = 1; open.length > 0; round++) {
    const results = await tryGuesses(open, batch, executor);
    open = [];
    for (const { state, nulls, misfits } of results) {
      const { guess, sample, hints } = state;
      state.nulls = nulls;
      if (misfits[0] === undefined || (guess.type === "text" && sample.length > 0)) continue;
      sample.push(...misfits);
      const next = guessType(sample, hints);
      const isStuck = round >= MAX_ROUNDS || (guess.type !== "text" && isDeepStrictEqual(next, guess));
      state.guess = isStuck ? textBecauseOf(guess.type, misfits[0]) : next;
      open.push(state);
    }
  }
}

/**
 * A format that the contract declares is never checked again, so it needs the proof that a load asks for: from the whole column,
 * or else from the file's other columns. Returns the columns whose guess this changed.
 */
async function proveReadings(
  states: readonly ColumnState[],
  batch: Batch,
  executor: Executor,
): Promise<ColumnState[]> {
  const weighed = [];
  for (const state of states) {
    const { guess, sample, cell } = state;
    if (!guess.ambiguous && !conventionOf(String(guess.format))) continue;
    const type = guess.ambiguous ?? (isNumeric(guess.type) ? "float" : "timestamp");
    const text = guess.currency ? withoutCurrency(cell, guess.currency, executor.dialect) : cell;
    let evidence = weigh(
      type,
      sample.map((value) => splitAmount(value)?.number ?? value),
    );
    if (!hasAmpleProof(evidence))
      evidence = (
        await weighColumn(sql`select 0 as dq_file, ${cell} from (${batch.rows})`, text, type, executor)
      )(0);
    weighed.push({ state, type, evidence });
  }
  const proved = weighed.map(({ evidence }) => conventionOf(provedReading(evidence) ?? ""));
  return weighed.flatMap(({ state, type, evidence }) => {
    const before = state.guess;
    const convention = agreedConvention(type, proved);
    // As in a load, a few proofs do not stand against another column's.
    if (!convention && !hasFirmProof(evidence)) evidence.proofs.clear();
    state.hints = { ...state.hints, evidence, convention };
    state.guess = guessType(state.sample, state.hints);
    return isDeepStrictEqual(state.guess, before) ? [] : state;
  });
}

/** From the first rows, and as many spread over the rest. */
async function firstGuesses(
  fields: readonly Field[],
  batch: Batch,
  { engine }: Executor,
): Promise<ColumnState[]> {
  const size = Math.max(50, Math.min(500, Math.floor(SAMPLE_CELLS / fields.length / 2)));
  const cellAt = (position: number): Sql => id(rawName(position));
  const { rows } = await engine.query(sql`select ${fields.map((_, position) => cellAt(position))}
    from (${batch.rows}) where dq_n < ${size} or dq_n % ${Math.ceil(batch.rowCount / size) | 1} = 0 order by dq_n`);
  return fields.map(({ name, label, type }, position) => {
    const cell = cellAt(position);
    const sample = rows.map((row) => row[position]).filter((text) => typeof text === "string");
    const hints = { name, isNative: batch.sources.some((source) => source.native.has(position)) };
    return { name, label, cell, sample, hints, guess: declared(type) ?? guessType(sample, hints), nulls: 0 };
  });
}

async function tryGuesses(
  states: readonly ColumnState[],
  batch: Batch,
  { engine, dialect }: Executor,
): Promise<GuessResult[]> {
  const layers = states.map(({ cell, guess }, index) => {
    const { nullValues } = guess;
    const text = nullValues ? firstOf([[sql`${cell} not in (${nullValues})`, cell]]) : cell;
    return sql`${text} is null as ${id(`null_${index}`)}, ${ifMisfit(text, guess, dialect)} as ${id(`misfit_${index}`)}`;
  });
  const totals = states.map((_, index) => {
    const misfit = id(`misfit_${index}`);
    return sql`count(*) filter (${id(`null_${index}`)}), min(${misfit}), max(${misfit})`;
  });
  const [row = []] = (await engine.query(sql`select ${totals} from (select ${layers} from (${batch.rows}))`))
    .rows;
  return states.map((state, index) => {
    const [nulls, ...extremes] = row.slice(3 * index, 3 * index + 3);
    const misfits = [...new Set(extremes)].filter((value) => typeof value === "string");
    return { state, nulls: Number(nulls), misfits };
  });
}

/** The text if the guessed type does not take it, and otherwise NULL. */
function ifMisfit(cell: Sql, { type, format, currency }: Guess, dialect: Dialect): Sql {
  // A conversion reads only the type and the time zone.
  const conversion = conversionOf({ type } as Column, format, { read: {} } as Contract, dialect);
  if (!conversion) return cell;
  const text = currency ? withoutCurrency(cell, currency, dialect) : cell;
  const isFine = type === "float" ? sql`false` : conversion.isSure(text, conversion.guess(text));
  const isCode = isNumeric(type) ? dialect.matches(text, CODE_PATTERN) : sql`false`;
  return firstOf([
    [isFine, sql`null`],
    [sql`${isCode} or ${conversion.exact(text)} is null`, cell],
  ]);
}

/** A list is safe to insist on only if even its rarest value is common, and none is a number or date in disguise. */
async function allowedValues(cell: Sql, batch: Batch, { engine }: Executor): Promise<string[] | undefined> {
  const { rows } = await engine.query(
    sql`select ${cell}, count(*) from (${batch.rows}) where ${cell} is not null group by 1 order by 1 limit ${MAX_ALLOWED + 1}`,
  );
  const counts = rows as [value: string, count: number][];
  const isClosed = counts.every(
    ([value, count]) =>
      count >= Math.max(10, batch.rowCount / 100) && /^[\p{L}_][\p{L}_ /-]{0,24}$/u.test(value),
  );
  return isClosed && counts.length > 1 && counts.length <= MAX_ALLOWED
    ? counts.map(([value]) => value)
    : undefined;
}
