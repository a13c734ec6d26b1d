import type { Value, ValueKind } from "../../runtime/engine.js";

const KINDS: [ValueKind, RegExp][] = [
  ["integer", /^(tinyint|smallint|integer|bigint)$/],
  ["decimal", /^decimal/],
  ["float", /^(real|double)$/],
  ["boolean", /^boolean$/],
  ["date", /^date$/],
  ["time", /^time(\(\d+\))?$/],
  ["timestamptz", /^timestamp.* with time zone$/],
  ["timestamp", /^timestamp/],
];

export function kindOf(type: string): ValueKind {
  return KINDS.find(([, pattern]) => pattern.test(type))?.[0] ?? "other";
}

/** `JSON.parse`, but integers past 2^53 come as text, with all their digits. */
export function parseExactly(json: string): unknown {
  return JSON.parse(
    json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
      /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
    ),
  );
}

const TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(\.\d+)?(?: (.+))?$/;

/** Writes a time as the other engines do: no trailing zeros, and instants in UTC. */
export function toValue(value: Value, kind: ValueKind): Value {
  if (kind === "time" && value !== null) return String(value).replace(/(\.\d*[1-9])0*$|\.0*$/, "$1");
  const match = kind.startsWith("timestamp") && TIME.exec(String(value));
  if (!match) return value;
  const [, day, clock, digits = "", zone] = match;
  const fraction = digits.replace(/\.?0*$/, "");
  if (zone === undefined) return `${day} ${clock}${fraction}`;
  const local = Date.parse(`${day}T${clock}Z`);
  const instant = new Date(local - offsetAt(local - offsetAt(local, zone), zone));
  return `${instant.toISOString().slice(0, 19).replace("T", " ")}${fraction}+00`;
}

function offsetAt(instant: number, zone: string): number {
  const text = /^(UTC$|[+-])/.test(zone)
    ? zone
    : new Date(instant).toLocaleString("en", { timeZone: zone, timeZoneName: "longOffset" });
  const [, sign = "+", hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)/.exec(text) ?? [];
  return Number(`${sign}60000`) * (60 * Number(hours) + Number(minutes));
}
