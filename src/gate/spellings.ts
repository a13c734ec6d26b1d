import type { Spelling } from "../contract/cells.js";
import type { Column, Contract } from "../contract/model.js";
import { textOf } from "../contract/row-rules.js";
import { type Evidence, weighSpellings } from "../contract/spelling.js";
import { ISO } from "../contract/times.js";
import { RefusedError } from "../errors.js";
import type { Source } from "../read/batch.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import { anyOf, type Sql, sql } from "../sql/sql.js";
import type { Bench } from "./bench.js";
import type { Spellings, TypedRows } from "./typed-rows.js";

/** About how many cells are looked at first, over all inputs and columns. */
const SAMPLE_CELLS = 20_000;

/** One column of one input, whose spelling the contract leaves unsaid. */
interface Question {
  file: number;
  column: Column;
  evidence: Evidence;
}

/**
 * How each input spells its numbers and dates: as declared, or as its first unambiguous values show,
 * or as the last run found. An input that leaves real doubt is refused.
 */
export async function settleSpellings(
  contract: Contract,
  sources: readonly Source[],
  rows: TypedRows,
  recorded: Record<string, Spelling>,
  bench: Bench,
): Promise<Spellings> {
  const spellings: Spellings = sources.map(() => Object.create(null));
  const settle = (file: number, { name }: Column, spelling: Spelling): void => {
    (spellings[file] as Spellings[number])[name] = spelling;
  };
  const questions: Question[] = [];
  for (const [file, source] of sources.entries()) {
    for (const [position, column] of contract.columns.entries()) {
      if (!isNumeric(column.type) && !isTemporal(column.type)) continue;
      const declared = declaredSpelling(contract, column, source.native.has(position));
      if (declared) settle(file, column, declared);
      else if (source.tally.records > source.tally.broken) questions.push({ file, column, evidence: {} });
    }
  }
  if (questions.length === 0) return spellings;

  const sampleRows = Math.max(20, Math.min(500, Math.floor(SAMPLE_CELLS / questions.length)));
  const columns = [...new Set(questions.map((question) => question.column))];
  const firstRows = sql`dq_n < (array[${sources.map((source) => source.first + sampleRows)}])[dq_file + 1]`;
  const lastSampled = Math.max(...sources.map((source) => source.first)) + sampleRows;
  const sample = await bench.engine.query(
    sql`select dq_file, ${columns.map((column) => textOf(contract, column))} from (${rows.text(sql`dq_n < ${lastSampled} and ${firstRows}`)}) as dq_sample`,
  );
  const cells = groupByFile(sample.rows as Cells[]);
  for (const question of questions) {
    question.evidence = weigh(question, cells, columns.indexOf(question.column) + 1);
  }

  // Where the first rows did not decide, the whole column is searched. Whole numbers with no mark leave nothing to decide.
  const undecided = questions.filter(({ file, column, evidence }) => {
    const hasMore = (sources[file]?.tally.records ?? 0) > sampleRows;
    return hasMore && !evidence.winner && (evidence.doubt || column.type !== "integer");
  });
  for (const column of new Set(undecided.map((question) => question.column))) {
    const asking = undecided.filter((question) => question.column === column);
    const text = rows.text(sql`dq_file in (${asking.map((question) => question.file)})`);
    const telling = await bench.engine.query(tellingValues(text, textOf(contract, column), column, bench));
    const further = groupByFile(telling.rows as Cells[]);
    for (const question of asking) question.evidence = weigh(question, further, 1);
  }

  for (const { file, column, evidence } of questions) {
    const last = Object.hasOwn(recorded, column.name) ? recorded[column.name] : undefined;
    const settles = evidence.doubt?.readings.some((reading) => [last].flat().includes(reading));
    const spelling = evidence.winner ?? (settles ? last : undefined);
    if (spelling) settle(file, column, spelling);
    else if (evidence.doubt) throw ambiguity(sources[file]?.name ?? "", column, evidence.doubt);
  }
  return spellings;
}

function declaredSpelling({ read }: Contract, column: Column, isNative: boolean): Spelling | undefined {
  if (isNumeric(column.type)) return isNative ? "plain" : read.decimal;
  const formats = column.date_format ?? read.date_format;
  return formats && isNative ? [...formats, ISO] : formats;
}

type Cells = [file: number, ...cells: (string | null)[]];

function groupByFile(rows: readonly Cells[]): Map<number, Cells[]> {
  const groups = new Map<number, Cells[]>();
  for (const row of rows) {
    const group = groups.get(row[0]);
    if (group) group.push(row);
    else groups.set(row[0], [row]);
  }
  return groups;
}

function weigh({ file, column }: Question, cells: Map<number, Cells[]>, index: number): Evidence {
  return weighSpellings(
    column.type,
    (cells.get(file) ?? []).flatMap((row) => (row[index] as string | null) ?? []),
  );
}

/** For each input, the first values that are likely to decide and the first that are not. */
function tellingValues(rows: Sql, text: Sql, column: Column, { dialect }: Bench): Sql {
  const numeric = isNumeric(column.type);
  const hasMark = anyOf([".", ","].map((mark) => dialect.contains(text, mark)));
  const isDoubtful = dialect.matches(
    text,
    numeric ? String.raw`\D*[1-9]\d{0,2}[.,]\d{3}\D*` : String.raw`\s*(?:(?:0?\d|1[0-2])\D){2}.*`,
  );
  return sql`select dq_file, cell from (
      select dq_file, ${text} as cell, row_number() over (partition by dq_file, ${isDoubtful} order by dq_n) as place
      from (${rows}) as dq_text where ${numeric ? hasMark : sql`${text} is not null`}
    ) as dq_ranked where place <= 50 order by place`;
}

function ambiguity(
  file: string,
  column: Column,
  { value, readings }: NonNullable<Evidence["doubt"]>,
): RefusedError {
  const shown = column.sensitive ? "a value" : `"${value}"`;
  const fix = isNumeric(column.type)
    ? 'Set decimal: "." or decimal: "," under "read"'
    : `Set ${readings.map((format) => `date_format: "${format}"`).join(" or ")} on the column`;
  return new RefusedError(
    `${file}: ${shown} in the column "${column.name}" is ambiguous, and no other value there shows how to read it. ${fix}.`,
  );
}
