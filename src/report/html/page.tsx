import { createHash } from "node:crypto";
import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { VERSION } from "../../package.js";
import { grouped, plural } from "../../text.js";
import { having, VERBS } from "./build.js";
import { BuildSection } from "./build-section.js";
import { CONTROLS } from "./controls.js";
import { formatTime } from "./format.js";
import { FreshnessSection } from "./freshness-section.js";
import { type Area, Overview } from "./overview.js";
import type { Tone } from "./problem.js";
import type { ProjectReport } from "./project.js";
import { nodeProblems, sourceProblems, unfinishedBuild, type Withholding } from "./project-problems.js";
import { STYLE } from "./style.js";
import { tableProblems } from "./table-problems.js";
import type { TableReport } from "./table-reports.js";
import { TableList, TableSection } from "./tables.js";

export interface Content {
  /** What the report is about. */
  label: string;
  tables: TableReport[];
  project?: ProjectReport;
  withholding: Withholding;
}

/** One of the report's subjects: its line on the first screen, and its sections. */
interface Chapter extends Area {
  sections?: VNode[];
}

/** Should escaping ever fail, the browser still runs no other script and fetches nothing. */
const POLICY = `default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; script-src 'sha256-${createHash("sha256").update(CONTROLS).digest("base64")}'`;

export function renderPage(content: Content): string {
  const head = (
    <>
      <meta charset="utf-8" />
      <meta http-equiv="content-security-policy" content={POLICY} />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <link rel="icon" href="data:," />
      <title>{`${content.label} · crivo report`}</title>
    </>
  );
  return `<!doctype html><html lang="en"><head>${renderToString(head)}<style>${STYLE}</style></head>
<body>${renderToString(<Body {...content} />)}<script>${CONTROLS}</script></body></html>\n`;
}

function Body(content: Content): VNode {
  const chapters = [loads, build, freshness].flatMap((chapter) => chapter(content) ?? []);
  return (
    <>
      <header>
        <svg role="img" aria-label="A sieve" width="26" height="26" viewBox="0 0 26 26">
          <circle cx="13" cy="13" r="13" />
          <path d="M13 13h0M7 13h0M19 13h0M10 7.8h0M16 7.8h0M10 18.2h0M16 18.2h0" />
        </svg>
        <h1>
          crivo <span class="muted">{content.label}</span>
        </h1>
        <button id="theme" type="button">
          Light / dark
        </button>
      </header>
      <main>
        <Overview areas={chapters} />
        {chapters.map(({ sections }) => sections)}
      </main>
      <footer class="muted">
        Written by crivo {VERSION} on {formatTime(new Date().toISOString())}
      </footer>
    </>
  );
}

function loads({ tables, label }: Content): Chapter | undefined {
  const views = tables.map((report) => ({ report, problems: tableProblems(report, label) }));
  if (!tables[0]) return undefined;
  const count = (tone: Tone): number =>
    views.filter(({ problems }) => (problems[0]?.tone ?? "good") === tone).length;
  const isListed = tables.length > 1;
  return {
    title: "Loads",
    summary: `${plural(tables.length, "table")}: ${tally(count)}`,
    anchor: isListed ? "tables" : tables[0].anchor,
    problems: views.flatMap(({ problems }) => problems),
    sections: [
      ...(isListed ? [<TableList tables={views} />] : []),
      ...views.map((view) => <TableSection {...view} />),
    ],
  };
}

function build({ project, withholding }: Content): Chapter | undefined {
  if (!project?.build) return project && { title: "Build", summary: "Not run", problems: [] };
  const { name, build } = project;
  const [failures, unfinished] = [nodeProblems(build, withholding), unfinishedBuild(build, name)];
  return {
    title: "Build",
    summary: tally((tone) => having(build.nodes, tone).length),
    anchor: "build",
    problems: [...unfinished, ...failures],
    sections: [<BuildSection project={name} build={build} failures={failures} unfinished={unfinished} />],
  };
}

function freshness({ project, withholding }: Content): Chapter | undefined {
  if (!project?.freshness)
    return project?.hasFreshnessLimits
      ? { title: "Freshness", summary: "Not checked", problems: [] }
      : undefined;
  const problems = sourceProblems(project.freshness, withholding);
  const { length } = project.freshness.sources;
  return {
    title: "Freshness",
    summary: `${grouped(length - problems.length)} of ${plural(length, "source")} fresh`,
    anchor: "freshness",
    problems,
    sections: [<FreshnessSection freshness={project.freshness} problems={problems} />],
  };
}

/** Such as "2 failed, 7 passed". */
function tally(count: (tone: Tone) => number): string {
  const tones = (["bad", "warn", "idle", "good"] as const).filter((tone) => count(tone) > 0);
  return tones.map((tone) => `${grouped(count(tone))}\u00a0${VERBS[tone]}`).join(", ") || "Nothing ran";
}
