import type { Sql } from "../sql/sql.js";

/**
 * How text becomes a value of one type. The engine's own casts are quick but change values (`1.5` to 2),
 * so their result is a guess, kept only where it is sure to be right.
 */
export interface Conversion {
  guess(text: Sql): Sql;
  isSure(text: Sql, guess: Sql): Sql;
  /** The value, or NULL when the text has none of this type. Runs only where the guess was not sure. */
  exact(text: Sql): Sql;
  /** Under `round`: the value of a text that is too fine for `exact`. */
  rounded?(text: Sql): Sql;
}
