import { UsageError } from "../../errors.js";
import { displayName, type Node, type Settings } from "../node.js";

/** How each of dbt-duckdb's formatters writes a field, and a doubled mark that stands for itself. */
const FIELDS: Record<string, RegExp> = {
  newstyle: /\{\{|\}\}|\{\w+\}/g,
  oldstyle: /%%|%\(\w+\)[sd]/g,
  template: /\$\$|\$\{\w+\}|\$\w+/g,
};

/** The SQL that reads a DuckDB source with an `external_location`: a quoted path or a function call. */
export function externalSource(source: Node): string | undefined {
  const { name, identifier, schema, database, meta, config } = source;
  const fields: Settings = { name, identifier, schema, database, ...meta, ...config };
  const { external_location: pattern, formatter = "newstyle" } = fields;
  if (typeof pattern !== "string") return undefined;
  const refuse = (cause: string): never => {
    throw new UsageError(`${source.original_file_path}: source ${displayName(source)}: ${cause}.`);
  };
  const field =
    FIELDS[String(formatter)] ?? refuse(`formatter is newstyle, oldstyle or template, not "${formatter}"`);
  const location = pattern.replace(field, (match) => {
    const key = /\w+/.exec(match)?.[0];
    if (key === undefined) return match.charAt(0);
    return String(fields[key] ?? refuse(`external_location names ${match}. Add "${key}" to its meta`));
  });
  return location.includes("(") || location.startsWith("'")
    ? location
    : `'${location.replaceAll("'", "''")}'`;
}
