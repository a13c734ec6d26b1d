import { SettingsError } from "../settings-error.js";

/** Refuses a text such as `1.500` among a column's real numbers, which say nothing of how it is written. */
export function ambiguousText(where: string, column: string): SettingsError {
  return new SettingsError(
    `${where}: the column "${column}" has a number stored as text, and its mark is ambiguous`,
    'Set decimal: "." or decimal: "," under "read".',
    { code: "ambiguous", columns: [column] },
  );
}
