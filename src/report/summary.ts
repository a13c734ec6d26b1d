import {
  type Failure,
  type FileResult,
  failureLabel,
  hasFailed,
  type LoadResult,
  type Reading,
  type RowError,
  type Status,
  type TableResult,
} from "../gate/result.js";
import { share } from "../gate/rules/batch.js";
import { grouped, plural, quotedList, shorten } from "../text.js";
import { staleNotice } from "./recipes.js";
import { aligned, block, type Paint, placeOf, printable, printableLines } from "./terminal.js";

const MAX_FAILURES = 20;
const MAX_SKIPPED_NAMES = 3;
const OUTCOMES: Record<Failure["onFail"], string> = {
  quarantine: "",
  stop: "",
  warn: " (published)",
  nullify: " (published as NULL)",
};

/** A run at a glance: counts, failures with an example each, and where the rows are. */
export function summary(result: LoadResult, paint: Paint): string {
  if (result.files?.length) return filesSummary(result, result.files, paint);
  if (result.status === "unchanged" && Object.values(result.tables).every(hasNoInput)) {
    const lines = Object.values(result.tables).flatMap((table) => noteLines(table, paint));
    return [...lines, paint("green", "Unchanged: there was no file to load.")].join("\n");
  }
  const tables = Object.entries(result.tables).map(([name, table]) =>
    tableSummary(name, table, result, paint),
  );
  const closing = {
    published: `Published${result.accepted ? " over the objections above" : ""} in ${result.seconds.toFixed(1)} s.`,
    unchanged: "Unchanged: this content is already loaded.",
    checked: `Checked in ${result.seconds.toFixed(1)} s: ${hasFailed(result) ? "the data fails its contract" : "the data meets its contract"}.`,
    tripped: "Tripped: nothing was published. Mend the input, or publish its good rows with --accept.",
    refused: "Refused: nothing was changed.",
  }[result.status];
  return [
    ...tables,
    ...(result.errors?.length ? [result.errors.map(errorLine).join("\n")] : []),
    ...staleNotice(result.staleRecipes, paint),
    paint(hasFailed(result) ? "red" : "green", closing),
  ].join("\n\n");
}

function hasNoInput({ inputs, alreadyLoaded }: TableResult): boolean {
  return inputs.length + alreadyLoaded.length === 0;
}

/** A run under `--each`: a block for each new file, and then the table. */
function filesSummary(result: LoadResult, files: readonly FileResult[], paint: Paint): string {
  const blocks = files.flatMap((file) => {
    const name = file.status === "published" ? file.input : `${file.input} (${file.status})`;
    if (file.status === "refused")
      return block(paint("red", printable(name)), [printableLines(file.error ?? "").split("\n")], "\n");
    return Object.values(file.tables).map((table) =>
      tableSummary(
        name,
        { ...table, locations: file.status === "published" ? {} : table.locations },
        file,
        paint,
      ),
    );
  });
  const totals = Object.entries(result.tables).map(([name, table]) =>
    tableSummary(name, { ...table, alreadyLoaded: [] }, { ...result, status: "published" }, paint),
  );
  const count = (status: Status): number => files.filter((file) => file.status === status).length;
  const others = Object.entries({
    tripped: count("tripped"),
    refused: count("refused"),
    "already loaded": Object.values(result.tables)[0]?.alreadyLoaded.length ?? 0,
  }).flatMap(([outcome, files]) => (files > 0 ? `; ${grouped(files)} ${outcome}` : []));
  const advice = hasFailed(result) ? " Mend or remove the files that failed, and run this again." : "";
  const closing = `Published ${plural(count("published"), "file")} in ${result.seconds.toFixed(1)} s${others.join("")}.${advice}`;
  return [
    ...blocks,
    ...totals,
    ...staleNotice(result.staleRecipes, paint),
    paint(hasFailed(result) ? "red" : "green", closing),
  ].join("\n\n");
}

