import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export type Paint = (style: Style, text: string) => string;

/** Colours for a terminal, and none for a pipe. */
export function painterFor(stream: NodeJS.WriteStream): Paint {
  return stream.isTTY && stream.hasColors() ? (style, text) => styleText(style, text) : (_, text) => text;
}

/** Escapes control characters, so that text from a file cannot move the cursor or fake another line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (mark) =>
    mark < " " ? JSON.stringify(mark).slice(1, -1) : `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A message that may span lines, with nothing else that a terminal would act on. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

/** A record's location, as `sales.csv:12`. */
export function placeOf({ source, line }: { source: string; line: number | null }): string {
  return line === null ? source : `${source}:${line}`;
}

/** A heading over indented groups of lines. Empty groups are left out. */
export function block(heading: string, groups: readonly (readonly string[])[], gap = "\n\n"): string {
  const filled = groups.filter((lines) => lines.length > 0);
  return [heading, ...filled.map((lines) => lines.map((line) => `  ${line}`).join("\n"))].join(gap);
}

/** Pads cells so that their columns line up. */
export function aligned(
  rows: readonly (readonly string[])[],
  isRight: (column: number) => boolean = () => false,
): string[][] {
  const widths =
    rows[0]?.map((_, column) =>
      rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
    ) ?? [];
  return rows.map((row) =>
    row.map((cell, column) => cell[isRight(column) ? "padStart" : "padEnd"](widths[column] ?? 0)),
  );
}
