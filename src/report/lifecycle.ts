import type { EraseResult } from "../lifecycle/erase.js";
import type { HistoryRun } from "../lifecycle/history.js";
import type { PruneResult } from "../lifecycle/prune.js";
import type { UndoResult } from "../lifecycle/undo.js";
import { grouped, plural, quotedList, shorten } from "../text.js";
import { printable } from "./terminal.js";

const DRY_RUN = "Dry run: nothing was changed.";

export function historyText(runs: readonly HistoryRun[]): string {
  if (runs.length === 0) return "No run is recorded.";
  const rows = runs.map((run) => {
    const [first, ...more] = run.inputs;
    return [
      run.finishedAt.replace("T", " ").slice(0, 19),
      run.table,
      run.accepted ? "accepted" : run.status,
      run.batch ?? "",
      first === undefined ? "" : `${shorten(first, 40)}${more.length > 0 ? ` and ${more.length} more` : ""}`,
      runResult(run),
    ].map(printable);
  });
  const table = [["finished (UTC)", "table", "status", "batch", "inputs", "result"], ...rows];
  const widths = table.reduce(
    (most, row) => most.map((width, index) => Math.max(width, row[index]?.length ?? 0)),
    [0, 0, 0, 0, 0],
  );
  return table
    .map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

/** A run's counts, and its reason if it has one. */
export function runResult(run: HistoryRun): string {
  const counts = Object.entries(run).filter(([key, value]) => typeof value === "number" && key !== "rows");
  const noun = (key: string): string =>
    (run.status === "tripped" && { published: "good", quarantined: "bad" }[key]) || key;
  return [
    counts.map(([key, count]) => `${grouped(count)} ${noun(key)}`).join(", "),
    shorten(run.reason?.split("\n")[0] ?? "", 160),
  ]
    .filter(Boolean)
    .join("; ");
}

export function undoText({
  status,
  table,
  load,
  removed,
  restored,
  rows,
  quarantined,
  staleRecipes,
}: UndoResult): string {
  return lines(
    `${table}: ${status === "checked" ? "would take" : "took"} back the load of ${quotedList(load.inputs, 3)}.`,
    `  ${plural(removed, "row")} removed, ${grouped(restored)} restored, ${grouped(rows)} in the table; ${grouped(quarantined)} left the quarantine.`,
    staleRecipes.length > 0 && `Stale recipes: ${staleRecipes.join(", ")}. Run "crivo recipe --stale".`,
    status === "checked" && DRY_RUN,
  );
}

export function eraseText({ status, table, column, erased, dependents, notices }: EraseResult): string {
  const places = {
    "the table": erased.table,
    "the quarantine": erased.quarantine,
    "the quarantine's history": erased.quarantineHistory,
    "the rejected rows": erased.rejected,
    "the findings": erased.findings,
    "the log of deleted keys": erased.keyLog,
    "what is kept for undo": erased.undo,
  };
  const isFound = status === "erased" || Object.values(erased).some(Boolean);
  return lines(
    `${table}: ${isFound ? (status === "checked" ? "would erase" : "erased") : "crivo keeps no row with"} this value of ${column}.`,
    ...Object.entries(places).map(([place, rows]) => rows > 0 && `  ${plural(rows, "row")} of ${place}`),
    erased.history > 0 && `  the sample values of ${plural(erased.history, "run")} in the history`,
    ...notices,
    dependents.length > 0 &&
      `Built on ${table}, so build these again from nothing: ${dependents.join(", ")}.`,
    status === "checked" && DRY_RUN,
  );
}

export function pruneText({
  status,
  before,
  history,
  quarantineHistory,
  rejected,
  undo,
}: PruneResult): string {
  const time = `${before.replace("T", " ").slice(0, 19)} UTC`;
  if (status === "unchanged") return `Nothing from before ${time} can be dropped.`;
  return lines(
    `${status === "checked" ? "Would drop" : "Dropped"}, from before ${time}: ${plural(history, "run")} of the history, ` +
      `${plural(quarantineHistory, "row")} of the quarantine's history, ${plural(rejected, "rejected row")} and the undo data of ${plural(undo, "load")}.`,
    status === "checked" && DRY_RUN,
  );
}

function lines(...texts: (string | false)[]): string {
  return texts
    .filter((text) => text !== false)
    .map(printable)
    .join("\n");
}
