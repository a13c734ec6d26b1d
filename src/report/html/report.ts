import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { readDestination } from "../../destination/open.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { withWorkspace } from "../../runtime/workspace.js";
import { withoutSecrets } from "../../text.js";
import { readProjectReport } from "./project.js";
import type { Withholding } from "./project-problems.js";
import { type DestinationReport, readDestinationReport } from "./table-reports.js";

export interface ReportOptions extends RunOptions {
  /** A folder, a `.duckdb` file or a `postgres://` URL. It is only read. */
  on?: string;
  /** A dbt project, whose last build and freshness check are shown. Default: the current folder, if it has been built. */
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

/** Writes a destination's last runs and a project's last build and freshness check as one HTML file that needs nothing else. */
export async function report(options: ReportOptions = {}): Promise<ReportResult> {
  const { on, out = "report.html" } = options;
  if (!/\.html?$/i.test(out)) throw new UsageError(`--out takes the name of an .html file; got "${out}".`);
  const project = await readProjectReport(options);
  if (!on && !project)
    throw new UsageError("Say what to report on with --on DEST or --project-dir DIR, or set CRIVO_DEST.");
  const destination = on
    ? await withWorkspace(options, (workspace) => readDestination(on, workspace, readDestinationReport))
    : undefined;
  const tables = destination?.tables ?? [];
  const label = on ? withoutSecrets(on) : (project?.name ?? "");
  if (tables.length === 0 && !project)
    throw new UsageError(`${label} has no run to report on. Check the address, or load into it first.`);
  const { renderPage } = await import("./page.js");
  const page = renderPage({ label, tables, project, withholding: withholdingOf(destination) });
  await mkdir(dirname(out), { recursive: true });
  await writeFile(out, page);
  return {
    file: out,
    sizeBytes: Buffer.byteLength(page),
    tables: tables.map(({ name }) => name),
    project: project?.name,
  };
}

/** A test's rows and a database's error may hold any cell, and only the destination knows which must not be shown. */
function withholdingOf(destination: DestinationReport | undefined): Withholding {
  return (finishedAt) => {
    if (!destination)
      return "make the report with --on DEST, so that crivo can tell whether a column is sensitive.";
    const { tables, erasedAt } = destination;
    if (tables.some(({ sensitive }) => sensitive.length > 0))
      return "the destination has a sensitive column.";
    if (erasedAt && Date.parse(erasedAt) >= Date.parse(finishedAt))
      return "a value was erased after this run.";
    return undefined;
  };
}
