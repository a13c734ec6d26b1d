import { columnNames } from "../../sql/column-type.js";
import { duckdbDialect } from "../../sql/duckdb-dialect.js";
import { significant, wordOf } from "../../sql/script.js";
import { allOf, anyOf, id, raw, type Sql, sql } from "../../sql/sql.js";
import { quotedList, shorten } from "../../text.js";
import { literalProblem, type Scalar, typedLiteral } from "../literals.js";
import type { ContractPath } from "../model.js";
import { GOOD_ROWS } from "../row-rules.js";
import { isClose } from "../shape-problems.js";
import { BEYOND_RE2_REASON, wholeValuePattern } from "./patterns.js";
import { type Quality, storedName } from "./shape.js";
import type { Field, TableRule, Translation } from "./translation.js";

const OPERATORS: Record<string, string> = {
  mustBe: "=",
  mustNotBe: "<>",
  mustBeGreaterThan: ">",
  mustBeGreaterOrEqualTo: ">=",
  mustBeLessThan: "<",
  mustBeLessOrEqualTo: "<=",
  mustBeBetween: "between",
  mustNotBeBetween: "not between",
};

const METRICS = ["rowCount", "duplicateValues", "nullValues", "missingValues", "invalidValues"];

/** Version 3.0 has other names for the metrics. */
const RENAMED: Record<string, string> = {
  nullCheck: "nullValues",
  duplicateCount: "duplicateValues",
  validValues: "invalidValues",
};

interface Measure {
  /** The number, over the batch's good rows. */
  value: Sql;
  /** For a count of faulty rows: the rule that finds each one, for a limit of none. */
  perRow?: Omit<TableRule, "name">;
}

/** Why a rule cannot run. */
type Reason = string;

/** A rule that allows no faulty row quarantines each. Any other limit applies to the whole batch. */
export function addQuality(
  translation: Translation,
  quality: Quality,
  at: ContractPath,
  field?: Field,
): void {
  const given = quality.metric ?? quality.rule ?? undefined;
  const metric = given && Object.hasOwn(RENAMED, given) ? RENAMED[given] : given;
  const kind = quality.type ?? impliedType(quality);
  const label = quality.name ?? quality.id ?? metric ?? kind;
  const measure = measureOf(translation, { ...quality, type: kind, metric }, field);
  const limits = limitsOf(quality, typeof measure === "object" && measure.perRow !== undefined);
  const warns = /^(warn|info)/i.test(quality.severity ?? "") ? { on_fail: "warn" as const } : {};
  if (typeof measure === "string" || typeof limits === "string") {
    const reason = typeof measure === "string" ? measure : limits;
    const rule = `the rule ${label}${field ? ` on ${field.name}` : ""}`;
    if (warns.on_fail || !isMeantToRun(kind, metric)) translation.skip(`${rule}: ${reason}`, at);
    else translation.refuse(`${rule} cannot run: ${reason}. Mend it, or give it "severity: warning".`, at);
    return;
  }
  if (measure.perRow && limits.some((limit) => /^<?= 0(\.0*)?$/.test(limit))) {
    translation.add({ name: label, ...measure.perRow, ...warns }, at);
    return;
  }
  const isShare = quality.unit === "percent" && kind === "library";
  const value = isShare ? sql`100e0 * (${measure.value}) / nullif(count(*), 0)` : measure.value;
  translation.add(
    {
      name: field && !quality.name && !quality.id ? `${field.name}.${label}` : label,
      description: `${kind === "sql" ? "the query's result" : metric} must be ${limits.join(" and ")}${isShare ? " percent" : ""}`,
      aggregate: allOf(limits.map((limit) => sql`(${value}) ${raw(limit)}`)).text,
      ...warns,
    },
    at,
  );
}

/** Whether the rule is SQL or one of the standard's metrics, however misspelt, and so not left to people or another engine. */
function isMeantToRun(kind: string, metric = ""): boolean {
  if (kind !== "library") return kind === "sql";
  return METRICS.some((known) => isClose(known.toLowerCase(), metric.toLowerCase()));
}

function impliedType({ query, metric, rule }: Quality): string {
  if (query) return "sql";
  return (metric ?? rule) ? "library" : "text";
}

/** Each operator as the end of a SQL condition. A count of faults with no operator allows none. */
function limitsOf(quality: Quality, countsFaults: boolean): string[] | Reason {
  const limits: string[] = [];
  for (const [key, given] of Object.entries(quality).filter(([key]) => key.startsWith("must"))) {
    const operator = OPERATORS[key];
    const numbers = [given].flat().map((each) => String(typeof each === "boolean" ? Number(each) : each));
    if (!operator) return `the standard has no operator ${key}`;
    if (
      numbers.length !== (operator.endsWith("between") ? 2 : 1) ||
      numbers.some((each) => literalProblem(each, "float"))
    )
      return `${key} takes ${operator.endsWith("between") ? "two numbers" : "a number"}`;
    limits.push(`${operator} ${numbers.join(" and ")}`);
  }
  if (limits.length > 0) return limits;
  return countsFaults ? ["= 0"] : "it has no operator, such as mustBe";
}

