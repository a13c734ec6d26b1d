import type { ComponentChildren, VNode } from "preact";
import { printableLines } from "../terminal.js";
import type { Problem, Tone } from "./problem.js";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A section's title, with the way back to the first screen. */
export function Heading({ note, children }: { note?: string; children: ComponentChildren }): VNode {
  return (
    <>
      <div class="heading">
        <h2>{children}</h2>
        <a href="#top">↑ Overview</a>
      </div>
      <p class="note muted">{note}</p>
    </>
  );
}

/** A problem's causes, any evidence, and the next step. */
export function Explanation({
  problem: { causes, next, commands },
  children,
}: {
  problem: Problem;
  children?: ComponentChildren;
}): VNode {
  return (
    <>
      <p class="prose">{printableLines(causes.join("\n"))}</p>
      {children}
      <p class="next">
        <b>Next:</b> {next}
      </p>
      {commands?.map((command) => (
        <pre>{command}</pre>
      ))}
    </>
  );
}

export function Callout({ problem }: { problem: Problem }): VNode {
  return (
    <div class={`callout ${problem.tone}`}>
      <Explanation problem={problem} />
    </div>
  );
}

export function Tile({
  label,
  value,
  note,
  tone,
}: {
  label: string;
  value: string;
  note?: string;
  tone?: Tone;
}): VNode {
  return (
    <div class="tile">
      <dt>
        {tone && <i class={`dot ${tone}`} />}
        {label}
      </dt>
      <dd>
        {value} {note && <small>{note}</small>}
      </dd>
    </div>
  );
}

/** A bar split in proportion. A part that is not empty is always wide enough to see. */
export function Split({ parts }: { parts: [Tone, number][] }): VNode {
  return (
    <div class="split">
      {parts.map(([tone, size]) => size > 0 && <i class={tone} style={{ flexGrow: size }} />)}
    </div>
  );
}

export function Figure({
  title,
  caption,
  children,
}: {
  title: ComponentChildren;
  caption: string;
  children: ComponentChildren;
}): VNode {
  return (
    <figure class="card">
      <h4>{title}</h4>
      <figcaption>{caption}</figcaption>
      {children}
    </figure>
  );
}

/** `details` elements under a heading, with a box that filters them by the text of their `.rule`. */
export function FilteredList({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div data-list>
      <div class="bar">
        <h3>{title}</h3>
        <input type="search" placeholder="Filter" aria-label={`Filter: ${title}`} />
      </div>
      <div class="card flush">
        {children}
        <p class="empty" hidden>
          Nothing matches.
        </p>
      </div>
    </div>
  );
}
