const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const FULL = new Intl.NumberFormat("en", { maximumSignificantDigits: 6 });

/** A number short enough for an axis. */
export function brief(value: number): string {
  const size = Math.abs(value);
  return size >= 1e15 || (size > 0 && size < 1e-4) ? value.toExponential(1) : COMPACT.format(value);
}

export function figure(value: number): string {
  return Math.abs(value) >= 1e15 ? brief(value) : FULL.format(value);
}

export function formatTime(instant: string): string {
  return `${instant.slice(0, 10)} ${instant.slice(11, 16)} UTC`;
}

export function percent(share: number): string {
  return `${Number((100 * share).toFixed(2))}%`;
}
