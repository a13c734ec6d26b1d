export type { CnpjLoadOptions, CnpjLoadResult } from "./cnpj/load.js";
export type { CnpjSearchOptions, Establishment } from "./cnpj/search.js";
export type { MonthSummary, ShareOptions } from "./cnpj/share.js";
export { defineContract, type RowOf } from "./contract/contract.js";
export type { Contract, ContractInput } from "./contract/model.js";
export { readContract } from "./contract/yaml.js";
export type { DemoResult } from "./demo/demo.js";
export type { QueryOptions } from "./destination/query.js";
export { CrivoError, type Refusal, type RefusalCode, RefusedError, UsageError } from "./errors.js";
export type { ResultFile } from "./export/result-file.js";
export type { CheckOptions } from "./gate/check.js";
export type { LoadFilesOptions } from "./gate/each.js";
export type { LoadOptions, TableJob } from "./gate/load.js";
export type {
  Failure,
  FileResult,
  LoadResult,
  Objection,
  RowError,
  Status,
  TableResult,
} from "./gate/result.js";
export type { InferOptions, InferResult } from "./infer/infer.js";
export * from "./library.js";
export type { EraseOptions, EraseResult } from "./lifecycle/erase.js";
export type { HistoryOptions, HistoryRun } from "./lifecycle/history.js";
export type { PruneOptions, PruneResult } from "./lifecycle/prune.js";
export type { UndoOptions, UndoResult } from "./lifecycle/undo.js";
export type { Node as ProjectNode } from "./models/node.js";
export type {
  BuildOptions,
  CompileOptions,
  DepsOptions,
  DocsOptions,
  FreshnessOptions,
  OperationOptions,
  ProjectOptions,
  ShowOptions,
} from "./models/options.js";
export type {
  BuildEvent,
  BuildResult,
  CleanResult,
  DebugResult,
  DepsResult,
  DocsResult,
  NodeResult,
  NodeStatus,
  ParseResult,
} from "./models/result.js";
export type { ProgressEvent, RunOptions } from "./options.js";
export type { InitResult } from "./packs.js";
export type { DiscardOptions, DiscardResult } from "./quarantine/discard.js";
export type { ExportOptions, ExportResult } from "./quarantine/export.js";
export type { InputData } from "./read/inputs/data.js";
export type { Input, InputFile, Inputs } from "./read/inputs/inputs.js";
export type { RecipeOptions, RecipeOutcome, RecipeResult } from "./recipes/run.js";
export type { ListedRecipe, ListRecipesOptions } from "./recipes/status.js";
export type { ReplayedRow } from "./replay/outcomes.js";
export type { ReplayOptions, ReplayResult } from "./replay/replay.js";
export type { Delivery } from "./report/alert.js";
export type { Alert } from "./report/alert-message.js";
export type { ReportOptions, ReportResult } from "./report/html/report.js";
export { toJUnit } from "./report/junit.js";
export type { Row, Value } from "./runtime/engine.js";
export type { TedFetchOptions, TedFetchResult } from "./ted/fetch.js";