function measureOf(translation: Translation, quality: Quality, field: Field | undefined): Measure | Reason {
  const { type, metric, unit } = quality;
  if (type === "sql") return queryMeasure(translation, quality.query ?? "", field);
  if (type === "text") return `it is only words ("${shorten(quality.description?.trim() ?? "", 60)}")`;
  if (type !== "library") return `it is for another engine (${quality.engine ?? type})`;
  if (unit && unit !== "rows" && unit !== "percent") return `its unit is ${unit}, not rows or percent`;
  if (metric === "rowCount") return { value: sql`count(*)` };
  if (metric === "duplicateValues") {
    const fields = quality.arguments?.properties?.map((name) => translation.field(name)) ?? [field];
    if (fields.length === 0 || !fields.every((each) => each !== undefined))
      return "arguments.properties must name properties of the object";
    const columns = columnNames(fields);
    const filled = sql`filter (where ${allOf(columns.map((column) => sql`${column} is not null`))})`;
    return {
      value: sql`count(*) ${filled} - count(distinct (${columns})) ${filled}`,
      perRow: { unique: fields.map(({ name }) => name) },
    };
  }
  if (!METRICS.includes(metric ?? "")) return "crivo knows no such metric";
  if (!field) return "it belongs under a property";
  const cell = cellCondition(quality, field);
  if (typeof cell === "string") return cell;
  return {
    value: sql`count(*) filter (where not ${cell.holds})`,
    perRow: { column: field.name, sql: cell.holds.text, description: cell.description },
  };
}

function cellCondition(quality: Quality, field: Field): { holds: Sql; description: string } | Reason {
  const { missingValues, validValues = quality.validValues, pattern } = quality.arguments ?? {};
  const value = id(field.name);
  const listed = (values: readonly (Scalar | null)[]): string => quotedList(values.map(String));
  if (quality.metric === "nullValues" || (quality.metric === "missingValues" && !missingValues))
    return { holds: sql`(${value} is not null)`, description: "must have a value" };
  if (quality.metric === "missingValues" && missingValues) {
    // An empty field is NULL.
    const empty = missingValues.some((each) => each === null || each === "") ? [sql`${value} is null`] : [];
    const isMissing = anyOf([...empty, isListed(field, missingValues)]);
    return { holds: sql`(not ${isMissing})`, description: `must not be any of ${listed(missingValues)}` };
  }
  if (!validValues && !pattern) return "it has neither arguments.validValues nor arguments.pattern";
  const whole = pattern && wholeValuePattern(pattern);
  if (whole === undefined && pattern) return BEYOND_RE2_REASON;
  const conditions = [
    ...(validValues ? [isListed(field, validValues)] : []),
    ...(whole ? [duckdbDialect.matches(sql`cast(${value} as varchar)`, whole)] : []),
  ];
  const demands = [validValues && `be one of ${listed(validValues)}`, pattern && `match ${pattern}`];
  return {
    holds: sql`(${value} is null or ${allOf(conditions)})`,
    description: `must ${demands.filter(Boolean).join(" and ")}`,
  };
}

/** Never NULL. A listed value that is not of the column's type cannot be in it. */
function isListed({ name, type, column }: Field, values: readonly (Scalar | null)[]): Sql {
  const literals = values.flatMap((value) =>
    value === null || literalProblem(value, type)
      ? []
      : typedLiteral(value, type, column.timezone, duckdbDialect),
  );
  return literals.length > 0 ? sql`coalesce(${id(name)} in (${literals}), false)` : sql`false`;
}

/** The query sees the good rows under each of the object's names, and their columns under each of a property's. */
function queryMeasure(
  { object, fields }: Translation,
  query: string,
  field: Field | undefined,
): Measure | Reason {
  const text = query
    .replace(/"?\$?\{(object|table|model)\}"?/g, () => id(storedName(object)).text)
    .replace(/"?\$?\{(property|column|field)\}"?/g, (mark) => (field ? id(field.name).text : mark))
    .replace(/[\s;]+$/, "");
  const bare = [...significant(text)].map(wordOf).join(" ");
  if (!/^[\s(]*(select|with|from)\b/i.test(bare) || bare.includes(";"))
    return "its query must be a single select";
  const aliases = fields
    .filter(({ column }) => column.header)
    .map(({ name, property }) => sql`${id(name)} as ${id(property.name)}`);
  const rows = sql`select ${[...columnNames(fields), ...aliases]} from ${GOOD_ROWS}`;
  const names = new Set([storedName(object), object.name].map((name) => name.toLowerCase()));
  const tables = [...names].map((name) => sql`${id(name)} as (${rows})`);
  return { value: sql`cast((with ${tables} select * from (${raw(text)}\n) as dq_query) as double)` };
}
