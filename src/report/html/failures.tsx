import { basename } from "node:path";
import type { VNode } from "preact";
import type { Failure } from "../../gate/result.js";
import { share } from "../../gate/rules/batch.js";
import { grouped, plural, shorten } from "../../text.js";
import { placeOf, printable } from "../terminal.js";
import { percent } from "./format.js";
import { Badge, FilteredList, type Tone } from "./parts.js";
import type { Sample, TableReport } from "./table-reports.js";

const MAX_FAILURES = 100;

const OUTCOMES: Record<Failure["onFail"], [Tone, string?]> = {
  quarantine: ["warn"],
  stop: ["bad", "stops the run"],
  warn: ["idle", "published"],
  nullify: ["idle", "set to NULL"],
};

/** The rules that failed. Each expands to show some of its rows. */
export function Failures({ report: { failures, last } }: { report: TableReport }): VNode {
  const maxRows = failures[0]?.rows ?? 1;
  return (
    <>
      <FilteredList title="Failures by rule and column">
        {failures.slice(0, MAX_FAILURES).map((failure, index) => {
          const [tone, outcome] = OUTCOMES[failure.onFail];
          return (
            <details open={index === 0}>
              <summary>
                <span class="rule">
                  <code>{failure.column ?? "whole row"}</code> <b>{failure.check}</b>{" "}
                  {outcome && <Badge tone={tone}>{outcome}</Badge>}
                  <span class="muted">{shorten(failure.message, 300)}</span>
                </span>
                <span class="meter">
                  <i class={tone} style={{ width: percent(failure.rows / maxRows) }} />
                </span>
                <span class="count">
                  {grouped(failure.rows)} <small>{share(failure.rows, last.read)}</small>
                </span>
              </summary>
              <SampleRows
                sample={failure.sample ?? exampleOf(failure, last.sensitive)}
                total={failure.rows}
              />
            </details>
          );
        })}
      </FilteredList>
      {failures.length > MAX_FAILURES && (
        <p class="muted">And {plural(failures.length - MAX_FAILURES, "rarer rule")}.</p>
      )}
    </>
  );
}

/** Rows that were not quarantined have no sample, so this shows the example kept in the history. */
function exampleOf(
  { column, example: { source, line, value } }: Failure,
  sensitive: readonly string[],
): Sample {
  return {
    columns: [{ name: column ?? "value", isFailing: true, isHidden: value === null && sensitive.length > 0 }],
    omitted: 0,
    rows: [{ source, line, cells: [value] }],
  };
}

function SampleRows({ sample: { columns, rows, omitted }, total }: { sample: Sample; total: number }): VNode {
  return (
    <div class="sample">
      <div class="scroll">
        <table>
          <thead>
            <tr>
              {columns.map(({ name }) => (
                <th>{name}</th>
              ))}
              <th>Where</th>
            </tr>
          </thead>
          <tbody>
            {rows.map(({ source, line, cells }) => (
              <tr>
                {columns.map(({ isFailing, isHidden }, index) => (
                  <td class={isFailing ? "blamed" : undefined}>
                    {cells[index] ? printable(cells[index]) : <em>{isHidden ? "hidden" : "empty"}</em>}
                  </td>
                ))}
                <td class="muted">{printable(placeOf({ source: basename(source), line }))}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="muted">
        {rows.length} of {plural(total, "row")}
        {omitted > 0 && `, without ${plural(omitted, "further column")}`}
      </p>
    </div>
  );
}
