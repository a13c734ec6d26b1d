import { UsageError } from "../errors.js";
import { type Token, wordOf } from "./script.js";
import { type Literal, type Sql, sql } from "./sql.js";

export type Parameter = Literal | Date | readonly (Literal | Date)[];

/** The values of `$1`, `$2` and so on, or of names such as `$day`. */
export type Parameters = readonly Parameter[] | Readonly<Record<string, Parameter>>;

/** Puts each value in its parameter's place, as one escaped literal. A `$1` in a string or comment is no token. */
export function bindParameters(statements: readonly Token[][], params: Parameters): Token[][] {
  if (typeof params !== "object")
    throw new UsageError('"params" takes a list for $1, or an object for $name.');
  const isList = Array.isArray(params);
  const values = new Map<string, unknown>(
    Object.entries(params).map(([key, value]) => [isList ? String(Number(key) + 1) : key, value]),
  );
  const unused = new Set(isList ? values.keys() : []);
  const bound = statements.map((tokens) => {
    const nameAt = (index: number): string | undefined => {
      const next = tokens[index + 1];
      return tokens[index]?.text === "$" && next?.lead === "" && /^[\p{L}\d_]/u.test(next.text)
        ? next.text
        : undefined;
    };
    return tokens.flatMap((token, index) => {
      const name = nameAt(index);
      if (name === undefined) return nameAt(index - 1) === undefined ? token : [];
      const value = values.get(name);
      if (value === undefined)
        throw new UsageError(`The query has $${name}, but "params" has no value for it.`);
      unused.delete(name);
      const before = tokens
        .slice(Math.max(0, index - 2), index)
        .map(wordOf)
        .join(" ");
      return { lead: `${token.lead} `, text: `${literalOf(value, name, before === "in (").text} ` };
    });
  });
  const [spare] = unused;
  if (spare !== undefined)
    throw new UsageError(`"params" has a value for $${spare}, which the query does not use.`);
  return bound;
}

function literalOf(value: unknown, name: string, isInList: boolean): Sql {
  if (!Array.isArray(value)) return scalarOf(value, name);
  const items = value.map((item) => scalarOf(item, name));
  if (!isInList) return sql`(array[${items}])`;
  if (items.length === 0) throw new UsageError(`$${name} is an empty list, which "in" does not take.`);
  return sql`${items}`;
}

function scalarOf(value: unknown, name: string): Sql {
  // The brackets keep a string from joining its neighbour, or from naming a file after `from`.
  if (typeof value === "string") return sql`(${value})`;
  if (typeof value === "number" && !Number.isFinite(value))
    return sql`cast(${String(value)} as double precision)`;
  if (value === null || ["number", "bigint", "boolean"].includes(typeof value))
    return sql`${value as Literal}`;
  if (value instanceof Date && !Number.isNaN(value.getTime()))
    return sql`cast(${value.toISOString().replace("T", " ").replace("Z", "+00:00")} as timestamp with time zone)`;
  throw new UsageError(
    `$${name} takes text, a number, true or false, null, a valid Date, or a list of these.`,
  );
}
