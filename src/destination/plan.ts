import { isWhole, isWithin, type Part, type StoredTable } from "../database/catalog.js";
import { followedColumns } from "../database/column-changes.js";
import type { Database } from "../database/database.js";
import type { Change, Write } from "../database/write.js";
import { RefusedError, UsageError } from "../errors.js";
import { displayName } from "../sql/column-type.js";

export function isReplaced(part: Part, { replaces, part: key = {} }: Change): boolean {
  return replaces === "table" || (replaces === "part" && isWithin(part, key));
}

/** Works out what a change keeps of the table and what it clears, or refuses it. */
export async function planWrite(
  change: Change,
  previous: StoredTable | undefined,
  database: Database,
  force: boolean,
): Promise<Write> {
  const { part = {}, table } = change;
  // A copy, so that a database may note changes to the parts and a rollback still find the old ones.
  const copy = previous && { ...previous, parts: previous.parts.map((each) => ({ ...each })) };
  const kept = change.replaces === "table" ? undefined : copy;
  if (kept) checkMode(kept, change);
  const columns = (kept ? followedColumns(kept, change.columns) : change.columns).map(({ name, type }) => ({
    name,
    type,
  }));
  const write = {
    ...change,
    part,
    columns,
    previous,
    kept,
    cleared: copy?.parts.filter((each) => isReplaced(each, change)) ?? [],
  };
  await database.state.admit(write, force);
  // Under `append` and `merge` a user expects rows to be added, so no flag gives up those that are there.
  const addsRows = change.role === "data" && !isWhole(part);
  if (addsRows && (await database.isOccupied(write))) {
    throw new UsageError(
      `${database.label} has a ${displayName(table)} that crivo did not create. Choose another name or destination, or pass --adopt to keep its rows and add to them.`,
      { flag: "--adopt" },
    );
  }
  if (!force && (await database.isOccupied(write))) {
    throw new UsageError(
      `${database.label} has a ${displayName(table)} that crivo did not create. Choose another name or destination, or pass --force to replace it.`,
      { flag: "--force" },
    );
  }
  return write;
}

/** Rows cannot be added in one mode to a table that is laid out for another. */
function checkMode(kept: StoredTable, { part = {}, replaces }: Change): void {
  if (
    kept.merge && kept.parts.length > 0
      ? replaces === "keys"
      : kept.parts.every((each) => isWhole(each.key) === isWhole(part))
  )
    return;
  throw new RefusedError(
    `${displayName(kept)} cannot take these rows: it was loaded under ${kept.merge ? '"mode: merge"' : "another mode"}. ` +
      "Undo that in the contract, give the contract a new name, or drop the table and load all its files again.",
  );
}
