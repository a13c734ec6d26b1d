import type { Engine, Result } from "../../runtime/engine.js";
import { raw, sql } from "../../sql/sql.js";
import type { Adapter, RelationKind } from "../adapters/adapter.js";
import type { Relation } from "../builtins/index.js";

type Listing = Map<string, RelationKind>;

/** A pool that opens a connection only when a statement needs one, and remembers which relations exist. */
export class Connections {
  private readonly idle: Engine[] = [];
  private readonly working = new Set<Promise<unknown>>();
  private pause: Promise<unknown> | undefined;
  /** By schema. Asking the catalog for each node would make a large project's run quadratic. */
  readonly listings = new Map<string, Promise<Listing>>();

  constructor(readonly adapter: Adapter) {}

  /** Lends one connection to `work`, which must not call `use` or `whileClosed` itself. */
  async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    while (this.pause) await this.pause;
    const session = new Session(this, () => this.idle.pop() ?? this.adapter.connect());
    const done = work(session).finally(async () => {
      const engine = await session.end();
      if (engine) this.idle.push(engine);
    });
    this.working.add(done);
    return done.finally(() => this.working.delete(done));
  }

  /** Waits for the work under way, then runs `work` with nothing open, so that it can take a database file. */
  async whileClosed<T>(work: () => Promise<T>): Promise<T> {
    while (this.pause) await this.pause;
    const done = this.close().then(work);
    this.pause = Promise.allSettled([done]).then(() => {
      this.pause = undefined;
    });
    return done;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.working);
    await Promise.all(this.idle.splice(0).map((engine) => engine.close()));
    await this.adapter.release();
    this.listings.clear();
  }
}

/** One node's use of the database. */
export class Session {
  readonly adapter: Adapter;
  private opened: Promise<Engine> | undefined;
  private isReusable = true;
  private isInTransaction = false;
  private hasChangedCatalog = false;

  constructor(
    private readonly connections: Connections,
    private readonly open: () => Engine | Promise<Engine>,
  ) {
    this.adapter = connections.adapter;
  }

  engine(): Promise<Engine> {
    this.opened ??= Promise.resolve(this.open());
    return this.opened;
  }

  /** Runs a project's own statements, which may change the catalog, or leave settings behind for the next node. */
  async execute(text: string): Promise<Result> {
    if (/\b(set|begin|use|temp|temporary|set_config)\b/i.test(text)) this.isReusable = false;
    try {
      return await (await this.engine()).query(raw(text));
    } finally {
      if (/\b(create|drop|alter|call|do)\b/i.test(text)) {
        this.hasChangedCatalog = true;
        this.connections.listings.clear();
      }
    }
  }

  async transaction<T>(work: (engine: Engine) => Promise<T>): Promise<T> {
    const engine = await this.engine();
    this.isInTransaction = true;
    this.hasChangedCatalog = false;
    try {
      if (this.adapter.supportsTransactions) await engine.query(sql`begin`);
      const result = await work(engine);
      if (this.adapter.supportsTransactions) await engine.query(sql`commit`);
      return result;
    } catch (error) {
      // Closing the connection rolls back, which works even after an abort.
      this.isReusable = false;
      this.connections.listings.clear();
      throw error;
    } finally {
      this.isInTransaction = false;
      // Others may have listed a schema before the commit showed them the change.
      if (this.hasChangedCatalog) this.connections.listings.clear();
    }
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
  async end(): Promise<Engine | undefined> {
    const engine = await this.opened?.catch(() => undefined);
    if (this.isReusable) return engine;
    await engine?.close();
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
      listing = this.engine()
        .then((engine) => adapter.relationsIn(engine, relation.with({ identifier: null })))
        .then((found) => new Map(found.map(({ name, kind }) => [adapter.nameKey(name, true), kind])));
      // A transaction may not see what others have committed since it began.
      if (this.isInTransaction) return listing;
      connections.listings.set(key, listing);
      listing.catch(() => connections.listings.delete(key));
    }
    return listing;
  }
}
