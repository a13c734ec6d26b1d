import type { ComponentChildren, VNode } from "preact";

/** The page's status colours, as class names. */
export type Tone = "good" | "warn" | "bad" | "idle";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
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
