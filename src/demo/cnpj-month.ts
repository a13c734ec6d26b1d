import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { type SourceTable, TABLES } from "../cnpj/layout.js";
import { company, establishment, partner, rootOf, taxRegimes } from "./cnpj-records.js";
import { CODES, WORDS } from "./cnpj-words.js";
import { RecordWriter } from "./record-writer.js";
import { writeZip } from "./zip-writer.js";

export interface MonthOptions {
  /** Such as "2026-08". */
  month: string;
  /** A month has about 3.17 rows for each company. */
  companies: number;
  /** The share of each sharded table in its shard 0. Default: the source's, 0.41. */
  firstShard?: number;
  /** Writes only these zips. */
  only?: readonly string[];
}

type Writer = (out: RecordWriter, row: number, companies: number) => void;

/** Each large table's rows for each company, as in the source. */
const LARGE: Record<string, { share: number; write: Writer }> = {
  empresas: { share: 1, write: company },
  estabelecimentos: { share: 1.047, write: establishment },
  socios: { share: 0.404, write: partner },
  dados_simples: { share: 0.72, write: taxRegimes },
};

/** Writes an invented month: the 37 zips in Receita's layout, with one company repeated as an empty stub. */
export async function writeMonth(dir: string, options: MonthOptions): Promise<void> {
  await mkdir(dir, { recursive: true });
  for (const table of TABLES) {
    for (const [shard, zip] of table.zips.entries()) {
      if (options.only?.includes(zip) === false) continue;
      await writeZip(join(dir, zip), memberName(table, shard, options.month), records(table, shard, options));
    }
  }
}

export function memberName({ zips, marker }: SourceTable, shard: number, month: string): string {
  const stamp = `D${month.slice(3, 4)}${month.slice(5)}08`;
  if (marker === "SIMPLES") return `F.K03200$W.SIMPLES.CSV.${stamp}`;
  return `${zips.length > 1 ? `K3241.K03200Y${shard}` : "F.K03200$Z"}.${stamp}.${marker}`;
}

function* records(table: SourceTable, shard: number, options: MonthOptions): Generator<Buffer> {
  const { month, companies, firstShard = 0.41 } = options;
  const writer = new RecordWriter(Number(month.replace("-", "")) * 1000 + TABLES.indexOf(table) * 10 + shard);
  const large = LARGE[table.name];
  if (!large) {
    const codes = CODES[table.name as keyof typeof CODES];
    return yield* writer.records(0, codes.length, (out, row) =>
      out
        .text(codes[row] as string)
        .next()
        .words(WORDS, 2),
    );
  }
  const rows = Math.round(companies * large.share);
  const startOf = (index: number): number => {
    if (index === 0) return 0;
    if (index === table.zips.length) return rows;
    return Math.round(rows * (firstShard + ((1 - firstShard) * (index - 1)) / (table.zips.length - 1)));
  };
  if (table.name === "empresas" && shard === 2)
    yield Buffer.from(`"${rootOf(rows - 1)}";"";"0000";"00";"0,00";"";""\n`);
  yield* writer.records(startOf(shard), startOf(shard + 1), (out, row) => large.write(out, row, companies));
}
