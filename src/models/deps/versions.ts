import { UsageError } from "../../errors.js";

const VERSION = /^(>=|<=|>|<|=)?\s*(\d+\.\d+\.\d+)(?:-?([\dA-Za-z][\dA-Za-z.-]*))?(?:\+[\dA-Za-z.-]+)?$/;
const NUMERIC = new Intl.Collator("en", { numeric: true });

interface Version {
  operator: string;
  release: string;
  prerelease: string | undefined;
}

export function isVersion(text: string): boolean {
  return VERSION.test(text);
}

export function isPrerelease(text: string): boolean {
  return parse(text).prerelease !== undefined;
}

/** Orders versions from the oldest. A prerelease comes before its release. */
export function compareVersions(first: string, second: string): number {
  const [a, b] = [parse(first), parse(second)];
  if (a.release !== b.release) return NUMERIC.compare(a.release, b.release);
  if (a.prerelease && b.prerelease) return NUMERIC.compare(a.prerelease, b.prerelease);
  return Number(!a.prerelease) - Number(!b.prerelease);
}

/** Whether a version meets a condition such as `>=1.2.0`. As in dbt, `<2.0.0` also keeps out 2.0.0's prereleases. */
export function satisfies(version: string, condition: string): boolean {
  const { operator, release, prerelease } = parse(condition);
  if (operator === "<" && !prerelease && parse(version).release === release) return false;
  const order = compareVersions(version, condition);
  return operator.includes(order === 0 ? "=" : order < 0 ? "<" : ">");
}

function parse(text: string): Version {
  const [, operator = "=", release, prerelease] = VERSION.exec(text.trim()) ?? [];
  if (!release)
    throw new UsageError(`"${text}" is not a version. Write it as 1.2.0, or as [">=1.2.0", "<2.0.0"].`);
  return { operator, release, prerelease };
}
