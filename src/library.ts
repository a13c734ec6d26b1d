import * as cnpj from "./cnpj/load.js";
import * as search from "./cnpj/search.js";
import * as share from "./cnpj/share.js";
import * as demos from "./demo/demo.js";
import { query } from "./destination/query.js";
import { UsageError } from "./errors.js";
import * as checks from "./gate/check.js";
import { loadFiles } from "./gate/each.js";
import * as loads from "./gate/load.js";
import type { LoadResult } from "./gate/result.js";
import * as inference from "./infer/infer.js";
import * as erasure from "./lifecycle/erase.js";
import * as runs from "./lifecycle/history.js";
import * as pruning from "./lifecycle/prune.js";
import * as undoing from "./lifecycle/undo.js";
import * as models from "./models/commands/build.js";
import * as cleaning from "./models/commands/clean.js";
import * as docs from "./models/commands/docs.js";
import * as freshness from "./models/commands/freshness.js";
import * as inspection from "./models/commands/inspect.js";
import * as retries from "./models/commands/retry.js";
import * as operations from "./models/commands/run-operation.js";
import * as previews from "./models/commands/show.js";
import * as packages from "./models/deps/deps.js";
import type { BuildOptions, ProjectOptions } from "./models/options.js";
import { withVariables } from "./models/variables.js";
import { checkKeys, type OptionKinds, withOptionChecks } from "./option-checks.js";
import * as packs from "./packs.js";
import * as discards from "./quarantine/discard.js";
import * as exporting from "./quarantine/export.js";
import type { QuarantineOptions } from "./quarantine/selection.js";
import * as recipes from "./recipes/run.js";
import * as recipeStatus from "./recipes/status.js";
import * as replays from "./replay/replay.js";
import * as alerts from "./report/alert.js";
import * as reports from "./report/html/report.js";
import * as ted from "./ted/fetch.js";

const FLAG = "true or false";

const LOAD: OptionKinds<loads.LoadOptions> = {
  to: "text",
  headers: "a value",
  batch: "text",
  encoding: "text",
  format: "text",
  accept: FLAG,
  adopt: FLAG,
  force: FLAG,
};

const QUARANTINE: OptionKinds<QuarantineOptions> = {
  on: "text",
  table: "a value",
  batch: "text",
  rule: "text",
  ids: "a list",
};

const PROJECT: OptionKinds<ProjectOptions> = {
  projectDir: "text",
  profilesDir: "text",
  profile: "text",
  target: "text",
  targetPath: "text",
  vars: "a value",
  select: "a list",
  exclude: "a list",
  selector: "text",
  indirectSelection: "text",
  resourceType: "a list",
  excludeResourceType: "a list",
  state: "text",
  warnError: FLAG,
  warnErrorOptions: "a value",
  versionCheck: FLAG,
  print: FLAG,
  writeJson: FLAG,
  onEvent: "a function",
};

const BUILD: OptionKinds<BuildOptions> = {
  ...PROJECT,
  threads: "a number",
  fullRefresh: FLAG,
  failFast: FLAG,
  storeFailures: FLAG,
  eventTimeStart: "text",
  eventTimeEnd: "text",
  atomic: FLAG,
  empty: FLAG,
  defer: FLAG,
  deferState: "text",
  favorState: FLAG,
};

/** Also fills in the options that the caller left out from the `DBT_*` variables. */
const dbtFunction: typeof withOptionChecks = (name, run, position, kinds) => {
  const filled = (...args: never[]): Promise<unknown> =>
    run(...args.slice(0, position), withVariables(name, Object.keys(kinds), args[position] ?? {}) as never);
  return withOptionChecks(name, filled as typeof run, position, kinds);
};

const SHARE: OptionKinds<share.ShareOptions> = {
  baseUrl: "text",
  shareToken: "text",
  userAgent: "text",
  streams: "a number",
  attempts: "a number",
  retryDelay: "a number",
  stallTimeout: "a number",
};

const loadJobs = (jobs: readonly loads.TableJob[], options: loads.LoadOptions): Promise<LoadResult> => {
  if (!Array.isArray(jobs)) throw new UsageError("loadTables() takes a list of { contract, inputs }.");
  for (const job of jobs)
    checkKeys("A table of loadTables()", job, { contract: "a value", inputs: "a value" });
  return loads.loadTables(jobs, options);
};

