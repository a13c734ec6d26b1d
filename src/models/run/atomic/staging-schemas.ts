import { createHash } from "node:crypto";
import type { Database } from "../../../database/database.js";
import type { Draft, Drafts } from "../../../database/drafts.js";
import { id, join, type Sql, sql } from "../../../sql/sql.js";
import { type Node, type Settings, settingsOf } from "../../node.js";
import type { Outcome } from "../../result.js";
import { Session } from "../connections.js";
import type { Context } from "../materializations/materialization.js";
import { applyGrants, isFullRefresh } from "../materializations/materialize.js";
import type { RunState } from "../tasks.js";
import { type AtomicBuild, statementsIn } from "./atomic-build.js";

const STAGING_SCHEMA = /crivo_staging_[0-9a-f]{12}/g;
/** What these statements set would not survive the publish, which gives a relation the old one's grants and makes a view anew. */
const WAITS_FOR_PUBLISH =
  /^(grant|revoke|comment|security\s+label|alter\s+(table|view)\s[^;]*\sowner\s+to|create\s+(or\s+replace\s+)?(trigger|rule))\b/i;

/** For PostgreSQL: nodes are built side by side in schemas of their own, and one short transaction moves them out. */
export class StagingSchemas implements AtomicBuild {
  tableSettings: Settings = {};
  /** The schema that each staging schema stands for. */
  private readonly schemas = new Map<string, string>();
  private readonly drafts = new Map<Node, Draft>();
  /** In the order in which they ended, so each is after those that it reads. */
  private readonly built: Node[] = [];
  private readonly waiting: string[] = [];
  private isPublished = false;

  private constructor(
    private readonly run: RunState,
    /** Its transaction keeps other atomic builds out, and publishes in the end. */
    private readonly database: Database,
    private readonly backend: Drafts,
  ) {}

  static async begin(run: RunState, nodes: readonly Node[], backend: Drafts): Promise<StagingSchemas> {
    const database = await run.connections.adapter.connect();
    const build = new StagingSchemas(run, database, backend);
    await build.stage(nodes).catch(async (error) => {
      await database.close();
      throw error;
    });
    return build;
  }

  async runNode(context: Context, work: (context: Context) => Promise<Outcome>): Promise<Outcome> {
    const { node, session, relation } = context;
    const draft = this.drafts.get(node);
    if (!draft) return work(context);
    const copy = async (): Promise<void> => {
      session.beforeLookUp = undefined;
      if (await session.kindOf(relation)) return;
      const [table, copied] = [
        id(draft.target.schema, draft.target.name),
        id(draft.staged.schema, draft.staged.name),
      ];
      const isUnlogged = Boolean(this.tableSettings.unlogged ?? node.config.unlogged);
      const { engine } = await session.database();
      draft.copiedVersion = await this.backend.versionOf(engine, table);
      this.waiting.push(...(await this.backend.copyToDraft(engine, table, copied, isUnlogged)));
      this.run.connections.listings.clear();
    };
    if (readsOwnTable(context)) await copy();
    else session.beforeLookUp = async (asked) => (String(asked) === String(relation) ? copy() : undefined);
    const outcome = await work(context);
    this.built.push(node);
    return outcome;
  }

  runNow(statements: string): string {
    if (!statements.match(STAGING_SCHEMA)) return statements;
    const all = statementsIn(statements);
    const waits = (text: string): boolean =>
      WAITS_FOR_PUBLISH.test(text) && text.match(STAGING_SCHEMA) !== null;
    this.waiting.push(...all.filter(waits).map((text) => this.withFinalNames(text)));
    return all.filter((text) => !waits(text)).join(";\n");
  }

  withFinalNames(text: string): string {
    return text.replace(STAGING_SCHEMA, (name) => this.schemas.get(name) ?? name);
  }

  async publish(): Promise<void> {
    const { database, built, run } = this;
    const drafts = built.map((node) => this.drafts.get(node) as Draft);
    await this.backend.publishDrafts(database.engine, drafts, this.waiting, run.options);
    for (const [node, { target }] of this.drafts)
      await applyGrants(database, target, settingsOf(node.config.grants));
    await database.commit();
    this.isPublished = true;
  }

  async end(): Promise<void> {
    this.run.project.environment.stagingSchemas.clear();
    // Whatever this cannot drop, as after Ctrl-C, the next atomic build does.
    if (!this.isPublished)
      await this.database.engine
        .query(sql`rollback to savepoint locked; ${this.dropSchemas()}; commit`)
        .catch(() => {});
    await this.database.close();
  }

  private async stage(nodes: readonly Node[]): Promise<void> {
    const { run, database, schemas } = this;
    const { environment } = run.project;
    const names = new Session(run.connections, () => database);
    for (const node of nodes) {
      const { schema = "", name } = names.nameOf(environment.relationOf(node));
      const staging = `crivo_staging_${createHash("sha256").update(schema).digest("hex").slice(0, 12)}`;
      schemas.set(staging, node.schema);
      this.drafts.set(node, {
        target: { schema, name },
        staged: { schema: staging, name },
        hasHooks: (node.config["post-hook"] ?? []).length > 0,
        isUnlogged: Boolean(node.config.unlogged),
      });
    }
    await database.begin();
    await this.backend.lockStagingSchemas(database.engine, [...schemas.keys()], () =>
      run.options.onEvent?.({ kind: "log", message: "Waiting for another atomic build of the same schema." }),
    );
    await database.engine.query(sql`savepoint locked`);
    if (await this.backend.publishesAllTables(database.engine)) this.tableSettings = { unlogged: true };
    const creates = [...schemas.keys()].map((name) => sql`create schema ${id(name)}`);
    await run.connections.use((session) => session.execute(join([this.dropSchemas(), ...creates], ";").text));
    for (const [node, { staged }] of this.drafts) environment.stagingSchemas.set(node, staged.schema);
  }

  private dropSchemas(): Sql {
    return join(
      [...this.schemas.keys()].map((name) => sql`drop schema if exists ${id(name)} cascade`),
      ";",
    );
  }
}

/** Whether the node needs the rows that its table has now. */
function readsOwnTable(context: Context): boolean {
  const { resource_type: type, config, raw_code: code } = context.node;
  if (config.materialized === "incremental") return !isFullRefresh(context);
  const templates = [code, ...(config["pre-hook"] ?? []).map((hook) => hook.sql)];
  return type === "snapshot" || templates.some((text) => /\{\{-?\s*this\s*-?\}\}/.test(text));
}
