import type { Database } from "../../database/database.js";
import { only, type RelationKind, type RelationName } from "../../database/relation.js";
import type { Result } from "../../runtime/engine.js";
import { Queue } from "../../runtime/queue.js";
import { raw } from "../../sql/sql.js";
import type { Adapter } from "../adapters/adapter.js";
import { Column, type Relation } from "../builtins/index.js";

type Listing = Map<string, RelationKind>;

/** How an atomic build changes the use of connections. */
export interface AtomicRules {
  /** Set if every node must use this one session, and so wait for the node before it. */
  readonly session?: Session;
  /** Those of a project's statements that are to run now. */
  runNow(statements: string): string;
}

/** A pool that opens a connection only when a statement needs one, and remembers which relations exist. */
export class Connections {
  private readonly idle: Database[] = [];
  private readonly working = new Set<Promise<unknown>>();
  private readonly loads = new Queue();
  /** By schema. Asking the catalog for each node would make a large project's run quadratic. */
  readonly listings = new Map<string, Promise<Listing>>();
  /** Set while the nodes of an atomic build run. */
  atomic: AtomicRules | undefined;

  constructor(readonly adapter: Adapter) {}

  /** Lends one connection to `work`, which must not call `use` itself. */
  async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    if (this.atomic?.session) return work(this.atomic.session);
    const session = new Session(this, () => this.idle.pop() ?? this.adapter.connect());
    const done = work(session).finally(async () => {
      const database = await session.end();
      if (database) this.idle.push(database);
    });
    this.working.add(done);
    return done.finally(() => this.working.delete(done));
  }

  /** Lends a connection to a load. Loads share crivo's catalog, so they run one at a time. */
  load<T>(work: (database: Database) => Promise<T>): Promise<T> {
    return this.loads.run(() => this.use((session) => session.handOver(work)));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.working);
    await Promise.all(this.idle.splice(0).map((database) => database.close()));
    await this.adapter.release?.();
    this.listings.clear();
  }
}

/** One node's use of the database. */
export class Session {
  readonly adapter: Adapter;
  /** Runs before a template asks about a relation. */
  beforeLookUp: ((relation: Relation) => Promise<void>) | undefined;
  private opened: Promise<Database> | undefined;
  private isReusable = true;
  private isInTransaction = false;
  private hasChangedCatalog = false;
  private isLazy = false;

  constructor(
    private readonly connections: Connections,
    private readonly open: () => Database | Promise<Database>,
  ) {
    this.adapter = connections.adapter;
  }

  database(): Promise<Database> {
    this.opened ??= Promise.resolve(this.open());
    return this.opened;
  }

  /** Runs a project's own statements, which may change the catalog, or leave settings behind for the next node. */
  async execute(text: string): Promise<Result> {
    if (/\b(set|begin|use|temp|temporary|set_config)\b/i.test(text)) this.isReusable = false;
    try {
      return await this.query(text);
    } finally {
      if (/\b(create|drop|alter|call|do)\b/i.test(text)) {
        this.hasChangedCatalog = true;
        this.connections.listings.clear();
      }
    }
  }

  /** Runs statements, except those that an atomic build holds back. */
  async query(text: string): Promise<Result> {
    const now = this.connections.atomic?.runNow(text) ?? text;
    if (now === "") return { columns: [], rows: [], changed: 0 };
    return (await this.database()).engine.query(raw(now));
  }

  /** For a project's own materialization. As in dbt, a `statement` begins a transaction and `adapter.commit()` ends it. */
  async withLazyTransactions<T>(work: () => Promise<T>): Promise<T> {
    if (this.connections.atomic?.session) return work();
    this.isLazy = true;
    this.isReusable = false;
    try {
      const result = await work();
      await this.commitLazily();
      return result;
    } finally {
      this.connections.listings.clear();
    }
  }

  async beginLazily(): Promise<void> {
    if (!this.isLazy || this.isInTransaction) return;
    this.isInTransaction = true;
    await (await this.database()).begin();
  }

  /** Anywhere else, a node's statements are in crivo's transaction or commit by themselves. */
  async commitLazily(): Promise<void> {
    if (!this.isLazy || !this.isInTransaction) return;
    await (await this.database()).commit();
    this.isInTransaction = false;
  }

