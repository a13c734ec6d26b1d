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

export const load = withOptionChecks("load", loadFiles, 2, {
  ...LOAD,
  each: FLAG,
  allowEmpty: FLAG,
});
export const loadTables = withOptionChecks("loadTables", loadJobs, 1, LOAD);
export const check = withOptionChecks("check", checks.check, 2, {
  rows: "a number",
  headers: "a value",
  on: "text",
  batch: "text",
  encoding: "text",
});
export const infer = withOptionChecks("infer", inference.infer, 1, {
  headers: "a value",
  name: "text",
  sheet: "text",
  encoding: "text",
});
export const replay = withOptionChecks("replay", replays.replay, 1, {
  headers: "a value",
  to: "text",
  from: "a value",
  encoding: "text",
  dryRun: FLAG,
});
export const exportQuarantine = withOptionChecks("exportQuarantine", exporting.exportQuarantine, 0, {
  ...QUARANTINE,
  out: "text",
  force: FLAG,
});
export const discardQuarantine = withOptionChecks("discardQuarantine", discards.discardQuarantine, 0, {
  ...QUARANTINE,
  all: FLAG,
  reason: "text",
});

export const history = withOptionChecks("history", runs.history, 0, {
  on: "text",
  table: "text",
  limit: "a number",
});
export const undo = withOptionChecks("undo", undoing.undo, 1, {
  on: "text",
  batch: "text",
  dryRun: FLAG,
});
export const erase = withOptionChecks("erase", erasure.erase, 1, {
  on: "text",
  match: "a value",
  projectDir: "text",
  dryRun: FLAG,
});
export const prune = withOptionChecks("prune", pruning.prune, 0, {
  on: "text",
  olderThan: "text",
  dryRun: FLAG,
});

export const sql = withOptionChecks("sql", query, 1, {
  on: "text",
  params: "a value",
  out: "text",
});
export const recipe = withOptionChecks("recipe", recipes.recipe, 1, {
  on: "text",
  stale: FLAG,
  force: FLAG,
});
export const listRecipes = withOptionChecks("listRecipes", recipeStatus.listRecipes, 0, { on: "text" });
export const report = withOptionChecks("report", reports.report, 0, {
  on: "text",
  projectDir: "text",
  targetPath: "text",
  out: "text",
});
export const sendAlert = withOptionChecks("sendAlert", alerts.sendAlert, 2, {});

export const build = withOptionChecks("build", models.build, 0, BUILD);
export const run = withOptionChecks("run", models.run, 0, BUILD);
export const test = withOptionChecks("test", models.test, 0, BUILD);
export const seed = withOptionChecks("seed", models.seed, 0, BUILD);
export const snapshot = withOptionChecks("snapshot", models.snapshot, 0, BUILD);
export const compile = withOptionChecks("compile", models.compile, 0, { ...BUILD, inline: "text" });
export const clean = withOptionChecks("clean", cleaning.clean, 0, PROJECT);
export const ls = withOptionChecks("ls", inspection.ls, 0, BUILD);
export const parse = withOptionChecks("parse", inspection.parse, 0, PROJECT);
export const debug = withOptionChecks("debug", inspection.debug, 0, PROJECT);
export const retry = withOptionChecks("retry", retries.retry, 0, BUILD);
export const deps = withOptionChecks("deps", packages.deps, 0, {
  ...PROJECT,
  upgrade: FLAG,
  lock: FLAG,
});
export const show = withOptionChecks("show", previews.show, 0, {
  ...BUILD,
  inline: "text",
  limit: "a number",
});
export const sourceFreshness = withOptionChecks("sourceFreshness", freshness.sourceFreshness, 0, {
  ...BUILD,
  output: "text",
});
export const runOperation = withOptionChecks("runOperation", operations.runOperation, 1, {
  ...BUILD,
  args: "a value",
});
export const docsGenerate = withOptionChecks("docsGenerate", docs.docsGenerate, 0, {
  ...BUILD,
  compile: FLAG,
  emptyCatalog: FLAG,
});

export const cnpjMonths = withOptionChecks("cnpjMonths", share.cnpjMonths, 0, SHARE);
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
export const tedFetch = withOptionChecks("tedFetch", ted.tedFetch, 0, {
  out: "text",
  baseUrl: "text",
  retryPolicy: "a value",
});
export const init = withOptionChecks("init", packs.init, 2, { force: FLAG });
export const demo = withOptionChecks("demo", demos.demo, 1, {});