/**
 * Checks the inputs against a contract, publishes the good rows and quarantines the rest, in one commit.
 * Bad data does not throw: the result's `status` says whether the run tripped or was refused.
 * @example
 * const { status, tables } = await load("sales.yml", "sales.csv", { to: "warehouse" });
 * console.log(status, tables.sales?.quarantined);
 */
export const load = withOptionChecks("load", loadFiles, 2, {
  ...LOAD,
  each: FLAG,
  allowEmpty: FLAG,
});

/**
 * Loads several tables in one commit. If one trips, none is published.
 * @example
 * const orders = { contract: "orders.yml", inputs: "orders.csv" };
 * const items = { contract: "items.yml", inputs: "items.csv" };
 * await loadTables([orders, items], { to: "warehouse" });
 */
export const loadTables = withOptionChecks("loadTables", loadJobs, 1, LOAD);

/**
 * Checks the inputs against a contract, and writes nothing. `rows` lists the reasons of so many bad rows.
 * @example
 * const { errors } = await check("sales.yml", "sales.csv", { rows: 100 });
 */
export const check = withOptionChecks("check", checks.check, 2, {
  rows: "a number",
  headers: "a value",
  on: "text",
  batch: "text",
  encoding: "text",
});

/**
 * Drafts a contract that accepts the inputs.
 * @example
 * const { yaml } = await infer("sales.csv", { name: "sales" });
 */
export const infer = withOptionChecks("infer", inference.infer, 1, {
  headers: "a value",
  name: "text",
  sheet: "text",
  encoding: "text",
});

/**
 * Checks quarantined rows again, or a corrected export of them, and publishes those that now pass.
 * @example
 * await replay("sales.yml", { to: "warehouse", from: "fix.xlsx" });
 */
export const replay = withOptionChecks("replay", replays.replay, 1, {
  headers: "a value",
  to: "text",
  from: "a value",
  encoding: "text",
  dryRun: FLAG,
});

/**
 * Writes quarantined rows to an xlsx or CSV file, to be corrected and given to `replay`.
 * @example
 * await exportQuarantine({ on: "warehouse", table: "sales", out: "fix.xlsx" });
 */
export const exportQuarantine = withOptionChecks("exportQuarantine", exporting.exportQuarantine, 0, {
  ...QUARANTINE,
  out: "text",
  force: FLAG,
});

/**
 * Moves the chosen rows from the quarantine to its history. It needs a filter or `all`.
 * @example
 * await discardQuarantine({ on: "warehouse", table: "sales", rule: "amount.gt", reason: "refunds" });
 */
export const discardQuarantine = withOptionChecks("discardQuarantine", discards.discardQuarantine, 0, {
  ...QUARANTINE,
  all: FLAG,
  reason: "text",
});

/**
 * Lists the recorded runs, newest first.
 * @example
 * const [last] = await history({ on: "warehouse", table: "sales", limit: 1 });
 */
export const history = withOptionChecks("history", runs.history, 0, {
  on: "text",
  table: "text",
  limit: "a number",
});

/**
 * Takes back a table's last load, or under `append` the given `batch`.
 * @example
 * await undo("sales", { on: "warehouse" });
 */
export const undo = withOptionChecks("undo", undoing.undo, 1, {
  on: "text",
  batch: "text",
  dryRun: FLAG,
});

/**
 * Removes the rows with a value from a table, and from the copies of them that crivo keeps.
 * @example
 * await erase("customers", { on: "warehouse", match: { email: "ana@example.com" } });
 */
export const erase = withOptionChecks("erase", erasure.erase, 1, {
  on: "text",
  match: "a value",
  projectDir: "text or a list of texts",
  targetPath: "text or a list of texts",
  dryRun: FLAG,
});

/**
 * Drops old history, rejected rows and undo data. It never touches a table or its quarantine.
 * @example
 * await prune({ on: "warehouse", olderThan: "90d" });
 */
export const prune = withOptionChecks("prune", pruning.prune, 0, {
  on: "text",
  olderThan: "text",
  dryRun: FLAG,
});

