import type { ReplayResult } from "../gate/replay/replay.js";
import type { ReplayedRow } from "../gate/replay/verdict-list.js";
import { grouped, plural, shorten } from "../text.js";
import { failureLines } from "./summary.js";
import { type Paint, printable } from "./terminal.js";

const MOST_ROWS = 50;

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
  const listed = isDry ? rows.slice(0, MOST_ROWS) : [];
  const unlisted = isDry ? rows.length - listed.length : 0;
  const details = [
    [
      ...listed.flatMap((row) => rowLines(row, paint)),
      ...(unlisted > 0
        ? [`and ${plural(table.read - listed.length, "more row")}; --json lists the first 1,000`]
        : []),
    ],
    failureLines(table.failures, paint),
    table.notices.map((notice) => paint("dim", printable(notice))),
  ].filter((lines) => lines.length > 0);
  const closing = isDry
    ? "Dry run: nothing was changed."
    : status === "published"
      ? `Published in ${seconds.toFixed(1)} s: the table has ${plural(table.rows ?? 0, "row")}.`
      : "Unchanged: no row was released.";
  return [
    `${paint("bold", printable(name))}: ${counts.join(", ")}`,
    ...details.map((lines) => lines.map((line) => `  ${line}`).join("\n")),
    paint("green", closing),
  ].join("\n\n");
}

function rowLines({ id, source, line, released, changes, failures }: ReplayedRow, paint: Paint): string[] {
  const shown = (text: string | null): string => (text === null ? "NULL" : `"${shorten(text, 60)}"`);
  const verdict = released
    ? paint("green", "✓ passes")
    : paint("yellow", printable(`✗ fails ${failures.join(", ")}`));
  return [
    `${verdict}  ${paint("dim", printable(`${source}${line === null ? "" : `:${line}`} (${id})`))}`,
    ...changes.map(({ column, from, to }) =>
      printable(`    ${column}: ${from === undefined ? "changed" : `${shown(from)} → ${shown(to ?? null)}`}`),
    ),
  ];
}
