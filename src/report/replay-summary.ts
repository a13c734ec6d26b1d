import type { ReplayedRow } from "../replay/outcomes.js";
import type { ReplayResult } from "../replay/replay.js";
import { grouped, plural, shorten } from "../text.js";
import { failureLines, mergeLine } from "./summary.js";
import { block, type Paint, placeOf, printable } from "./terminal.js";

const MAX_ROWS = 50;

/** A replay at a glance. A dry run also lists its rows, with their changed cells. */
export function replaySummary({ status, tables, rows = [], seconds }: ReplayResult, paint: Paint): string {
  const [name, table] = Object.entries(tables)[0] ?? [];
  if (!name || !table) return paint("red", "Refused: nothing was changed.");
  const isDry = status === "checked";
  const counts = [
    `${grouped(table.read)} replayed`,
    paint("green", `${grouped(table.published)} ${isDry ? "would be released" : "released"}`),
    paint(table.quarantined > 0 ? "yellow" : "dim", `${grouped(table.quarantined)} still quarantined`),
  ];
  const details = [
    mergeLine(table),
    isDry ? listing(rows, table.read, paint) : [],
    failureLines(table.failures, paint),
    table.notices.map((notice) => paint("dim", printable(notice))),
  ];
  const outcome =
    status === "published"
      ? `Published in ${seconds.toFixed(1)} s: the table has ${plural(table.rows ?? 0, "row")}.`
      : "Unchanged: no row was released.";
  return [
    block(`${paint("bold", printable(name))}: ${counts.join(", ")}`, details),
    paint("green", isDry ? "Dry run: nothing was changed." : outcome),
  ].join("\n\n");
}

function listing(rows: readonly ReplayedRow[], total: number, paint: Paint): string[] {
  const lines = rows.slice(0, MAX_ROWS).flatMap((row) => rowLines(row, paint));
  if (rows.length <= MAX_ROWS) return lines;
  return [...lines, `and ${plural(total - MAX_ROWS, "more row")}; --json lists the first 1,000`];
}

function rowLines(row: ReplayedRow, paint: Paint): string[] {
  const { id, released, changes, failures } = row;
  const shown = (text: string | null): string => (text === null ? "NULL" : `"${shorten(text, 60)}"`);
  const verdict = released
    ? paint("green", "✓ passes")
    : paint("yellow", printable(`✗ fails ${failures.join(", ")}`));
  return [
    `${verdict}  ${paint("dim", printable(`${placeOf(row)} (${id})`))}`,
    ...changes.map(({ column, from, to }) =>
      printable(`    ${column}: ${from === undefined ? "changed" : `${shown(from)} → ${shown(to ?? null)}`}`),
    ),
  ];
}