/**
 * Runs a read-only query. Returns its rows, with decimals and times as exact text, or writes them to `out`.
 * @example
 * const rows = await sql("select * from sales where amount > $1", { on: "warehouse", params: [100] });
 */
export const sql = withOptionChecks("sql", query, 1, {
  on: "text",
  params: "a value",
  out: "text",
});

/**
 * Runs SQL recipes, given by name or path, after those that they need. All publish in one commit.
 * @example
 * await recipe("monthly_totals.sql", { on: "warehouse" });
 */
export const recipe = withOptionChecks("recipe", recipes.recipe, 1, {
  on: "text",
  stale: FLAG,
  force: FLAG,
});

/**
 * Lists the recipes that ship with crivo and, with `on`, yours that have run on that destination.
 * @example
 * for (const { name, state } of await listRecipes({ on: "warehouse" })) console.log(name, state);
 */
export const listRecipes = withOptionChecks("listRecipes", recipeStatus.listRecipes, 0, { on: "text" });

/**
 * Writes a destination's loads and a project's last build as one HTML file.
 * @example
 * const { file } = await report({ on: "warehouse", out: "report.html" });
 */
export const report = withOptionChecks("report", reports.report, 0, {
  on: "text",
  projectDir: "text",
  targetPath: "text",
  out: "text",
});

/**
 * Posts to a webhook if the run needs a person's attention. A failed delivery is returned, never thrown.
 * @example
 * const result = await load("sales.yml", "sales.csv", { to: "warehouse" });
 * await sendAlert("https://hooks.example.com/data", result);
 */
export const sendAlert = withOptionChecks("sendAlert", alerts.sendAlert, 2, {});

/**
 * Runs a dbt project's seeds, models, snapshots and tests in order, as `dbt build` does.
 * @example
 * const { status, counts } = await build({ projectDir: "shop", atomic: true });
 */
export const build = dbtFunction("build", models.build, 0, BUILD);

/**
 * Builds a dbt project's models, as `dbt run` does.
 * @example
 * await run({ projectDir: "shop", select: ["orders+"] });
 */
export const run = dbtFunction("run", models.run, 0, BUILD);

/**
 * Runs a dbt project's tests, as `dbt test` does. A failed test gives the status `error`.
 * @example
 * const { status, results } = await test({ projectDir: "shop" });
 */
export const test = dbtFunction("test", models.test, 0, BUILD);

/**
 * Loads a dbt project's seed files, as `dbt seed` does.
 * @example
 * await seed({ projectDir: "shop" });
 */
export const seed = dbtFunction("seed", models.seed, 0, BUILD);

/**
 * Updates a dbt project's snapshots, as `dbt snapshot` does.
 * @example
 * await snapshot({ projectDir: "shop" });
 */
export const snapshot = dbtFunction("snapshot", models.snapshot, 0, BUILD);

/**
 * Writes the selected nodes' SQL under target/compiled. It connects only if a template asks the database.
 * @example
 * const { results } = await compile({ projectDir: "shop", select: ["orders"] });
 * console.log(results[0]?.compiledCode);
 */
export const compile = dbtFunction("compile", models.compile, 0, { ...BUILD, inline: "text" });

/**
 * Deletes the folders that a dbt project lists under `clean-targets`, as `dbt clean` does.
 * @example
 * await clean({ projectDir: "shop" });
 */
export const clean = dbtFunction("clean", cleaning.clean, 0, PROJECT);

/**
 * Lists a dbt project's selected nodes, as the manifest shows them. It never connects.
 * @example
 * const nodes = await ls({ projectDir: "shop", select: ["tag:daily"] });
 */
export const ls = dbtFunction("ls", inspection.ls, 0, BUILD);

/**
 * Reads a whole dbt project and writes manifest.json. It never connects.
 * @example
 * const { counts } = await parse({ projectDir: "shop" });
 */
export const parse = dbtFunction("parse", inspection.parse, 0, PROJECT);

/**
 * Checks a dbt project's file, its profile and its connection, and stops at the first that fails.
 * @example
 * const { checks } = await debug({ projectDir: "shop" });
 */
export const debug = dbtFunction("debug", inspection.debug, 0, PROJECT);

