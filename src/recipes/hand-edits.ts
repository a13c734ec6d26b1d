import type { RecipeRun } from "../database/catalog.js";
import type { Destination } from "../destination/destination.js";
import { selectValue } from "../runtime/engine.js";
import { displayName, type TableName } from "../sql/column-type.js";
import { type Sql, sql } from "../sql/sql.js";

/** Tells when a database's table has changed outside crivo, which its revision in the catalog does not show. */
export class HandEdits {
  private readonly known = new Map<string, string>();

  constructor(private readonly destination: Destination) {}

  /** The checksum of each of these tables. `stagedName` finds one that this run has built. */
  async checksums(
    names: readonly string[],
    stagedName?: (table: TableName) => Sql | undefined,
  ): Promise<Record<string, string>> {
    const { destination } = this;
    const checksum = destination.database.traits.rowChecksum;
    const found: Record<string, string> = {};
    for (const table of destination.tables) {
      if (!checksum || table.isView || !names.includes(displayName(table))) continue;
      const name = stagedName?.(table) ?? destination.database.nameOf(table);
      const key = `${name.text} ${table.revision}`;
      const query = sql`select concat(count(*), ' ', ${checksum}) from ${name} as dq_row`;
      const value = this.known.get(key) ?? (await selectValue<string>(await destination.engine(), query));
      this.known.set(key, value);
      found[displayName(table)] = value;
    }
    return found;
  }

  /** Whether a table that the run read has changed since. */
  async affect({ checksums = {} }: RecipeRun): Promise<boolean> {
    const now = await this.checksums(Object.keys(checksums));
    return Object.entries(now).some(([name, checksum]) => checksums[name] !== checksum);
  }
}
