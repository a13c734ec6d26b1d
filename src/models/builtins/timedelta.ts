import {
  type ArithmeticOperator,
  asNumber,
  calculate,
  define,
  Float,
  HostObject,
  integer,
  type Value,
} from "../../jinja/index.js";

/** Times and durations are counted in microseconds. */
export const SECOND = 1_000_000n;
export const DAY = 86_400n * SECOND;

export function floorDivide(amount: bigint, unit: bigint): bigint {
  return amount / unit - (amount % unit < 0n ? 1n : 0n);
}

export function digits(value: number | bigint, count: number): string {
  return String(value).padStart(count, "0");
}

export class TimeDelta extends HostObject {
  readonly typeName = "timedelta";

  constructor(readonly length: bigint) {
    super();
  }

  private get parts(): Record<"days" | "seconds" | "microseconds", number> {
    const days = floorDivide(this.length, DAY);
    const rest = this.length - days * DAY;
    return { days: Number(days), seconds: Number(rest / SECOND), microseconds: Number(rest % SECOND) };
  }

  override attribute(name: string): Value | undefined {
    if (name === "days" || name === "seconds" || name === "microseconds") return this.parts[name];
    return name === "total_seconds" ? () => new Float(Number(this.length) / Number(SECOND)) : undefined;
  }

  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const length = integer(this.length);
    if (other instanceof TimeDelta) {
      if (operator === "*" || operator === "**") return undefined;
      const result = calculate(length, operator, integer(other.length));
      return operator === "/" || operator === "//" ? result : deltaOf(result);
    }
    const scales = operator === "*" || (!reflected && (operator === "/" || operator === "//"));
    return scales && (typeof other === "number" || other instanceof Float)
      ? deltaOf(calculate(length, operator, other))
      : undefined;
  }

  override compare(other: Value): number | undefined {
    return other instanceof TimeDelta ? Number(this.length - other.length) : undefined;
  }

  override get isTruthy(): boolean {
    return this.length !== 0n;
  }

  override fingerprint(): string {
    return this.repr();
  }

  override repr(): string {
    const given = Object.entries(this.parts).filter(([, amount]) => amount);
    return `datetime.timedelta(${given.map((part) => part.join("=")).join(", ") || 0})`;
  }

  override toString(): string {
    const { days, seconds, microseconds } = this.parts;
    const clock = [
      Math.floor(seconds / 3600),
      digits(Math.floor(seconds / 60) % 60, 2),
      digits(seconds % 60, 2),
    ];
    const fraction = microseconds ? `.${digits(microseconds, 6)}` : "";
    return (days ? `${days} day${Math.abs(days) === 1 ? "" : "s"}, ` : "") + clock.join(":") + fraction;
  }
}

function deltaOf(microseconds: Value): TimeDelta {
  return new TimeDelta(
    typeof microseconds === "bigint"
      ? microseconds
      : BigInt(Math.round(asNumber(microseconds, "A duration"))),
  );
}

const UNITS = [DAY, SECOND, 1n, 1000n, 60n * SECOND, 3600n * SECOND, 7n * DAY];

export const timedelta = define(
  "timedelta",
  ["days?", "seconds?", "microseconds?", "milliseconds?", "minutes?", "hours?", "weeks?"],
  (...amounts) => {
    const parts = UNITS.map((unit, index) => calculate(integer(unit), "*", (amounts[index] ?? 0) as Value));
    return new TimeDelta(parts.reduce((total: bigint, part) => total + deltaOf(part).length, 0n));
  },
);