/**
 * Runs again what failed or was skipped in a dbt project's last run.
 * @example
 * await retry({ projectDir: "shop" });
 */
export const retry = dbtFunction("retry", retries.retry, 0, BUILD);

/**
 * Installs a dbt project's packages, as `dbt deps` does.
 * @example
 * const { packages } = await deps({ projectDir: "shop" });
 */
export const deps = dbtFunction("deps", packages.deps, 0, {
  ...PROJECT,
  upgrade: FLAG,
  lock: FLAG,
});

/**
 * Runs the SQL of the selected nodes, or `inline`, and returns the first rows. It builds nothing.
 * @example
 * const { results } = await show({ projectDir: "shop", select: ["orders"], limit: 10 });
 * console.log(results[0]?.preview?.rows);
 */
export const show = dbtFunction("show", previews.show, 0, {
  ...BUILD,
  inline: "text",
  limit: "a number",
});

/**
 * Measures the age of a dbt project's sources, as `dbt source freshness` does.
 * @example
 * const { status } = await sourceFreshness({ projectDir: "shop" });
 */
export const sourceFreshness = dbtFunction("sourceFreshness", freshness.sourceFreshness, 0, {
  ...BUILD,
  output: "text",
});

/**
 * Calls a dbt macro, given as `name` or `package.name`. No hook runs.
 * @example
 * await runOperation("grant_select", { projectDir: "shop", args: { role: "analyst" } });
 */
export const runOperation = dbtFunction("runOperation", operations.runOperation, 1, {
  ...BUILD,
  args: "a value",
});

/**
 * Compiles a dbt project and writes catalog.json, with the columns and types of its tables.
 * @example
 * const { catalogPath } = await docsGenerate({ projectDir: "shop" });
 */
export const docsGenerate = dbtFunction("docsGenerate", docs.docsGenerate, 0, {
  ...BUILD,
  compile: FLAG,
  emptyCatalog: FLAG,
});

/**
 * Lists the months of Brazil's company register that can be downloaded, oldest first.
 * @example
 * const complete = (await cnpjMonths()).filter((month) => month.complete);
 */
export const cnpjMonths = withOptionChecks("cnpjMonths", share.cnpjMonths, 0, SHARE);

/**
 * Downloads and loads a month of Brazil's company register: by default, the newest complete one.
 * @example
 * await cnpjLoad({ to: "cnpj", month: "2026-01" });
 */
export const cnpjLoad = withOptionChecks("cnpjLoad", cnpj.cnpjLoad, 0, {
  ...SHARE,
  to: "text",
  force: FLAG,
  accept: FLAG,
  month: "text",
  from: "text",
  tables: "a list",
  pack: "text",
  typed: FLAG,
  keepDownloads: FLAG,
  keepPrevious: FLAG,
});

/**
 * Finds the loaded establishments that meet every filter. With `out`, writes them to a file.
 * @example
 * const bakeries = await cnpjSearch({ on: "cnpj", uf: "RN", nome: "padaria" });
 */
export const cnpjSearch = withOptionChecks("cnpjSearch", search.cnpjSearch, 0, {
  on: "text",
  cnpj: "a value",
  nome: "text",
  uf: "a value",
  municipio: "a value",
  cnae: "a value",
  situacao: "a value",
  abertaDesde: "text",
  pack: "text",
  out: "text",
});

/**
 * Saves Transferegov's tables of budget transfers as JSON Lines. No file changes until all are whole.
 * @example
 * const { tables } = await tedFetch({ out: "ted/raw" });
 */
export const tedFetch = withOptionChecks("tedFetch", ted.tedFetch, 0, {
  out: "text",
  baseUrl: "text",
  retryPolicy: "a value",
});

/**
 * Copies a pack (`transactions`, `cnpj` or `ted`) for you to edit. It overwrites no file without `force`.
 * @example
 * const { files } = await init("transactions", "my-project");
 */
export const init = withOptionChecks("init", packs.init, 2, { force: FLAG });

/**
 * Generates dirty sample data in a folder, and runs the whole flow on it.
 * @example
 * const { report } = await demo("crivo-demo");
 */
export const demo = withOptionChecks("demo", demos.demo, 1, {});
