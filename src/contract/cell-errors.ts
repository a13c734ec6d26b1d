import type { Dialect } from "../sql/dialect.js";
import { type Sql, sql } from "../sql/sql.js";

/** The check that a workbook's cell fails when it holds an error, or a formula with no saved value. */
export const CELL_ERROR = "cell_error";

const PATTERN = "#(N/A|GETTING_DATA|[A-Z][A-Z0-9/_]*[!?])";

/** Whether a text is spelled as a spreadsheet's error, such as `#DIV/0!`. */
export function isCellError(text: string): boolean {
  return new RegExp(`^${PATTERN}$`).test(text);
}

export function holdsCellError(text: Sql, dialect: Dialect): Sql {
  return dialect.matches(sql`upper(${text})`, PATTERN);
}
