import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { withDestination } from "../../destination/destination.js";
import { withWorkspace } from "../../engine/workspace.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { readStories } from "./stories.js";

export interface ReportOptions extends RunOptions {
  /** A folder, a `.duckdb` file or a `postgres://` URL. It is only read. */
  on?: string;
  /** The file to write. Default: `report.html`. */
  out?: string;
}

export interface ReportResult {
  file: string;
  sizeBytes: number;
  /** The tables that the report covers. */
  tables: string[];
}

/** Writes a destination's last runs as one HTML file that needs nothing else. */
export async function report(options: ReportOptions): Promise<ReportResult> {
  const { on, out = "report.html" } = options;
  if (!on) throw new UsageError("Say what to report on with --on DEST, or set CRIVO_DEST.");
  if (!/\.html?$/i.test(out)) throw new UsageError(`--out takes the name of an .html file; got "${out}".`);
  const content = await withWorkspace(options, (workspace) =>
    withDestination(on, { access: "read" }, workspace, async (destination) => ({
      label: destination.label,
      stories: await readStories(destination),
    })),
  );
  if (content.stories.length === 0)
    throw new UsageError(
      `${content.label} has no run to report on. Check the address, or load into it first.`,
    );
  const page = (await import("./page.js")).renderPage(content);
  await mkdir(dirname(out), { recursive: true });
  await writeFile(out, page);
  return { file: out, sizeBytes: Buffer.byteLength(page), tables: content.stories.map(({ name }) => name) };
}