  async transaction<T>(work: (database: Database) => Promise<T>): Promise<T> {
    const database = await this.database();
    if (this.connections.atomic?.session) return work(database);
    await this.commitLazily();
    const { isLazy } = this;
    this.isLazy = false;
    this.isInTransaction = true;
    this.hasChangedCatalog = false;
    try {
      await database.begin();
      const result = await work(database);
      await database.commit();
      return result;
    } catch (error) {
      // Closing the connection rolls back, which works even after an abort.
      this.isReusable = false;
      this.connections.listings.clear();
      throw error;
    } finally {
      this.isInTransaction = false;
      this.isLazy = isLazy;
      // Others may have listed a schema before the commit showed them the change.
      if (this.hasChangedCatalog) this.connections.listings.clear();
    }
  }

  /** For work that begins and ends its own transaction, and leaves settings and locks on the connection. */
  async handOver<T>(work: (database: Database) => Promise<T>): Promise<T> {
    this.isReusable = false;
    return work(await this.database()).finally(() => this.connections.listings.clear());
  }

  /** The relation's name as the database stores it. */
  nameOf({ database, schema, identifier, quote }: Relation): RelationName {
    return {
      database: database ? this.storedName(database, quote.database) : undefined,
      schema: schema ? this.storedName(schema, quote.schema) : undefined,
      name: this.storedName(identifier ?? "", quote.identifier),
    };
  }

  /** A name that goes into SQL as it is may have quotes of its own. */
  storedName(name: string, isQuoted: boolean): string {
    if (isQuoted) return name;
    return (
      /^"(.*)"$/.exec(name)?.[1]?.replaceAll('""', '"') ??
      (this.adapter.lowersUnquoted ? name.toLowerCase() : name)
    );
  }

  /** Empty when the table is absent. */
  async columnsOf(table: RelationName): Promise<Column[]> {
    const columns = await (await this.database()).columns(only(table));
    return columns.map(
      ({ name, type, baseType, charSize, precision, scale }) =>
        new Column({ name, dtype: baseType ?? type, charSize, precision, scale }),
    );
  }

  async ensureSchema(relation: Relation): Promise<void> {
    const { database, schema = "" } = this.nameOf(relation);
    await (await this.database()).ensureSchema(schema, database);
  }

  async relationsIn(relation: Relation): Promise<{ name: string; kind: RelationKind }[]> {
    const { database, schema = "" } = this.nameOf(relation);
    return (await this.database()).relations({ database, schemas: [schema] });
  }

  async kindOf(relation: Relation): Promise<RelationKind | undefined> {
    return (await this.listing(relation)).get(this.keyOf(relation, "identifier"));
  }

  /** Notes a relation that this session has built. */
  async remember(relation: Relation, kind: RelationKind): Promise<void> {
    const listing = await this.connections.listings.get(this.schemaKey(relation));
    listing?.set(this.keyOf(relation, "identifier"), kind);
  }

  /** Returns the connection if another node can use it. */
  async end(): Promise<Database | undefined> {
    const database = await this.opened?.catch(() => undefined);
    if (this.isReusable) return database;
    await database?.close();
    return undefined;
  }

  private keyOf(relation: Relation, part: "database" | "schema" | "identifier"): string {
    return this.adapter.nameKey(String(relation[part]), relation.quote[part]);
  }

  private schemaKey(relation: Relation): string {
    return `${this.keyOf(relation, "database")}\0${this.keyOf(relation, "schema")}`;
  }

  private listing(relation: Relation): Promise<Listing> {
    const { adapter, connections } = this;
    const key = this.schemaKey(relation);
    let listing = connections.listings.get(key);
    if (!listing) {
      listing = this.relationsIn(relation).then(
        (found) => new Map(found.map(({ name, kind }) => [adapter.nameKey(name, true), kind])),
      );
      // A transaction may not see what others have committed since it began.
      if (this.isInTransaction) return listing;
      connections.listings.set(key, listing);
      listing.catch(() => connections.listings.delete(key));
    }
    return listing;
  }
}
