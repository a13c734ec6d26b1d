import type { RecipeRun, StoredTable } from "../database/catalog.js";
import type { Staged } from "../database/staged.js";
import type { Write } from "../database/write.js";
import type { Destination } from "../destination/destination.js";
import { UsageError } from "../errors.js";
import { type Engine, QueryError } from "../runtime/engine.js";
import { displayName, type TableName } from "../sql/column-type.js";
import { type Token, wordOf } from "../sql/script.js";
import { id, join, raw, type Sql, sql } from "../sql/sql.js";
import { isReserved, keyOf, type Program } from "./program.js";
import { checkLoadedTables, rememberSettings } from "./side-effects.js";
import type { Creation, Step } from "./steps.js";

/** Runs recipes' statements in a destination, and stages the tables that they leave. */
export class Builder {
  /** Each table that this run has created and not dropped, by its key. */
  private readonly created = new Map<string, Staged>();
  /** The recipe of this run that creates each table, by its key. */
  private readonly makers = new Map<string, Program>();
  /** Planned before any statement runs, since a staged table would pass for one that crivo did not create. */
  private readonly writes = new Map<Step, Write>();

  constructor(
    private readonly destination: Destination,
    private readonly engine: Engine,
  ) {}

  /** Refuses a recipe that would take a name which is not its own, and runs what must precede every staged table. */
  async admit(program: Program): Promise<void> {
    for (const step of program.steps) {
      if (step.kind !== "create") continue;
      const conflict = this.conflictOf(step, program);
      if (conflict) throw new UsageError(`${step.at}: ${displayName(step.table)} ${conflict}.`);
      if (step.isTemporary) continue;
      const change = { table: this.nameInCatalog(step.table), role: "derived", replaces: "table" } as const;
      this.writes.set(step, await this.destination.plan({ ...change, columns: [] }));
    }
    for (const { table, isTemporary } of program.outputs)
      if (!isTemporary) this.makers.set(this.key(table), program);
    for (const step of program.steps)
      if (step.kind === "setup") await located(step, () => this.execute(step));
  }

  async build(program: Program, run: RecipeRun): Promise<void> {
    const { destination, engine } = this;
    const { database } = destination;
    const restoreSettings = await rememberSettings(database, program);
    const unstaged = new Set(program.outputs.filter(({ isTemporary }) => !isTemporary));
    const stage = async (step: Step & Creation, source: Staged | Sql): Promise<void> => {
      await located(step, () => destination.stageDerived(this.writes.get(step) as Write, source, run));
      unstaged.delete(step);
    };
    for (const step of program.steps) {
      if (
        step.kind === "create" &&
        unstaged.has(step) &&
        database.traits.streamsQueries &&
        this.isOneQuery(step, program)
      )
        await stage(step, this.text(step.body.slice(1)));
      else if (step.kind !== "setup") await located(step, () => this.execute(step));
    }
    for (const step of unstaged) await stage(step, this.created.get(this.key(step.table)) as Staged);
    for (const step of program.outputs.filter(({ isTemporary }) => isTemporary).reverse())
      await located(step, () =>
        engine.query(sql`drop ${raw(step.relation)} if exists ${id(step.table.name)}`),
      );
    await restoreSettings();
    await checkLoadedTables(destination, program);
  }

  /** The name under which the engine has a table that this run created. */
  stagedName(table: TableName): Sql | undefined {
    const staged = this.created.get(this.key(table));
    return staged && this.destination.database.nameOf(staged.at);
  }

  /** The catalog leaves the default schema unnamed, and keeps the spelling that a table first had. */
  nameInCatalog(table: TableName): TableName {
    const { schema, name } = this.stored(table) ?? table;
    return { schema: schema === this.destination.database.defaultSchema ? undefined : schema, name };
  }

  stored(table: TableName): StoredTable | undefined {
    return this.destination.tables.find((stored) => this.key(stored) === this.key(table));
  }

  private async execute(step: Step): Promise<void> {
    if (step.kind === "drop") {
      for (const table of step.tables) {
        const name = this.stagedName(table) ?? id(table.name);
        await this.engine.query(sql`drop ${raw(step.relation)} ${name}`);
        this.created.delete(this.key(table));
      }
    } else if (step.kind === "create" && !step.isTemporary) {
      // The body comes first: in this statement, the table's name still means the old table.
      const body = this.text(step.body);
      const { database } = this.destination;
      const target = { table: this.nameInCatalog(step.table), kind: step.relation, shadows: true };
      const staged = await database.stage(target, async (head, at) => {
        // The database chooses how to make a plain table, such as unseen by its subscribers.
        const create = /^create table$/i.test(step.head)
          ? head
          : sql`${raw(step.head)} ${database.nameOf(at)}`;
        return (await this.engine.query(sql`${create} ${body}`)).changed;
      });
      this.created.set(this.key(step.table), staged);
    } else {
      await this.engine.query(this.text(step.tokens));
    }
  }

  private conflictOf({ table, isTemporary }: Creation, { recipe }: Program): string | undefined {
    const stored = this.stored(table);
    if ((stored && !stored.recipe) || isReserved(table))
      return "belongs to the loads, which no recipe changes. Choose another name";
    const rival = this.makers.get(this.key(table));
    if (rival) return `is also created by ${rival.recipe.path}. Rename one of them`;
    const owner = stored?.recipe?.name ?? recipe.name;
    if (owner === recipe.name || isTemporary || this.destination.options.force) return undefined;
    return `was built by the recipe ${owner}. Choose another name, or pass --force to replace it`;
  }

  /** Whether the table holds a query's rows, and is never touched again. */
  private isOneQuery(step: Step & Creation, { steps }: Program): boolean {
    const isChanged = steps.some(({ changes }) =>
      changes.some((table) => this.key(table) === this.key(step.table)),
    );
    const words = step.body.map(wordOf);
    return step.relation === "table" && words[0] === "as" && words.at(-1) !== "data" && !isChanged;
  }

  /** The statement's text. A name with a schema would mean the old table, so it is replaced by the staged one's. */
  private text(tokens: readonly Token[]): Sql {
    const pieces = tokens.map(({ lead, text, parts: [schema, name, ...column] = [] }) => {
      const staged = name === undefined ? undefined : this.stagedName({ schema, name });
      return lead + (staged ? join([staged, ...column.map((part) => id(part))], ".").text : text);
    });
    return raw(pieces.join(""));
  }

  private key(table: TableName): string {
    return keyOf(table, this.destination.database);
  }
}

/** Gives an engine's complaint the file and line of its statement. */
async function located<T>({ at }: Step, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    const hint =
      error.kind === "missing table"
        ? '\nLoad that table first, or name the recipe that builds it under "-- needs:".'
        : "";
    throw new QueryError(`${at}: ${error.reason}${hint}`, { kind: error.kind, cause: error });
  }
}
