import { createHash } from "node:crypto";
import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { VERSION } from "../../package.js";
import type { Build } from "./build.js";
import { BuildSection } from "./build-section.js";
import { formatTime } from "./format.js";
import { STYLE } from "./style.js";
import type { TableReport } from "./table-reports.js";
import { Overview, TableSection } from "./tables.js";

export interface Content {
  /** What the report is about. */
  label: string;
  reports: TableReport[];
  build?: Build;
  showsErrors: boolean;
}

/** The theme button and the filters. All else works with scripts turned off, as in a mail client's preview. */
const CONTROLS = `
const root = document.documentElement;
root.className = "scripted";
document.getElementById("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
});
addEventListener("input", ({ target }) => {
  const list = target.closest("[data-list]");
  const items = [...list.querySelectorAll("details")];
  const wanted = target.value.trim().toLowerCase();
  for (const item of items) item.hidden = !item.querySelector(".rule").textContent.toLowerCase().includes(wanted);
  list.querySelector(".empty").hidden = items.some((item) => !item.hidden);
});`;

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

function Body({ label, reports, build, showsErrors }: Content): VNode {
  return (
    <>
      <header>
        <svg role="img" aria-label="A sieve" width="26" height="26" viewBox="0 0 26 26">
          <circle cx="13" cy="13" r="13" />
          <path d="M13 13h0M7 13h0M19 13h0M10 7.8h0M16 7.8h0M10 18.2h0M16 18.2h0" />
        </svg>
        <h1>
          crivo <span class="muted">{label}</span>
        </h1>
        <button id="theme" type="button">
          Light / dark
        </button>
      </header>
      <main>
        {reports.length > 1 && <Overview reports={reports} />}
        {reports.map((report, index) => (
          <TableSection report={report} index={index} />
        ))}
        {build && <BuildSection build={build} showsErrors={showsErrors} />}
      </main>
      <footer class="muted">
        Written by crivo {VERSION} on {formatTime(new Date().toISOString())}
      </footer>
    </>
  );
}
