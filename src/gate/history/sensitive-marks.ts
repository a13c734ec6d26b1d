import type { Contract } from "../../contract/model.js";
import type { Destination } from "../../destination/destination.js";
import { type Failure, sensitiveNames, type TableResult, withoutSensitive } from "../result.js";

/** The columns that a table's history marks `sensitive`. Any run adds a mark; only a published load lifts one. */
export async function sensitiveColumns(destination: Destination, table: string): Promise<string[]> {
  for (let limit = 4; ; limit *= 8) {
    const entries = await destination.history<Partial<TableResult>>({ table, limit });
    const published = entries.findIndex(({ status }) => status === "published");
    if (published < 0 && entries.length === limit) continue;
    const since = published < 0 ? entries : entries.slice(0, published + 1);
    return [...new Set(since.flatMap(({ detail }) => detail.sensitive ?? []))];
  }
}

/** Whether the contract marks a column `sensitive` that the history does not. */
export async function hasNewMark(destination: Destination, contract: Contract): Promise<boolean> {
  const marked = sensitiveNames(contract);
  const recorded = marked.length > 0 ? await sensitiveColumns(destination, contract.name) : [];
  return marked.some((column) => !recorded.includes(column));
}

/** A recorded result without the values of these columns, some of which may have been marked after its run. */
export function withMarks<T extends TableResult>(result: T, sensitive: string[]): T {
  const marked = withoutSensitive({ ...result, sensitive });
  if (sensitive.every((column) => result.sensitive.includes(column))) return marked;
  // A failure of the whole row, and any notice, may quote any cell.
  const isHidden = ({ column }: Failure): boolean =>
    column === null || sensitive.some((name) => `, ${column}, `.includes(`, ${name}, `));
  const drifts = result.drifts.filter((drift) => !marked.drifts.includes(drift)).map(({ check }) => check);
  return {
    ...marked,
    notices: [],
    failures: result.failures.map((failure) => (isHidden(failure) ? withoutValues(failure) : failure)),
    objections: result.objections.map((objection) =>
      drifts.includes(objection.check)
        ? { ...objection, message: "has moved from the last runs" }
        : objection,
    ),
  };
}

/** An outlier rule's message ends in the passing range, such as "(12.5 +/- 3)". Release 0.1.0 wrote "±". */
function withoutValues({ message, example, ...failure }: Failure): Failure {
  return {
    ...failure,
    message: message.replace(/ \(\S+ (±|\+\/-) \S+\)$/, ""),
    example: { ...example, value: null },
  };
}
