import { scaleLinear } from "d3-scale";
import type { VNode } from "preact";
import type { Drift, Profile, Statistic } from "../../gate/result.js";
import { measured } from "../../gate/rules/drift.js";
import { plural } from "../../text.js";
import { driftText, formatOf, passingRange } from "./drift-text.js";
import { brief, figure, percent } from "./format.js";
import { Badge, Figure } from "./parts.js";
import { HEIGHT, heightScale, Plot, RunPlot, type Scale, Span, spanScale } from "./plot.js";
import type { Run } from "./table-reports.js";

const MAX_CHARTS = 24;

/** Charts for the last run's outlier and drift checks. */
export function distributions(last: Run, runs: Run[]): VNode[] {
  const profileOf = (column: string): Profile | undefined =>
    last.profiles.find((each) => each.column === column);
  return [
    ...last.drifts.map((drift) => <DriftChart drift={drift} runs={runs} last={last} />),
    ...last.statistics
      .filter(({ spread }) => spread > 0)
      .map((statistic) => <OutlierChart statistic={statistic} profile={profileOf(statistic.column)} />),
    ...last.profiles.filter(({ histogram }) => histogram).map((profile) => <Histogram profile={profile} />),
  ].slice(0, MAX_CHARTS);
}

function widthScale(values: readonly number[]): Scale {
  return scaleLinear([Math.min(...values), Math.max(...values)], [0, 1]);
}

function marksOf(x: Scale): [number, string][] {
  return x.ticks(4).map((tick) => [x(tick), brief(tick)]);
}

function Histogram({
  profile: { column, histogram = [], quantiles = [], nullShare },
}: {
  profile: Profile;
}): VNode {
  const [least = 0, median = 0, greatest = 0] = [quantiles[0], quantiles[10], quantiles[20]];
  const [x, y] = [widthScale([least, greatest]), heightScale(histogram)];
  const step = 1 / histogram.length;
  const nulls = nullShare > 0 ? `; ${percent(nullShare)} NULL` : "";
  return (
    <Figure
      title={[<code>{column}</code>, " in good rows"]}
      caption={`Median ${figure(median)}, from about ${figure(least)} to ${figure(greatest)}${nulls}.`}
    >
      <Plot label={`Histogram of ${column}`} y={y} format={percent} marks={marksOf(x)}>
        {histogram.map((share, bin) => (
          <rect
            class="value"
            x={percent(bin * step)}
            width={percent(0.88 * step)}
            y={y(share).toFixed(1)}
            height={(HEIGHT - y(share)).toFixed(1)}
            rx={1}
          >
            <title>{`${figure(x.invert(bin * step))} to ${figure(x.invert((bin + 1) * step))}: ${percent(share)}`}</title>
          </rect>
        ))}
      </Plot>
    </Figure>
  );
}

function OutlierChart({ statistic, profile }: { statistic: Statistic; profile?: Profile }): VNode {
  const { column, rule, centre, spread, limit, count } = statistic;
  const [low, high] = [centre - limit * spread, centre + limit * spread];
  const { quantiles = [], outliers = [] } = profile ?? {};
  const [least = centre, greatest = centre] = [quantiles[0], quantiles.at(-1)];
  const x = widthScale([low, high, least, greatest, ...outliers]).nice(8);
  const between = (from: number, to: number): { x: string; width: string } => ({
    x: percent(x(from)),
    width: percent(Math.max(x(to) - x(from), 0.008)),
  });
  const caption = `Passes between ${figure(low)} and ${figure(high)} (shaded): ${limit} deviations from the ${rule === "mad" ? "median" : "mean"} of ${plural(count, "value")}.`;
  return (
    <Figure title={[<code>{column}</code>, " outliers"]} caption={caption}>
      <Plot label={`Outliers of ${column} against the passing range`} marks={marksOf(x)}>
        <rect class="band" {...between(low, high)} height={HEIGHT} />
        <rect class="value" {...between(least, greatest)} y={HEIGHT / 2 - 28} height={56} rx={2}>
          <title>{`Good rows: ${figure(least)} to ${figure(greatest)}`}</title>
        </rect>
        {/* Scattered up and down, so that equal values do not hide each other. */}
        {outliers.map((value, index) => (
          <circle
            class="warn"
            cx={percent(x(value))}
            cy={HEIGHT / 2 + (((index * index * 37) % 83) - 40)}
            r={3.5}
          >
            <title>{`Outlier: ${figure(value)}`}</title>
          </circle>
        ))}
      </Plot>
    </Figure>
  );
}

function DriftChart({ drift, runs, last }: { drift: Drift; runs: Run[]; last: Run }): VNode {
  const { check, column, of } = drift;
  const shown = runs.filter((run) => measured(run, drift) !== undefined);
  const measure = (run: Run): number => measured(run, drift) ?? 0;
  const [low, high] = passingRange(drift);
  const format = formatOf(drift);
  const quartiles = (run: Run): number[] => {
    const quantiles =
      of === "median" || of === "mean" ? run.profiles.find((each) => each.column === column)?.quantiles : [];
    return [quantiles?.[5] ?? measure(run), quantiles?.[15] ?? measure(run)];
  };
  const hasDrifted = (run: Run): boolean => run.objections.some((objection) => objection.check === check);
  const y = spanScale([low, high, ...shown.map(measure), ...shown.flatMap(quartiles)]);
  const name = of.replace("_", " ");
  return (
    <Figure
      title={[
        <code>{column ?? "row count"}</code>,
        " drift ",
        <Badge tone={hasDrifted(last) ? "bad" : "good"}>{hasDrifted(last) ? "drifted" : "steady"}</Badge>,
      ]}
      caption={`The ${driftText(last, drift, hasDrifted(last))}. The allowed range is shaded: ${format(low)} to ${format(high)}.`}
    >
      <RunPlot
        label={`The ${name} in each run, with the middle half of the values`}
        runs={shown}
        format={of === "null_share" ? percent : brief}
        y={y}
        draw={(run) => {
          const [from = 0, to = 0] = quartiles(run);
          const [kind, level] = [hasDrifted(run) ? "bad" : "value", y(measure(run)).toFixed(1)];
          return {
            title: `${name} ${format(measure(run))}`,
            shape: [
              <Span y={y} from={from} to={to} kind={`${kind} faint`} />,
              <line class={`level ${kind}`} x2="100%" y1={level} y2={level} />,
            ],
          };
        }}
      >
        <Span y={y} from={low} to={high} kind="band" />
      </RunPlot>
    </Figure>
  );
}
