import { type ArithmeticOperator, Float, LIMITS, type Value } from "../../jinja/index.js";

/** A number from the database. It prints as it came, and sums and products stay exact. */
export class Decimal extends Float {
  override readonly typeName = "Decimal";

  constructor(private readonly text: string) {
    super(Number(text));
  }

  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const [a, b] = (reflected ? [other, this] : [this, other]).map(scaled);
    if (!a || !b) return undefined;
    if (operator === "*") return decimalOf(a.units * b.units, a.scale + b.scale);
    if (operator !== "+" && operator !== "-") return undefined;
    const scale = Math.max(a.scale, b.scale);
    const units = (side: Scaled): bigint => side.units * 10n ** BigInt(scale - side.scale);
    return decimalOf(operator === "+" ? units(a) + units(b) : units(a) - units(b), scale);
  }

  override repr(): string {
    return `Decimal('${this.text}')`;
  }

  override toString(): string {
    return this.text;
  }
}

interface Scaled {
  units: bigint;
  scale: number;
}

function scaled(value: Value): Scaled | undefined {
  if (!(value instanceof Decimal || typeof value === "number" || typeof value === "bigint")) return undefined;
  const [whole, digits, fraction = ""] = /^(-?\d+)(?:\.(\d+))?$/.exec(String(value)) ?? [];
  if (!whole || whole.length > LIMITS.integerDigits) return undefined;
  return { units: BigInt(digits + fraction), scale: fraction.length };
}

function decimalOf(units: bigint, scale: number): Decimal {
  const digits = String(units < 0 ? -units : units).padStart(scale + 1, "0");
  const unsigned = scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits;
  return new Decimal((units < 0 ? "-" : "") + unsigned);
}
