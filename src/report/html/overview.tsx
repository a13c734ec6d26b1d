import type { VNode } from "preact";
import { plural, shorten } from "../../text.js";
import { printable } from "../terminal.js";
import { Badge } from "./parts.js";
import { type Problem, type Tone, worstFirst } from "./problem.js";

/** Loads, the build or freshness. */
export interface Area {
  title: string;
  /** Its state in a few words. */
  summary: string;
  /** The id of its section. Missing if it has not run. */
  anchor?: string;
  problems: Problem[];
}

const FIRST_PROBLEMS = 8;
export const MAX_PROBLEMS = 200;

/** The first screen: whether anything is wrong, and where. */
export function Overview({ areas }: { areas: Area[] }): VNode {
  // The areas take turns, so that one with many problems does not push another's out of view.
  const inTurns = areas
    .flatMap(({ problems }) =>
      worstFirst(problems)
        .slice(0, MAX_PROBLEMS)
        .map((problem, turn) => ({ ...problem, turn })),
    )
    .sort((a, b) => a.turn - b.turn);
  const links = worstFirst(inTurns).map((problem) => <ProblemLink problem={problem} />);
  const all = areas.flatMap(({ problems }) => problems);
  return (
    <section id="overview">
      <h2 class={`verdict ${toneOf(all)}`}>{verdictOn(all)}</h2>
      <div class="areas">
        {areas.map(({ title, summary, anchor, problems }) => (
          <a class={`card ${anchor ? toneOf(problems) : "idle"}`} href={anchor && `#${anchor}`}>
            <b>{title}</b> {summary}
          </a>
        ))}
      </div>
      {links.length > 0 && (
        <nav class="card flush" aria-label="Problems">
          {links.slice(0, FIRST_PROBLEMS)}
          {links.length > FIRST_PROBLEMS && (
            <details>
              <summary>{plural(links.length - FIRST_PROBLEMS, "more problem")}</summary>
              {links.slice(FIRST_PROBLEMS)}
            </details>
          )}
        </nav>
      )}
    </section>
  );
}

function toneOf(problems: readonly Problem[]): Tone {
  return worstFirst(problems)[0]?.tone ?? "good";
}

function verdictOn(problems: readonly Problem[]): string {
  const failures = problems.filter(({ tone }) => tone === "bad").length;
  const warnings = plural(problems.length - failures, "warning");
  if (failures === 0) return problems.length === 0 ? "Nothing is wrong" : `Nothing failed; ${warnings}`;
  return plural(failures, "failure") + (problems.length > failures ? ` and ${warnings}` : "");
}

function ProblemLink({ problem: { anchor, subject, tone, status, causes } }: { problem: Problem }): VNode {
  return (
    <a class="problem" href={`#${anchor}`}>
      <span class="rule">
        <b>{subject}</b> <Badge tone={tone}>{status}</Badge>
        <span class="muted">{printable(shorten(causes.join(" ").replace(/\s+/g, " "), 300))}</span>
      </span>
    </a>
  );
}
