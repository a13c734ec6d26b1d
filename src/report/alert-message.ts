import {
  type FileResult,
  failureLabel,
  hasFailed,
  type LoadResult,
  type TableResult,
} from "../gate/result.js";
import { share } from "../gate/rules/batch.js";
import { type BuildResult, type NodeResult, problemsOf } from "../models/result.js";
import { grouped, plural } from "../text.js";

/** What a webhook receives. It is built from counts and names alone, since a message may quote a cell. */
export interface Alert {
  /** For people: a headline, then the details. */
  lines: string[];
  status: string;
  tables: Record<string, TableCounts>;
  /** The new files of a run under `--each`. */
  files?: Pick<FileResult, "input" | "status">[];
  /** A build's nodes that failed or warned. */
  nodes?: Pick<NodeResult, "name" | "resourceType" | "status" | "failures">[];
}

interface TableCounts extends Pick<TableResult, "read" | "published" | "quarantined"> {
  failures: { rule: string; rows: number }[];
  objections: string[];
}

const MAX_RULES = 5;
const HEADLINES: Record<string, string> = {
  published: "published, with findings",
  tripped: "tripped, and nothing was published",
  refused: "an input was refused, and nothing was changed; the job's log has the cause",
};

/** The alert for a result, or `undefined` if it needs no attention. */
export function alertOf(result: LoadResult | BuildResult): Alert | undefined {
  return "results" in result ? buildAlert(result) : loadAlert(result);
}

function loadAlert(result: LoadResult): Alert | undefined {
  const { status, accepted, files } = result;
  if (files?.length) return filesAlert(result, files);
  const lines = loadLines(result);
  if (lines.length === 0 && status !== "refused") return undefined;
  const headline = accepted ? "published over objections, with --accept" : (HEADLINES[status] ?? status);
  return { lines: [`crivo: ${headline}`, ...lines], status, tables: tableCounts([result]) };
}

/** One alert for all the files of a run under `--each`. Those that failed come first, since the text is cut short. */
function filesAlert(result: LoadResult, files: readonly FileResult[]): Alert | undefined {
  const failed = files.filter(hasFailed);
  const lines = [...failed, ...files.filter((file) => !hasFailed(file))].flatMap((file) => {
    const findings = loadLines(file);
    return findings.length > 0 || hasFailed(file) ? [`${file.input}: ${file.status}`, ...findings] : [];
  });
  if (lines.length === 0) return undefined;
  const headline =
    failed.length > 0
      ? `${grouped(failed.length)} of ${plural(files.length, "new file")} for ${Object.keys(result.tables)} failed; the job's log has the cause`
      : HEADLINES.published;
  return {
    lines: [`crivo: ${headline}`, ...lines],
    status: result.status,
    tables: tableCounts([result]),
    files: files.map(({ input, status }) => ({ input, status })),
  };
}

function buildAlert({ command, status, project, results, counts }: BuildResult): Alert | undefined {
  const nodes = problemsOf(results).map(({ name, resourceType, status, failures }) => ({
    name,
    resourceType,
    status,
    failures,
  }));
  const loads = results.flatMap(({ load }) => load ?? []);
  const gateLines = loads.flatMap(loadLines);
  if (status === "success" && gateLines.length === 0) return undefined;
  const lines = [
    `crivo: the ${command} of ${project} ${status === "success" ? "ended" : "failed"}: ${counts.pass} passed, ${counts.warn} warned, ${counts.error} failed, ${counts.skip} skipped`,
    ...nodes.map(
      ({ name, resourceType, status, failures }) =>
        `• ${resourceType} ${name}: ${status}${failures ? `, ${plural(failures, "row")}` : ""}`,
    ),
    ...gateLines,
  ];
  return { lines, status, nodes, tables: tableCounts(loads) };
}

function tableCounts(loads: readonly LoadResult[]): Alert["tables"] {
  return Object.fromEntries(
    loads.flatMap(({ tables }) => Object.entries(tables)).map(([name, table]) => [name, countsOf(table)]),
  );
}

function loadLines({ status, tables }: LoadResult): string[] {
  return Object.entries(tables)
    .filter(([, table]) => table.quarantined > 0 || table.objections.length > 0)
    .flatMap(([name, table]) => tableLines(name, countsOf(table), status === "published"));
}

function countsOf({ read, published, quarantined, failures, objections }: TableResult): TableCounts {
  return {
    read,
    published,
    quarantined,
    failures: failures
      .toSorted((a, b) => b.rows - a.rows)
      .map((failure) => ({ rule: failureLabel(failure), rows: failure.rows })),
    objections: objections.map(({ check }) => check),
  };
}

function tableLines(
  name: string,
  { read, quarantined, failures, objections }: TableCounts,
  isPublished: boolean,
): string[] {
  return [
    `${name}: ${grouped(quarantined)} of ${plural(read, "row")} ${isPublished ? "quarantined" : "failed"} (${share(quarantined, read)})`,
    ...objections.map((check) => `• ${check} objects`),
    ...failures.slice(0, MAX_RULES).map(({ rule, rows }) => `• ${rule}: ${grouped(rows)}`),
    ...(failures.length > MAX_RULES ? [`• and ${plural(failures.length - MAX_RULES, "more rule")}`] : []),
  ];
}
