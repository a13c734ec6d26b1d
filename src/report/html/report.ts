import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { readDestination } from "../../destination/destination.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { withWorkspace } from "../../runtime/workspace.js";
import { withoutSecrets } from "../../text.js";
import { readBuild } from "./build.js";
import { readTableReports } from "./table-reports.js";

export interface ReportOptions extends RunOptions {
  /** A folder, a `.duckdb` file or a `postgres://` URL. It is only read. */
  on?: string;
  /** A dbt project, whose last build is shown. Default: the current folder, if it has been built. */
  projectDir?: string;
  /** The project's folder of artifacts. Default: `target`. */
  targetPath?: string;
  /** The file to write. Default: `report.html`. */
  out?: string;
}

export interface ReportResult {
  file: string;
  sizeBytes: number;
  /** The tables that the report covers. */
  tables: string[];
  /** The dbt project that it covers. */
  project?: string;
}

/** Writes a destination's last runs and a project's last build as one HTML file that needs nothing else. */
export async function report(options: ReportOptions = {}): Promise<ReportResult> {
  const { on, out = "report.html" } = options;
  if (!/\.html?$/i.test(out)) throw new UsageError(`--out takes the name of an .html file; got "${out}".`);
  const build = await readBuild(options);
  if (!on && !build)
    throw new UsageError("Say what to report on with --on DEST or --project-dir DIR, or set CRIVO_DEST.");
  const reports = on
    ? await withWorkspace(options, (workspace) => readDestination(on, workspace, readTableReports))
    : [];
  const label = on ? withoutSecrets(on) : (build?.project ?? "");
  if (reports.length === 0 && !build)
    throw new UsageError(`${label} has no run to report on. Check the address, or load into it first.`);
  // A database's error may quote any cell, so errors are shown only where no column is known or feared to be sensitive.
  const showsErrors = Boolean(on) && reports.every(({ last }) => last.sensitive.length === 0);
  const page = (await import("./page.js")).renderPage({ label, reports, build, showsErrors });
  await mkdir(dirname(out), { recursive: true });
  await writeFile(out, page);
  return {
    file: out,
    sizeBytes: Buffer.byteLength(page),
    tables: reports.map(({ name }) => name),
    project: build?.project,
  };
}
