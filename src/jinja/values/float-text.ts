/** Python's `repr` of a float. */
export function floatText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  if (Math.abs(value) >= 1e16 || Math.abs(value) < 1e-4) return withTwoDigitExponent(value.toExponential());
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function withTwoDigitExponent(text: string): string {
  return text.replace(/e([+-])(\d)$/, "e$10$2");
}

const MAX_DECIMALS = 100;

/** A finite magnitude with so many decimals. Unlike `toFixed`, an exact half goes to the even digit. */
export function fixed(magnitude: number, decimals: number): string {
  if (magnitude >= 1e21) return `${BigInt(magnitude)}${decimals ? "." : ""}${"0".repeat(decimals)}`;
  const exact = magnitude.toFixed(MAX_DECIMALS);
  if (decimals >= MAX_DECIMALS) return exact + "0".repeat(decimals - MAX_DECIMALS);
  const cut = exact.length - MAX_DECIMALS + decimals;
  const kept = exact.slice(0, cut).replace(/\.$/, "");
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(kept) ? kept : magnitude.toFixed(decimals);
}

/** The same in scientific notation. */
export function scientific(magnitude: number, decimals: number): string {
  const [digits = "", exponent] = magnitude.toExponential(MAX_DECIMALS).split("e");
  const kept = digits.slice(0, decimals + 2).replace(/\.$/, "");
  const staysEven = /^50*$/.test(digits.slice(decimals + 2)) && /[02468]$/.test(kept);
  return withTwoDigitExponent(
    staysEven ? `${kept}e${exponent}` : magnitude.toExponential(Math.min(decimals, MAX_DECIMALS)),
  );
}
