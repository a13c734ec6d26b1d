/** SQL text in which every outside value is already escaped. */
export class Sql {
  constructor(readonly text: string) {}
}

export type Literal = string | number | bigint | boolean | null;

/** Builds SQL. Fragments are spliced in, anything else becomes a literal, and an array a comma list. */
export function sql(
  strings: TemplateStringsArray,
  ...values: (Sql | Literal | readonly (Sql | Literal)[])[]
): Sql {
  return new Sql(strings.reduce((text, piece, index) => text + render(values[index - 1] ?? null) + piece));
}

/** The only way in for SQL that a contract, recipe or model author wrote. */
export function raw(text: string): Sql {
  return new Sql(text);
}

/** An author's expression, closed on a line of its own so that a trailing comment ends first. */
export function authoredSql(text: string): Sql {
  return raw(`(${text}\n)`);
}

/** A quoted name. Several parts make a qualified one; a dot inside a part stays a dot. */
export function id(...parts: (string | undefined)[]): Sql {
  const present = parts.filter((part) => part !== undefined);
  return new Sql(present.map((part) => `"${part.replaceAll('"', '""')}"`).join("."));
}

export function join(fragments: readonly Sql[], separator: string): Sql {
  return new Sql(fragments.map((fragment) => fragment.text).join(separator));
}

export function allOf(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? sql`true` : sql`(${join(conditions, " and ")})`;
}

export function anyOf(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? sql`false` : sql`(${join(conditions, " or ")})`;
}

export function unionAll(queries: readonly Sql[]): Sql {
  return join(queries, "\nunion all\n");
}

/** The result of the first branch whose condition holds, else `otherwise`. */
export function firstOf(branches: readonly (readonly [when: Sql, then: Sql])[], otherwise = sql`null`): Sql {
  if (branches.length === 0) return otherwise;
  const cases = branches.map(([when, then]) => sql`when ${when} then ${then}`);
  return sql`case ${join(cases, " ")} else ${otherwise} end`;
}

function render(value: Sql | Literal | readonly (Sql | Literal)[]): string {
  if (value instanceof Sql) return value.text;
  if (value !== null && typeof value === "object") return value.map(render).join(", ");
  if (typeof value === "string") return quote(value);
  // A bare negative number after a minus sign would open a comment.
  return String(value).startsWith("-") ? `(${value})` : String(value);
}

function quote(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  // Engines stop reading a statement at a NUL.
  return text.includes("\0") ? `(${quoted.replaceAll("\0", "' || chr(0) || '")})` : quoted;
}
