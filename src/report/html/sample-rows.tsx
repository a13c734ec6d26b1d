import type { ComponentChildren, VNode } from "preact";
import { plural } from "../../text.js";
import { placeOf, printable } from "../terminal.js";
import type { Sample } from "./samples.js";

/** What a reader would miss: spaces at either end or in a row, other kinds of space, and characters with no shape. */
const UNSEEN = /((?<![^ ]) | (?![^ ])|(?! )[\p{Z}\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}])/u;

const MARKS: Record<string, [mark: string, name: string]> = {
  " ": ["space", "space"],
  "\t": ["tab", "tab"],
  "\n": ["LF", "line feed"],
  "\r": ["CR", "carriage return"],
  "\u00a0": ["NBSP", "no-break space"],
  "\u200b": ["ZWSP", "zero-width space"],
};

export function SampleRows({
  sample: { columns, rows, omitted },
  caption,
  shortPath = String,
}: {
  sample: Sample;
  caption: string;
  shortPath?: (input: string) => string;
}): VNode {
  return (
    <>
      <div class="scroll">
        <table>
          <thead>
            <tr>
              {rows[0]?.place && <th>Where</th>}
              {columns.map(({ name }) => (
                <th>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ place, cells }) => (
              <tr>
                {place && (
                  <td class="place">
                    <Path text={placeOf({ ...place, source: shortPath(place.source) })} />
                  </td>
                )}
                {columns.map(({ isFailing, blank }, index) => (
                  <td class={isFailing ? "blamed" : undefined}>
                    {cells[index] ? (
                      withMarks(cells[index])
                    ) : (
                      <em>{cells[index] === "" ? "empty" : blank}</em>
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="caption muted">
        {caption}
        {omitted > 0 && `, without ${plural(omitted, "further column")}`}
      </p>
    </>
  );
}

/** A path that wraps after its slashes. */
function Path({ text }: { text: string }): VNode {
  return (
    <>
      {printable(text)
        .split(/(?<=\/)/)
        .map((part, index) => [index > 0 && <wbr />, part])}
    </>
  );
}

function withMarks(text: string): ComponentChildren {
  return text.split(UNSEEN).map((part, index) => {
    if (index % 2 === 0) return part;
    const code = `U+${part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    const [mark, name] = MARKS[part] ?? [code, code];
    return <mark title={name}>{mark}</mark>;
  });
}
