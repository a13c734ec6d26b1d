import { type ContractSource, resolveContract } from "../contract/resolve.js";
import { rowRules } from "../contract/row-rules.js";
import { rowsOf, type StoredTable } from "../database/catalog.js";
import { embeddedExecutor } from "../database/embedded-executor.js";
import { withClause } from "../database/write.js";
import { withDestination } from "../destination/open.js";
import { noDestination, RefusedError, UsageError } from "../errors.js";
import { type TextRows, TypedRows } from "../gate/convert/typed-rows.js";
import { dryRunContract, explainFailure } from "../gate/dry-run.js";
import { assumeBatches } from "../gate/history/adoption.js";
import { LoadHistory } from "../gate/history/loads.js";
import { followRenamesInBaselines } from "../gate/history/renames.js";
import { checkWidening, hasColumns } from "../gate/history/stored-rows.js";
import { type Plan, planValidation } from "../gate/plan.js";
import type { LoadResult, TableResult } from "../gate/result.js";
import { TOTAL_ROW } from "../gate/rules/batch.js";
import { ruleContext } from "../gate/rules/context.js";
import { totalRowRule } from "../gate/rules/total-rows.js";
import { type LoadRun, timed, withWorkspaceFor } from "../gate/run.js";
import { assertAllCounted, collectResults, runPlan } from "../gate/validate.js";
import { mergesRows, writeModeOf } from "../gate/write-modes.js";
import type { InputOptions, RunOptions } from "../options.js";
import { logs } from "../quarantine/error-log.js";
import { quarantineOf } from "../quarantine/tables.js";
import { holdStreamErrors } from "../read/inputs/data.js";
import { type Inputs, resolveInputs } from "../read/inputs/inputs.js";
import { selectValue } from "../runtime/engine.js";
import { displayName } from "../sql/column-type.js";
import { sql } from "../sql/sql.js";
import { plural } from "../text.js";
import { batchOutlierRules } from "./batch-outliers.js";
import { batchWindowRules, isWindowRule } from "./batch-windows.js";
import { type Candidates, splitRows, unclearEditRules } from "./candidates.js";
import { readExport } from "./corrected-file.js";
import { correctedRows } from "./corrections.js";
import { overtakenRules, planReplayMerge } from "./merged.js";
import { listOutcomes, type ReplayedRow } from "./outcomes.js";
import { addition, release } from "./release.js";
import { type QuarantineSnapshot, takeSnapshot } from "./snapshot.js";

export interface ReplayOptions extends RunOptions, InputOptions {
  /** A folder, a `.duckdb` file or a `postgres://` URL. */
  to: string;
  /** A corrected export. Default: the quarantine as it is. */
  from?: Inputs;
  /** The encoding of a corrected CSV file. Default: UTF-8. */
  encoding?: string;
  /** Says which rows would pass, and changes nothing. */
  dryRun?: boolean;
}

/** The status is `published`, `unchanged` when no row was released, or `checked` for a dry run. */
export interface ReplayResult extends LoadResult {
  /** The outcomes of the first 1,000 rows, edited ones first. */
  rows?: ReplayedRow[];
}

/** Sends quarantined rows through the gate again, and moves those that pass to their batch in one commit. */
export function replay(source: ContractSource, options: ReplayOptions): Promise<ReplayResult> {
  holdStreamErrors(options?.from);
  return timed(async () => {
    if (!options?.to) throw noDestination("where the quarantine is", "--to");
    const contract = await resolveContract(source);
    return withWorkspaceFor([contract], options, async (workspace) => {
      let { from } = options;
      // Before the destination is opened, since the corrections may be in one of its tables.
      if (from && [from].flat().some((input) => typeof input === "string"))
        from = await resolveInputs(from, contract, workspace, embeddedExecutor(workspace));
      return withDestination(
        options.to,
        { access: options.dryRun ? "read" : "write" },
        workspace,
        (destination) =>
          runReplay(
            { contract, executor: destination.executor, workspace, destination },
            { ...options, from },
          ),
      );
    });
  });
}

