import type { VNode } from "preact";
import { formatTime } from "./format.js";
import type { Freshness } from "./freshness.js";
import { Badge, Explanation, FilteredList, Heading } from "./parts.js";
import { type Problem, worstFirst } from "./problem.js";

export function FreshnessSection({
  freshness,
  problems,
}: {
  freshness: Freshness;
  problems: Problem[];
}): VNode {
  return (
    <section id="freshness">
      <Heading note={`Checked on ${formatTime(freshness.checkedAt)}`}>Source freshness</Heading>
      <FilteredList title="Sources">
        {worstFirst(problems).map((problem) => (
          <details id={problem.anchor} open>
            <Source name={problem.subject} badge={<Badge tone={problem.tone}>{problem.status}</Badge>} />
            <div class="sample">
              <Explanation problem={problem} />
            </div>
          </details>
        ))}
        {freshness.sources
          .filter(({ state }) => state === "fresh")
          .map(({ name, age }) => (
            <details>
              <Source name={name} badge={<Badge tone="good">fresh</Badge>} />
              <p class="sample">{age}</p>
            </details>
          ))}
      </FilteredList>
    </section>
  );
}

function Source({ name, badge }: { name: string; badge: VNode }): VNode {
  return (
    <summary class="plain">
      <span class="rule">
        <b>{name}</b> {badge}
      </span>
    </summary>
  );
}
