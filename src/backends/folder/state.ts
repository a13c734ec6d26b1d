import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import {
  type Catalog,
  type HistoryEntry,
  isSameTable,
  isWhole,
  parseCatalog,
  STATE_SCHEMA,
  type StoredTable,
} from "../../database/catalog.js";
import { changesManifest, manifestOf } from "../../database/manifest.js";
import type { HistoryFilter, State } from "../../database/state.js";
import { ifMissing } from "../../errors.js";
import { FolderInspector, fileIn } from "./inspector.js";
import { safeName } from "./paths.js";

export const MANIFEST = "manifest.json";
export const CATALOG = `${STATE_SCHEMA}/catalog.json`;
export const HISTORY = `${STATE_SCHEMA}/history`;

/** A folder's catalog, manifest and history, as JSON files. */
export class FolderState extends FolderInspector implements State {
  /** The parts as `load` found them. */
  private loaded: string[] = [];
  /** Tables whose file or folder is gone. They stay on record, since it may come back. */
  private absent: StoredTable[] = [];

  async load(): Promise<Catalog> {
    const catalog = await this.stored();
    this.loaded = partVersions(catalog);
    const isGone = ({ parts: [part] }: StoredTable): boolean =>
      !part || this.journal.sizeOf(isWhole(part.key) ? fileIn(part) : dirname(fileIn(part))) === undefined;
    this.absent = catalog.tables.filter(isGone);
    return { ...catalog, tables: catalog.tables.filter((table) => !this.absent.includes(table)) };
  }

  async isOvertaken(): Promise<boolean> {
    if (await this.journal.hasUnfinishedCommit()) return true;
    const now = new Set(partVersions(await this.stored()));
    return !this.loaded.every((version) => now.has(version));
  }

  async history({ table, status, limit }: HistoryFilter): Promise<HistoryEntry[]> {
    const files = (await readdir(join(this.journal.root, HISTORY)).catch(ifMissing)) ?? [];
    const entries: HistoryEntry[] = [];
    for (const file of files.sort().reverse()) {
      if (entries.length === limit) break;
      if (!file.endsWith(table === undefined ? ".json" : `.${safeName(table)}.json`)) continue;
      const entry: HistoryEntry = JSON.parse((await this.journal.readText(`${HISTORY}/${file}`)) ?? "");
      if (status === undefined || entry.status === status) entries.push(entry);
    }
    return entries;
  }

  async save(catalog: Catalog, entries: readonly HistoryEntry[]): Promise<void> {
    for (const entry of entries) await this.journal.stageJson(historyFile(entry), entry);
    const absent = this.absent.filter((gone) => !catalog.tables.some((table) => isSameTable(table, gone)));
    await this.journal.stageJson(CATALOG, { ...catalog, tables: [...catalog.tables, ...absent] });
    if (changesManifest(catalog, entries)) await this.journal.stageJson(MANIFEST, manifestOf(catalog));
  }

  async forget(entries: readonly HistoryEntry[]): Promise<void> {
    for (const entry of entries) this.journal.remove(historyFile(entry));
  }

  private async stored(): Promise<Catalog> {
    return parseCatalog(await this.journal.readText(CATALOG), this.address);
  }
}

function historyFile({ run, table }: HistoryEntry): string {
  return `${HISTORY}/${run}.${safeName(table)}.json`;
}

/** Each changes when its part's file is rewritten, and not when a batch is added beside it. */
function partVersions({ tables }: Catalog): string[] {
  return tables.flatMap(({ parts, revision, merge }) =>
    parts.map(({ key, file, sizeBytes, provenance }) =>
      [file, sizeBytes, isWhole(key) || merge ? revision : provenance?.run].join(),
    ),
  );
}