/** The steps of a load, with the rows taken from the quarantine and added to the batches that they came from. */
async function runReplay(
  run: LoadRun,
  { from, encoding, dryRun, signal }: ReplayOptions,
): Promise<Omit<ReplayResult, "seconds">> {
  const { contract, destination, executor, workspace } = run;
  await dryRunContract(contract, executor);
  const stored = await storedTables(run);
  const snapshot = await takeSnapshot(contract, stored, destination, executor);
  let candidates: Candidates = { ...snapshot, edits: [], notices: [] };
  if (from !== undefined) {
    const file = await readExport(
      contract,
      { from, encoding },
      stored.quarantine.columns,
      executor,
      workspace,
    );
    candidates = await correctedRows(contract, snapshot, file, executor);
  }
  const { count, unsplit, ...text } = await splitRows(contract, candidates, executor);

  const plan = await planReplay(run, snapshot, candidates, text).catch(explainFailure(run));
  const good = await runPlan(plan, (rows) => executor.keep(sql`${withClause(rows)}${rows.select}`));
  const published = await selectValue<number>(executor.engine, sql`select count(*) from ${good}`);
  const { result, flagged } = await collectResults(plan, published, snapshot.inputs);
  assertAllCounted(contract.name, { ...result, read: count });
  const replayed = { rows: text.rows, edits: candidates.edits };
  const rows = await listOutcomes(contract, replayed, snapshot.inputs, flagged, executor);
  const isReleasing = !dryRun && published > 0;
  const merge = mergesRows(contract) ? await planReplayMerge(run, snapshot, good) : undefined;
  if (isReleasing) await release(run, snapshot, replayed, { good, flagged, merge });

  const detail: TableResult = {
    ...result,
    ...merge?.counts,
    read: count + unsplit,
    quarantined: result.quarantined + unsplit,
    rows: rowsOf(destination.table(contract)),
    // Aggregate rules and profiles describe a whole batch, not the few rows of a replay.
    objections: [],
    profiles: [],
    notices: [...candidates.notices, ...(unsplit > 0 ? [unsplitNotice(unsplit)] : []), ...result.notices],
    locations: { table: destination.locate(contract), quarantine: destination.locate(stored.quarantine) },
  };
  signal?.throwIfAborted();
  if (isReleasing) await destination.commit([{ table: contract.name, status: "replayed", detail }]);
  const status = dryRun ? "checked" : isReleasing ? "published" : "unchanged";
  return { status, tables: { [contract.name]: detail }, rows };
}

/** Plans with the formats and statistics that each row's load recorded, since a few failing rows would give others. */
async function planReplay(
  run: LoadRun,
  snapshot: QuarantineSnapshot,
  candidates: Candidates,
  text: Omit<TextRows, "inputs">,
): Promise<Plan> {
  const { contract, destination, executor } = run;
  const { dialect } = executor;
  const rows = new TypedRows(contract, { ...text, inputs: snapshot.inputs }, dialect, candidates.formatOf);
  const context = ruleContext(run, {
    rows,
    formats: candidates.formats,
    rowCount: rowsOf(destination.table(quarantineOf(contract))),
    // Whatever the mode, a replay adds to the table, so all its rows count for keys and references.
    stored: async (columns, among) =>
      hasColumns(destination.table(contract), columns)
        ? destination.readAs(contract, columns, among)
        : undefined,
    notices: [],
  });
  // A row that was quarantined as a total stays one for as long as it has the label.
  const totals = sql`select dq_n from (${snapshot.rows}) as dq_quarantined where ${logs({ check: TOTAL_ROW }, dialect)}`;
  const totalRule = await totalRowRule(context, text.rows, totals);
  const own = rowRules(contract, rows, dialect);
  const rules = [
    ...own.filter((rule) => !isWindowRule(rule)),
    ...(await batchWindowRules(context, own.filter(isWindowRule), snapshot, candidates)),
    ...(await batchOutlierRules(context, snapshot.batches)),
    ...(await unclearEditRules(candidates, context)),
    ...(await overtakenRules(context, snapshot)),
  ];
  return planValidation(context, rules, totalRule);
}

function unsplitNotice(count: number): string {
  return `Not split into cells, so not judged: ${plural(count, "record")}. In an export, fill in their cells from dq_raw.`;
}

/** The table and its quarantine, if the table can take rows under this contract. */
async function storedTables(run: LoadRun): Promise<{ table: StoredTable; quarantine: StoredTable }> {
  const { contract, destination } = run;
  assumeBatches(run);
  const [table, quarantine] = [destination.table(contract), destination.table(quarantineOf(contract))];
  if (!table || !quarantine) {
    throw new UsageError(
      `${destination.label} has no ${table ? "quarantine for" : "table"} ${displayName(contract)}. Check the destination, or load the table first.`,
    );
  }
  const [first] = table.parts;
  await checkWidening(
    run,
    await destination.plan(addition(run, writeModeOf(contract).partOf(first?.key.dq_batch ?? ""))),
  );
  followRenamesInBaselines(contract, table);
  // The contract may have a new key, which the stored rows must keep.
  if (mergesRows(contract)) await LoadHistory.open(run);
  const added = contract.columns.find((column) => !column.nullable.value && !hasColumns(table, [column]));
  if (!added) return { table, quarantine };
  throw new RefusedError(
    `${displayName(contract)} has rows without the new column "${added.name}". Make it nullable, or load the table again.`,
  );
}
