import { UsageError } from "../errors.js";
import { selectValue } from "../runtime/engine.js";
import { displayName, type TableName } from "../sql/column-type.js";
import { allOf, id, join, type Sql, sql, unionAll } from "../sql/sql.js";
import { quotedList } from "../text.js";
import { type Catalog, parseCatalog, rowsOf, STATE_SCHEMA, type StoredTable } from "./catalog.js";
import type { Database } from "./database.js";
import type { Relation } from "./relation.js";
import type { Write } from "./write.js";

export const STATE: TableName = { schema: STATE_SCHEMA, name: "state" };

/** The database that holds the catalog and its tables. */
export interface Host
  extends Pick<
    Database,
    | "label"
    | "defaultSchema"
    | "traits"
    | "engine"
    | "nameOf"
    | "relations"
    | "columns"
    | "ensureSchema"
    | "countRows"
    | "editRows"
  > {
  mark?(relations: readonly Relation[]): Promise<void>;
}

interface Found extends Relation {
  /** Types by name. A generated column holds nothing of its own, and is left out. */
  columns: Map<string, string>;
}

/** A table as the catalog stores it. In format 1, only Trino's named a default schema, and none had a stamp. */
interface Entry extends StoredTable {
  /** Whether `schema` was the connection's default, and not named by the contract or recipe. */
  byDefault?: boolean;
  stamp?: Stamp;
}

/** What crivo left in the database. */
interface Stamp {
  identity?: string;
  /** The identity of the state table. A restore changes it, and then no identity can be compared. */
  epoch?: string;
  columns: [name: string, type: string][];
}

/** A database's catalog, checked against the tables that are really there. */
export class DatabaseCatalog {
  /** The entries whose tables are in place, by `keyOf`. */
  private readonly present = new Map<string, { entry: Entry; relation: Found }>();
  /** Entries whose table is gone or is another's. They stay on record, since it may come back. */
  private absent: Entry[] = [];
  private state: Found | undefined;
  /** The connection's role, once it is known to lack a right. */
  private role = "";

  constructor(protected readonly database: Host) {}

  async load(): Promise<Catalog> {
    [this.state] = await this.find([STATE]);
    const json = this.state?.isReadable
      ? await selectValue<string | null>(
          this.database.engine,
          sql`select value from ${this.nameOf(STATE)} where name = 'catalog'`,
        )
      : null;
    const catalog = parseCatalog(json ?? undefined, this.database.label);
    const entries: Entry[] = catalog.tables;
    const relations = await this.find(entries);
    if ([this.state, ...relations].some((relation) => relation?.isReadable === false))
      this.role = await selectValue<string>(this.database.engine, sql`select current_user`);
    const resolved = new Set(entries.flatMap((entry) => (entry.schema ? this.keyOf(entry) : [])));
    for (const [index, entry] of entries.entries()) {
      const [key, relation] = [this.keyOf(entry), relations[index]];
      const isOutdated = entry.schema === undefined && resolved.has(key);
      if (relation && !isOutdated && (await this.isOwn(entry, relation)))
        this.present.set(key, { entry, relation });
      else this.absent.push(entry);
    }
    const emptied = await this.emptied();
    const tables = [...this.present.values()].map(({ entry }): StoredTable => {
      const { byDefault, stamp, ...table } = entry;
      const isBare = (byDefault || table.role === "derived") && table.schema === this.database.defaultSchema;
      const parts = emptied.includes(entry) ? [] : table.parts;
      return { ...table, schema: isBare ? undefined : table.schema, parts };
    });
    return { ...catalog, tables };
  }

  /** The catalog as it is to be stored. `areInPlace`: the run's tables already stand under their names. */
  async toStore(catalog: Catalog, areInPlace: boolean): Promise<Catalog> {
    const found = areInPlace ? await this.find([STATE, ...catalog.tables]) : [];
    const existing = found.flatMap((relation) => relation ?? []);
    await this.database.mark?.(existing);
    const byKey = new Map(existing.map((relation) => [this.keyOf(relation), relation]));
    const epoch = byKey.get(this.keyOf(STATE))?.identity ?? undefined;
    const entries = catalog.tables.map((table): Entry => {
      const [before, relation] = [this.present.get(this.keyOf(table))?.entry, byKey.get(this.keyOf(table))];
      const isUntouched = before?.revision === table.revision;
      const columns = (isUntouched && before.stamp?.columns) || (relation && ownColumns(table, relation));
      return {
        ...table,
        schema: table.schema ?? this.database.defaultSchema,
        byDefault: table.schema === undefined || before?.byDefault,
        // To a role under row-level security, a full table may look empty.
        parts: isUntouched && table.parts.length === 0 ? before.parts : table.parts,
        stamp: columns && { identity: relation?.identity ?? undefined, epoch, columns },
      };
    });
    const taken = new Set(entries.map((entry) => this.keyOf(entry)));
    const kept = this.absent.filter((entry) => entry.schema === undefined || !taken.has(this.keyOf(entry)));
    return { ...catalog, tables: [...entries, ...kept] };
  }

  faultOf(table: TableName): string | undefined {
    return this.present.get(this.keyOf(table))?.relation.isReadable === false
      ? this.unreadable(table)
      : undefined;
  }

