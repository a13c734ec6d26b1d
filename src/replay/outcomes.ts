import type { Contract } from "../contract/model.js";
import type { Executor } from "../database/executor.js";
import { rawOf } from "../gate/convert/typed-rows.js";
import { blamedName, type Flagged, rejects, storable } from "../gate/flags.js";
import { failureLabel } from "../gate/result.js";
import { anyOf, type Sql, sql } from "../sql/sql.js";
import { shorten } from "../text.js";
import type { Candidates } from "./candidates.js";

/** What became of one replayed row. */
export interface ReplayedRow {
  id: string;
  source: string;
  line: number | null;
  released: boolean;
  /** The cells that the corrected file changed. A sensitive column shows no values. */
  changes: { column: string; from?: string | null; to?: string | null }[];
  /** The rules that it still fails, such as `amount.gt`. */
  failures: string[];
}

const MAX_ROWS = 1000;

/** The first rows' outcomes: edited rows first, then released ones. `rows` is shaped as `Candidates.rows`. */
export async function listOutcomes(
  contract: Contract,
  { rows, edits }: Pick<Candidates, "rows" | "edits">,
  inputs: readonly { name: string }[],
  flagged: Flagged,
  { engine, keep }: Executor,
): Promise<ReplayedRow[]> {
  const rules = flagged.rules.filter(rejects);
  const rejected = sql`select * from ${flagged.relation} where dq_rejected`;
  const listed =
    await keep(sql`select dq_n, not ${anyOf(edits.map(({ isEdited }) => isEdited))} as dq_unedited,
      dq_n in (select dq_n from (${rejected}) as dq_failing) as dq_stays
    from (${rows}) as dq_replayed order by 2, 3, 1 limit ${MAX_ROWS}`);
  const values: Sql[] = [
    sql`dq_row.dq_id, dq_row.dq_file, dq_row.dq_line, dq_stays`,
    ...rules.map(({ flag }) => flag),
    ...edits.flatMap(({ column, isEdited, before }) => [
      isEdited,
      before,
      storable(sql`dq_row.${rawOf(contract, column)}`),
    ]),
  ];
  const result = await engine.query(sql`select ${values} from ${listed} as dq_listed
    join (${rows}) as dq_row on dq_row.dq_n = dq_listed.dq_n
    left join (${rejected}) as dq_failing on dq_failing.dq_n = dq_listed.dq_n
    order by dq_unedited, dq_stays, dq_listed.dq_n`);
  return result.rows.map(([id, file, line, stays, ...rest]) => ({
    id: id as string,
    source: inputs[file as number]?.name ?? "",
    line: line as number | null,
    released: !stays,
    changes: edits.flatMap(({ column }, index) => {
      const [isEdited, ...texts] = rest.slice(rules.length + 3 * index, rules.length + 3 * index + 3);
      const [from, to] = texts.map((text) => (text === null ? null : shorten(text as string, 200)));
      if (!isEdited) return [];
      return column.sensitive ? { column: column.name } : { column: column.name, from, to };
    }),
    failures: rules
      .filter((_, index) => rest[index])
      .map((rule) => failureLabel({ check: rule.name, column: blamedName(rule) })),
  }));
}
