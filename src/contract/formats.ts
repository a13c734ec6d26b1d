import type { Dialect } from "../sql/dialect.js";
import { firstOf, join, type Sql, sql } from "../sql/sql.js";

/** The named formats of the rule `is`. */
export const FORMAT_NAMES = ["email", "uuid", "url", "cpf", "cnpj", "cep", "uf"] as const;

export type FormatName = (typeof FORMAT_NAMES)[number];

interface Format {
  noun: string;
  pattern: string;
  /** The weights of the second check digit; the first drops the leading one. */
  weights?: number[];
}

export const FORMATS: Record<FormatName, Format> = {
  email: { noun: "an e-mail address", pattern: String.raw`[^@\s,;<>]+@[^@\s,;<>.]+(\.[^@\s,;<>.]+)+` },
  uuid: { noun: "a UUID", pattern: "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}" },
  url: { noun: "a URL", pattern: String.raw`[a-zA-Z][a-zA-Z0-9+.-]*://[^\s/?#]+([/?#]\S*)?` },
  cep: { noun: "a CEP", pattern: String.raw`\d{2}\.?\d{3}-?\d{3}` },
  uf: {
    noun: "a Brazilian state (UF)",
    pattern: "A[CLMP]|BA|CE|DF|ES|GO|M[AGST]|P[ABEIR]|R[JNORS]|S[CEP]|TO",
  },
  cpf: {
    noun: "a CPF with right check digits",
    pattern: String.raw`\d{3}\.?\d{3}\.?\d{3}-?\d{2}`,
    weights: [11, 10, 9, 8, 7, 6, 5, 4, 3, 2],
  },
  cnpj: {
    noun: "a CNPJ with right check digits",
    pattern: String.raw`[0-9A-Z]{2}\.?[0-9A-Z]{3}\.?[0-9A-Z]{3}/?[0-9A-Z]{4}-?\d{2}`,
    weights: [6, 5, 4, 3, 2, 9, 8, 7, 6, 5, 4, 3, 2],
  },
};

export function hasFormat(text: Sql, name: FormatName, dialect: Dialect): Sql {
  const { pattern, weights } = FORMATS[name];
  const shaped = dialect.matches(text, pattern);
  if (!weights) return shaped;
  const bare = sql`replace(replace(replace(${text}, '.', ''), '-', ''), '/', '')`;
  const valueAt = (position: number): Sql => sql`(${dialect.codePoint(bare, position)} - 48)`;
  const checks = (factors: number[]): Sql => {
    const sum = join(
      factors.map((factor, index) => sql`${factor} * ${valueAt(index + 1)}`),
      " + ",
    );
    return sql`(${sum}) * 10 % 11 % 10 = ${valueAt(factors.length + 1)}`;
  };
  // One digit repeated passes the sums, but is never issued.
  const varied = sql`replace(${bare}, substr(${text}, 1, 1), '') <> ''`;
  return firstOf([[shaped, sql`${checks(weights.slice(1))} and ${checks(weights)} and ${varied}`]], shaped);
}