function tableSummary(name: string, table: TableResult, { status }: LoadResult, paint: Paint): string {
  const { read, published, quarantined, failures, objections } = table;
  const [good, bad] = status === "published" ? ["published", "quarantined"] : ["good", "bad"];
  const counts = [
    `${grouped(read)} read`,
    paint("green", `${grouped(published)} ${good}`),
    quarantined === 0
      ? `0 ${bad}`
      : paint("yellow", `${grouped(quarantined)} ${bad} (${share(quarantined, read)})`),
  ];
  const isUnchanged = table.inputs.length === 0 && table.alreadyLoaded.length > 0;
  const places = aligned(Object.entries(table.locations)).map(
    ([kind, place = ""]) => `${paint("dim", kind ?? "")}  ${printable(place.trimEnd())}`,
  );
  const details = [
    mergeLine(table),
    failureLines(failures, paint),
    objections.map(({ check, onFail, message }) =>
      paint(
        onFail === "stop" ? "red" : "yellow",
        printable(`${onFail === "stop" ? "✗" : "!"} ${check}: ${message}`),
      ),
    ),
    noteLines(table, paint),
    places,
  ];
  const heading = `${paint("bold", printable(name))}: ${isUnchanged ? `unchanged, ${plural(table.rows ?? 0, "row")}` : counts.join(", ")}`;
  return block(heading, details, failures.length > 0 ? "\n\n" : "\n");
}

function errorLine(error: RowError): string {
  const value = error.value === null ? "" : `  "${shorten(error.value, 60)}"`;
  return printable(`${placeOf(error)}: ${failureLabel(error)} ${error.message}${value}`);
}

/** What the good rows did to a merged table. */
export function mergeLine({ inserted, updated, deleted, unchanged }: TableResult): string[] {
  if (inserted === undefined) return [];
  const counts = Object.entries({ inserted, updated, deleted, unchanged });
  return [counts.map(([action, rows = 0]) => `${grouped(rows)} ${action}`).join(", ")];
}

export function failureLines(failures: readonly Failure[], paint: Paint): string[] {
  const shown = failures.toSorted((a, b) => b.rows - a.rows).slice(0, MAX_FAILURES);
  const width = Math.max(...shown.map(({ rows }) => grouped(rows).length));
  const lines = shown.flatMap((failure) => {
    const { value } = failure.example;
    const example = `${placeOf(failure.example)}${value === null ? "" : `  "${shorten(value, 60)}"`}`;
    return [
      `${paint("yellow", grouped(failure.rows).padStart(width))}  ${paint("bold", printable(failureLabel(failure)))} ${printable(failure.message)}${OUTCOMES[failure.onFail]}`,
      `${" ".repeat(width)}  ${paint("dim", printable(example))}`,
    ];
  });
  return failures.length > shown.length
    ? [...lines, `and ${plural(failures.length - shown.length, "more rule")}; --json lists all`]
    : lines;
}

export function noteLines(table: TableResult, paint: Paint): string[] {
  return notes(table).map((note) => paint("dim", printable(note)));
}

function readingLabel({ column, format, basis }: Reading): string {
  const name = { ".": "decimal point", ",": "decimal comma" }[format] ?? format;
  const source = { values: "", file: " (as in the other columns)", history: " (as in an earlier load)" }[
    basis
  ];
  return `${column} ${name}${source}`;
}

export function notes({
  readings = [],
  lines,
  fixes,
  alreadyLoaded,
  inputs,
  notices,
}: TableResult): string[] {
  const passedOver = (["title", "blank", "skipped"] as const)
    .filter((kind) => lines[kind] > 0)
    .map((kind) => plural(lines[kind], `${kind} line`));
  const fixed = Object.entries(fixes).map(([name, count]) => `${name} ${grouped(count)}`);
  const skipped =
    alreadyLoaded.length > MAX_SKIPPED_NAMES
      ? plural(alreadyLoaded.length, "file")
      : quotedList(alreadyLoaded);
  return [
    alreadyLoaded.length > (inputs.length > 0 ? 0 : 1) &&
      `Skipped, as the same content was read before: ${skipped}.`,
    passedOver.length > 0 && `Not counted as records: ${passedOver.join(", ")}.`,
    lines.multiline > 0 && `Spanning several lines: ${plural(lines.multiline, "record")}.`,
    fixed.length > 0 && `Form fixes: ${fixed.join(", ")}.`,
    readings.length > 0 && `Undeclared formats: ${readings.map(readingLabel).join(", ")}.`,
    ...notices,
  ].filter((note) => note !== false);
}
