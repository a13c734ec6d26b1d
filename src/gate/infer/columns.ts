import { conversionOf } from "../../contract/cells.js";
import type { Column, Contract } from "../../contract/model.js";
import { type Batch, rawName } from "../../read/read.js";
import type { Survey } from "../../read/survey.js";
import { isNumeric } from "../../sql/column-type.js";
import { anyOf, firstOf, id, type Sql, sql } from "../../sql/sql.js";
import type { Bench } from "../bench.js";
import { CODE_PATTERN, declaredType, type Guess, guessType, type Hints, nearly } from "./guess.js";

export interface InferredColumn extends Guess {
  name: string;
  label: string;
  nulls: number;
  /** Every value, where they are few and each is common. */
  allowed?: string[];
}

const SAMPLE_CELLS = 50_000;
const MOST_ROUNDS = 6;
const MOST_ALLOWED = 10;

/**
 * Guesses each type from a sample, then has the gate's own conversion try it on every row.
 * Values that do not fit join the sample for the next guess, so the type that remains takes the whole file.
 */
export async function inferColumns(
  fields: readonly (Survey["fields"][number] & { name: string })[],
  batch: Batch,
  bench: Bench,
): Promise<InferredColumn[]> {
  const size = Math.max(50, Math.min(500, Math.floor(SAMPLE_CELLS / fields.length / 2)));
  const cells = fields.map((_, position) => id(rawName(position)));
  const { rows } = await bench.engine.query(sql`select ${cells} from (${batch.rows})
    where dq_n < ${size} or dq_n % ${Math.ceil(batch.rowCount / size) | 1} = 0 order by dq_n`);
  const samples = fields.map((_, position) => rows.flatMap((row) => (row[position] as string | null) ?? []));
  const natives = fields.map((_, position) => batch.sources.some((source) => source.native.has(position)));
  const hints = fileHints(fields, samples, natives);

  const guesses = fields.map(({ type }, position): Guess => {
    const declared = declaredType(type);
    if (declared) return { type: declared, spelling: isNumeric(declared) ? "plain" : undefined };
    return guessType(samples[position] ?? [], hints[position] as Hints);
  });
  const nulls: number[] = [];
  let open = fields.map((_, position) => position);
  for (let round = 1; open.length > 0; round++) {
    const trials = await tryGuesses(
      open.map((position) => [cells[position] as Sql, guesses[position] as Guess]),
      batch,
      bench,
    );
    open = open.filter((position, index) => {
      const [guess, { missing, misfits }] = [guesses[position] as Guess, trials[index] as Trial];
      nulls[position] = missing;
      const sample = samples[position] ?? [];
      if (misfits[0] === undefined || (guess.type === "text" && sample.length > 0)) return false;
      sample.push(...misfits);
      const next = guessType(sample, hints[position] as Hints);
      const isStuck =
        round >= MOST_ROUNDS || (guess.type !== "text" && JSON.stringify(next) === JSON.stringify(guess));
      guesses[position] = isStuck ? nearly(guess.type, misfits[0]) : next;
      return true;
    });
  }

  const columns: InferredColumn[] = [];
  for (const [position, { name, label }] of fields.entries()) {
    const guess = guesses[position] as Guess;
    const isFew = guess.type === "text" && new Set(samples[position]).size <= MOST_ALLOWED;
    const allowed = isFew ? await allowedValues(cells[position] as Sql, batch, bench) : undefined;
    columns.push({ ...guess, name, label, nulls: nulls[position] ?? 0, allowed });
  }
  return columns;
}

/** One program wrote the whole file, so a column that leaves its spelling in doubt follows the others. */
function fileHints(fields: readonly { name: string }[], samples: string[][], natives: boolean[]): Hints[] {
  const hints = fields.map(({ name }, position) => ({ name, isNative: natives[position] ?? false }));
  const spelled = hints.map((hint, position) => guessType(samples[position] ?? [], hint));
  const marks = new Set(
    spelled.flatMap(({ spelling }) => (spelling === "." || spelling === "," ? spelling : [])),
  );
  const orders = new Set(
    spelled.flatMap(({ spelling }) => /^%([dm])\W%[dm]/.exec(String(spelling))?.[1] ?? []),
  );
  const mark = marks.size === 1 ? [...marks][0] : undefined;
  return hints.map((hint) => ({ ...hint, mark, dayFirst: orders.size === 1 ? orders.has("d") : undefined }));
}

interface Trial {
  missing: number;
  /** The least and greatest values that the type does not take; for text, of all values. */
  misfits: string[];
}

async function tryGuesses(
  guesses: [cell: Sql, guess: Guess][],
  batch: Batch,
  { engine, dialect }: Bench,
): Promise<Trial[]> {
  const layers = guesses.map(([cell, { type, spelling, nullValues }], index) => {
    const text = nullValues ? firstOf([[sql`${cell} not in (${nullValues})`, cell]]) : cell;
    const conversion = conversionOf({ type } as Column, spelling, { read: {} } as Contract, dialect);
    const isMisfit = anyOf(
      isNumeric(type)
        ? [dialect.matches(text, CODE_PATTERN), sql`${conversion?.exact(text) ?? null} is null`]
        : [sql`${conversion?.exact(text) ?? null} is null`],
    );
    const isFine =
      conversion && type !== "float" ? conversion.isSure(text, conversion.guess(text)) : sql`false`;
    const misfit = firstOf([
      [isFine, sql`null`],
      [isMisfit, text],
    ]);
    return sql`${text} is null as ${id(`missing_${index}`)}, ${misfit} as ${id(`misfit_${index}`)}`;
  });
  const totals = guesses.map((_, index) => {
    const misfit = id(`misfit_${index}`);
    return sql`count(*) filter (${id(`missing_${index}`)}), min(${misfit}), max(${misfit})`;
  });
  const [row = []] = (await engine.query(sql`select ${totals} from (select ${layers} from (${batch.rows}))`))
    .rows;
  return guesses.map((_, index) => {
    const [missing, ...misfits] = row.slice(3 * index, 3 * index + 3);
    return {
      missing: missing as number,
      misfits: [...new Set(misfits)].filter((value) => typeof value === "string"),
    };
  });
}

/** A list is safe to insist on only if even its rarest value is common, and none is a number or date in disguise. */
async function allowedValues(cell: Sql, batch: Batch, { engine }: Bench): Promise<string[] | undefined> {
  const { rows } = await engine.query(
    sql`select ${cell}, count(*) from (${batch.rows}) where ${cell} is not null group by 1 order by 1 limit ${MOST_ALLOWED + 1}`,
  );
  const counts = rows as [value: string, count: number][];
  const isClosed = counts.every(
    ([value, count]) =>
      count >= Math.max(10, batch.rowCount / 100) && /^[\p{L}_][\p{L}_ /-]{0,24}$/u.test(value),
  );
  return isClosed && counts.length > 1 && counts.length <= MOST_ALLOWED
    ? counts.map(([value]) => value)
    : undefined;
}
