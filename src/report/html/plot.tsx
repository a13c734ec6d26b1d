import { type ScaleContinuousNumeric, scaleLinear, scaleLog } from "d3-scale";
import type { ComponentChildren, VNode } from "preact";
import { brief, percent } from "./format.js";
import type { Run } from "./table-reports.js";

// Widths are percentages and heights are pixels, so a chart fills any screen while its text keeps its size.

export const HEIGHT = 132;

export type Scale = ScaleContinuousNumeric<number, number>;

/** From zero up to the largest value. */
export function heightScale(values: readonly number[]): Scale {
  return scaleLinear([0, Math.max(...values) || 1], [HEIGHT, 0]).nice(3);
}

/** A scale that covers the values: logarithmic if they lie far apart, otherwise linear. */
export function spanScale(values: readonly number[]): Scale {
  const [least, greatest] = [Math.min(...values), Math.max(...values)];
  return least > 0 && greatest > 100 * least
    ? scaleLog([least, greatest], [HEIGHT, 0]).nice()
    : scaleLinear([Math.min(0, least), Math.max(0, greatest)], [HEIGHT, 0]).nice(3);
}

interface PlotProps {
  /** Says in words what the chart shows. */
  label: string;
  y?: Scale;
  format?: (value: number) => string;
  /** Labels along the bottom, each at a share of the width. */
  marks: [at: number, text: string][];
  children: ComponentChildren;
}

export function Plot({ label, y, format = brief, marks, children }: PlotProps): VNode {
  return (
    <div class={y ? "plot scaled" : "plot"}>
      <svg role="img" aria-label={label} width="100%" height={HEIGHT + 22}>
        {y?.ticks(3).map((tick) => (
          <g class="tick" transform={`translate(0 ${y(tick).toFixed(1)})`}>
            <line x2="100%" />
            <text x={-8} dy="0.35em" text-anchor="end">
              {format(tick)}
            </text>
          </g>
        ))}
        <line class="axis" x2="100%" y1={HEIGHT} y2={HEIGHT} />
        {marks.map(([at, text]) => (
          <text x={percent(at)} y={HEIGHT + 18} text-anchor={anchorAt(at)}>
            {text}
          </text>
        ))}
        {children}
      </svg>
    </div>
  );
}

/** Keeps a label near either edge inside the plot. */
function anchorAt(share: number): "start" | "middle" | "end" {
  if (share < 0.03) return "start";
  return share > 0.97 ? "end" : "middle";
}

/** A plot with a slot for each run, which `draw` fills as a drawing of its own. */
export function RunPlot({
  runs,
  draw,
  children,
  ...plot
}: Omit<PlotProps, "marks" | "children"> & {
  runs: Run[];
  draw(run: Run): { title: string; shape: ComponentChildren };
  children?: ComponentChildren;
}): VNode {
  const isOneDay = runs[0]?.finishedAt.slice(0, 10) === runs.at(-1)?.finishedAt.slice(0, 10);
  const when = (run?: Run): string =>
    (isOneDay ? run?.finishedAt.slice(11, 19) : run?.finishedAt.slice(0, 10)) ?? "";
  const slot = 1 / runs.length;
  const width = Math.min(0.7 * slot, 0.09);
  return (
    <Plot
      {...plot}
      marks={[
        [0, when(runs[0])],
        [1, when(runs.at(-1))],
      ]}
    >
      {children}
      {runs.map((run, index) => {
        const { title, shape } = draw(run);
        return (
          <svg
            class="run"
            x={percent((index + 0.5) * slot - width / 2)}
            width={percent(width)}
            height={HEIGHT}
          >
            <title>{`${run.finishedAt.slice(0, 19).replace("T", " ")} UTC, ${run.status}: ${title}`}</title>
            {shape}
          </svg>
        );
      })}
    </Plot>
  );
}

/** A bar between two values of the scale, as wide as the drawing that holds it. */
export function Span({ y, from, to, kind }: { y: Scale; from: number; to: number; kind: string }): VNode {
  const height = Math.max(Math.abs(y(from) - y(to)), from === to ? 0 : 1.5);
  const bottom = Math.max(y(from), y(to));
  return (
    <rect class={kind} width="100%" y={(bottom - height).toFixed(1)} height={height.toFixed(1)} rx={1.5} />
  );
}
