import { join } from "node:path";
import { backendOf } from "../backends/index.js";
import type { Column, Contract } from "../contract/model.js";
import { variantOf } from "../contract/resolve.js";
import { readContract } from "../contract/yaml.js";
import { noDestination, UsageError } from "../errors.js";
import { type LoadOptions, loadTables } from "../gate/load.js";
import type { LoadResult } from "../gate/result.js";
import { DEFAULT_MAX_SHRINK } from "../gate/rules/batch.js";
import { type TableHooks, timed } from "../gate/run.js";
import { PACKS_DIR } from "../package.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { folderMonth } from "./folder-month.js";
import { MONTH_NAME, pickTables, type SourceTable, TABLES } from "./layout.js";
import type { Month } from "./month.js";
import type { ShareOptions } from "./share.js";
import { loadFromShare } from "./share-load.js";
import { SpaceCheck } from "./space.js";

export interface CnpjLoadOptions extends ShareOptions, Pick<LoadOptions, "to" | "force" | "accept"> {
  /** Such as "2026-08". Default: the newest complete month. */
  month?: string;
  /** A folder with the month's zips, to load without the network. */
  from?: string;
  /** Default: all ten. */
  tables?: readonly string[];
  /** A folder with an edited copy of the pack. */
  pack?: string;
  /** `false` writes every column of a Parquet folder as text. */
  typed?: boolean;
  /** Leaves the zips in the temporary folder after the load. */
  keepDownloads?: boolean;
  /** Keeps the month that this one replaces, for `undo`, `previous.TABLE` and the recipe `mudancas`. */
  keepPrevious?: boolean;
}

export interface CnpjLoadResult extends LoadResult {
  /** Absent when the run was refused before it chose one. */
  month?: string;
}

const TEXT_DATE_FORMAT = "%Y%m%d";

/** Loads a month of Receita Federal's company register, all its tables in one commit. */
export function cnpjLoad(options: CnpjLoadOptions): Promise<CnpjLoadResult> {
  return timed(async () => {
    if (!options?.to) throw noDestination("where to load", "--to");
    const { from, month, to, typed = true, pack = join(PACKS_DIR, "cnpj") } = options;
    if (month !== undefined && !MONTH_NAME.test(month))
      throw new UsageError(`--month takes a year and a month, such as 2026-08; got "${month}".`);
    const tables = pickTables(options.tables);
    const retention = options.keepPrevious && { retain: { undo: 1 } };
    const planned = await Promise.all(
      tables.map(async (table) => ({
        zips: table.zips,
        contract: { ...(await contractOf(table, tables, pack)), ...retention },
      })),
    );
    const isText = !typed && backendOf(to).storesFiles;
    const loadMonth = async (source: Month): Promise<CnpjLoadResult> => {
      const jobs = planned.map(({ zips, contract }) => ({
        contract: isText ? variantOf(contract, `text-${TEXT_DATE_FORMAT}`) : contract,
        inputs: zips.map((zip) => source.file(zip)),
        hooks: { ...monthHooks(contract, source.name), storeAs: isText ? asText : undefined },
      }));
      return { ...(await loadTables(jobs, options)), month: source.name };
    };
    if (from === undefined) return loadFromShare(options, loadMonth);
    const zips = tables.flatMap((table) => table.zips);
    return loadMonth(await folderMonth(from, month, zips, new SpaceCheck(options)));
  });
}

/** Records the month. A tight `max_shrink` expects data that grows, so it is eased for an earlier month, which is smaller. */
function monthHooks({ breaker }: Contract, month: string): TableHooks {
  const isTight = Number.parseFloat(breaker.max_shrink ?? "") < DEFAULT_MAX_SHRINK;
  const goingBack = {
    notice: `${month} is older than the month that it replaces.`,
    breaker: isTight ? { ...breaker, max_shrink: undefined } : breaker,
  };
  return {
    labels: { sourceMonth: month },
    onReplace: (loads) => (loads.some(({ sourceMonth = "" }) => sourceMonth > month) ? goingBack : undefined),
  };
}

function asText({ name, type }: Column): { type: "text"; value: Sql } {
  const value = type === "date" ? sql`strftime(${id(name)}, ${TEXT_DATE_FORMAT})` : id(name);
  return { type: "text", value: sql`cast(${value} as varchar)` };
}

/** Codes are looked up only in the tables that this run loads: the destination may lack the others, or hold another month's. */
async function contractOf(
  { name }: SourceTable,
  loaded: readonly SourceTable[],
  pack: string,
): Promise<Contract> {
  const contract = await readContract(join(pack, `${name}.yml`));
  const targets = TABLES.filter((table) => !loaded.includes(table)).map((table) => `${table.name}.codigo`);
  const columns = contract.columns.map((column) =>
    targets.some((target) => target === column.references?.value)
      ? { ...column, references: undefined }
      : column,
  );
  return { ...contract, columns };
}