  async admit(write: Write, force: boolean): Promise<void> {
    const { table, kept, cleared, columns, part } = write;
    const fault = this.state?.isReadable === false ? this.unreadable(STATE) : this.faultOf(table);
    if (fault) throw new UsageError(fault);
    const { entry, relation } = this.present.get(this.keyOf(table)) ?? {};
    if (!entry || !relation || relation.kind === "view" || force) return;
    const subject = `${displayName(table)} in ${this.database.label}`;
    const recorded = this.recordedColumns(entry);
    const changed = kept && recorded.find((column) => !hasColumn(relation, column));
    if (changed) {
      throw new UsageError(
        `The column "${changed[0]}" of ${subject} was renamed, dropped or given another type. Change it back, or pass --force to load into it as it is.`,
        { flag: "--force" },
      );
    }
    if (recorded.length === 0) return;
    const added = [...relation.columns.keys()].filter((name) => !recorded.some(([own]) => own === name));
    if (added.length === 0) return;
    const isFilled = allOf([
      ...Object.entries(part).map(([name, value]) => sql`${id(name)} = ${value}`),
      sql`(${join(
        added.map((name) => sql`${id(name)} is not null`),
        " or ",
      )})`,
    ]);
    const isLost =
      !kept ||
      columns.slice(kept.columns.length).some(({ name }) => added.includes(this.storedName(name))) ||
      (cleared.length > 0 &&
        (await selectValue(
          this.database.engine,
          sql`select 1 from ${this.nameOf(table)} where ${isFilled} limit 1`,
        )));
    if (!isLost) return;
    throw new UsageError(
      `${subject} has ${quotedList(added)}, which crivo did not add and this run would overwrite. ` +
        "Copy the values to a table of your own and drop the column, or pass --force to give them up.",
      { flag: "--force" },
    );
  }

  recount(table: StoredTable): Promise<number[]> {
    return this.database.countRows({ ...table, ...this.placeOf(table) }, sql`true`);
  }

  /** Whether the relation is the table that the entry records, or a restored copy of it. */
  private async isOwn(entry: Entry, relation: Found): Promise<boolean> {
    const { stamp } = entry;
    const isComparable =
      stamp?.identity && relation.identity && stamp.epoch === (this.state?.identity ?? undefined);
    if (isComparable && stamp.identity === relation.identity) return true;
    const columns = this.recordedColumns(entry);
    if ((relation.kind === "view") !== Boolean(entry.isView)) return false;
    // Only crivo gives a column such a name.
    if (entry.role !== "derived" && columns.some(([name]) => /^dq_/.test(name) && relation.columns.has(name)))
      return true;
    if (!columns.every((column) => hasColumn(relation, column))) return false;
    if (isComparable && !relation.isMarked) return false;
    if ((!isComparable && columns.length > 0) || relation.kind === "view" || !relation.isReadable)
      return true;
    const [rows] = await this.recount({ ...entry, parts: [{ key: {}, rows: 0 }] });
    return rows === rowsOf(entry);
  }

  /** The tables that their user emptied, which are still crivo's but no longer hold what was loaded. */
  private async emptied(): Promise<Entry[]> {
    const entries = [...this.present.values()].flatMap(({ entry, relation }) =>
      relation.isReadable && !entry.isView && rowsOf(entry) > 0 ? entry : [],
    );
    if (entries.length === 0) return [];
    const checks = entries.map(
      (entry, index) => sql`select ${index} where not exists (select 1 from ${this.nameOf(entry)})`,
    );
    const empty = (await this.database.engine.query(unionAll(checks))).rows.flat();
    return entries.filter((_, index) => empty.includes(index));
  }

  /** Without a stamp, only the names are known. */
  private recordedColumns({ stamp, columns }: Entry): [name: string, type?: string][] {
    return stamp?.columns ?? columns.map(({ name }) => [this.storedName(name)]);
  }

  /** What stands under each table's name. */
  protected async find(tables: readonly TableName[]): Promise<(Found | undefined)[]> {
    if (tables.length === 0) return [];
    const places = tables.map((table) => this.placeOf(table));
    const filter = { schemas: places.map(({ schema }) => schema), names: places.map(({ name }) => name) };
    const found = new Map<string, Found>();
    for (const relation of await this.database.relations(filter))
      found.set(this.keyOf(relation), { ...relation, columns: new Map() });
    for (const { schema, table, name, type, isGenerated } of found.size > 0
      ? await this.database.columns(filter)
      : [])
      if (!isGenerated) found.get(this.keyOf({ schema, name: table }))?.columns.set(name, type);
    return tables.map((table) => found.get(this.keyOf(table)));
  }

  private unreadable(table: TableName): string {
    const { schema, name } = this.placeOf(table);
    const role = id(this.role).text;
    const grants = `GRANT USAGE ON SCHEMA ${id(schema).text} TO ${role}; GRANT SELECT ON ${id(schema, name).text} TO ${role};`;
    return `This role may not read ${schema}.${name} in ${this.database.label}. Connect as its owner, or have an administrator run: ${grants}`;
  }

  private storedName(name: string): string {
    return this.database.traits.lowersNames ? name.toLowerCase() : name;
  }

  private placeOf({ schema = this.database.defaultSchema, name }: TableName): Required<TableName> {
    return { schema: this.storedName(schema), name: this.storedName(name) };
  }

  private nameOf(table: TableName): Sql {
    return this.database.nameOf(this.placeOf(table));
  }

  private keyOf(table: TableName): string {
    return this.nameOf(table).text;
  }
}

function hasColumn({ columns }: Found, [name, type]: [name: string, type?: string]): boolean {
  return columns.has(name) && (type === undefined || columns.get(name) === type);
}

/** A recipe's SQL decides its table's columns. Any that a loaded table has beyond its contract's are its user's. */
function ownColumns({ role, columns }: StoredTable, relation: Found): Stamp["columns"] {
  return [...relation.columns].filter(
    ([name]) => role === "derived" || columns.some((column) => column.name === name),
  );
}
