import { callValue, define, fail, HostObject, repr, type Value } from "../../jinja/index.js";
import { digits, floorDivide, SECOND } from "./timedelta.js";

/** A fixed offset, or a zone of the IANA database. */
export class Zone extends HostObject {
  readonly typeName = "timezone";

  private constructor(
    readonly name: string,
    /** How far the clock is ahead of UTC at an instant. */
    readonly offsetAt: (instant: bigint) => bigint,
  ) {
    super();
  }

  static fixed(offset: bigint): Zone {
    return new Zone(offset ? `UTC${offsetText(offset, ":")}` : "UTC", () => offset);
  }

  /** Without a name, the zone of this machine. */
  static named(name?: string): Zone {
    if (name?.toUpperCase() === "UTC") return UTC;
    const clock = offsetFormat(name);
    return new Zone(clock.resolvedOptions().timeZone, (instant) => {
      const text = clock.format(Number(floorDivide(instant, 1000n)));
      return parseOffset(text.slice(text.indexOf("GMT") + 3));
    });
  }

  /** The offset in force when the zone's clock shows this time. */
  offsetFor(clock: bigint): bigint {
    return this.offsetAt(clock - this.offsetAt(clock));
  }

  override attribute(name: string): Value | undefined {
    if (name !== "localize") return name === "zone" ? this.name : undefined;
    return define(name, ["dt"], (time, run) => {
      const isNaive = time instanceof HostObject && time.attribute("tzinfo") === null;
      if (!isNaive) return fail("localize() needs a datetime that has no time zone yet.");
      return callValue(time.attribute("replace") ?? null, [], new Map([["tzinfo", this]]), run);
    });
  }

  override fingerprint(): string {
    return `timezone ${this.name}`;
  }

  override repr(): string {
    return this.name;
  }
}

export const UTC: Zone = Zone.fixed(0n);

function offsetFormat(timeZone: string | undefined): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    return fail(`There is no time zone ${repr(timeZone ?? null)}. Use a name such as 'America/Sao_Paulo'.`);
  }
}

/** Reads `+03`, `-0330` or `+03:30`. Anything without digits, such as `Z`, is UTC. */
export function parseOffset(text: string): bigint {
  const [hours = 0, minutes = 0] = (text.match(/\d\d/g) ?? []).map(Number);
  return BigInt((hours * 60 + minutes) * (text.startsWith("+") ? 60 : -60)) * SECOND;
}

export function offsetText(offset: bigint, separator: string): string {
  const minutes = (offset < 0n ? -offset : offset) / (60n * SECOND);
  return (offset < 0n ? "-" : "+") + digits(minutes / 60n, 2) + separator + digits(minutes % 60n, 2);
}
