import { type ColumnType, isNumeric, isTemporal } from "../../sql/column-type.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import type { ContractPath } from "../model.js";
import { ISO } from "../times.js";
import { BEYOND_RE2_REASON, dateFormat, wholeValuePattern } from "./patterns.js";
import { ownSettings, type Property, storedName, unreadKeys } from "./shape.js";
import type { Field, Translation } from "./translation.js";

const BOUNDS: Record<string, string> = {
  minimum: "min",
  maximum: "max",
  exclusiveMinimum: "gt",
  exclusiveMaximum: "lt",
};
const LENGTHS: Record<string, string> = { minLength: "min_length", maxLength: "max_length" };
const TEXT_FORMATS: Record<string, string> = { email: "email", uuid: "uuid", uri: "url", url: "url" };

/** The logical type that a physical one implies, for a property that gives no other. */
const IMPLIED: [RegExp, string][] = [
  [/^((tiny|small|big)?(int|serial)(eger|\d+)?|long)\b/, "integer"],
  [/^(decimal|numeric|number|float|double|real)/, "number"],
  [/^bool/, "boolean"],
  [/^(timestamp|datetime)/, "timestamp"],
  [/^date/, "date"],
  [/^time(?!tz|.*with time zone)/, "time"],
];

/** Adds a property's column, with the rules that its own keys and its type's options declare. */
export function addProperty(translation: Translation, property: Property, at: ContractPath): void {
  const name = storedName(property);
  if (property.semanticType === "measure") {
    translation.skip(`${name}, a measure, which no file holds`, at);
    return;
  }
  const type = typeOf(property);
  const length = /^n?(var)?char\w*[([](\d+)/i.exec(property.physicalType ?? "")?.[2];
  const allowed = property.enum.map((item) => (typeof item === "object" ? item.value : item));
  const column: Field["column"] = {
    type,
    nullable: !property.required && !property.primaryKey,
    ...(property.description && { description: property.description }),
    ...(name !== property.name && !translation.isAmbiguous(property) && { header: [name, property.name] }),
    ...(isClassified(property) && { sensitive: true }),
    ...(length && type === "text" && { max_length: Number(length) }),
    ...(allowed.length > 0 && { in: allowed }),
    ...(type === "timestamptz" && { timezone: "UTC" }),
  };
  const keys = translation.object.properties.filter(({ primaryKey }) => primaryKey);
  if (property.unique && !(property.primaryKey && keys.length === 1)) column.unique = true;
  const field: Field = { property, at, name, type, column };
  translation.fields.push(field);

  const unread = unreadKeys(property, "property");
  if (type === "text" && (property.logicalType ?? "string") !== "string")
    translation.skip(`the type ${property.logicalType} of ${name}, which is kept as text`, at);
  for (const [option, value] of Object.entries(property.logicalTypeOptions ?? {})) {
    if (value !== null && !applyOption(translation, field, option, value)) unread.push(option);
  }
  translation.skipKeys(unread, name, at);
}

/** A nested property is kept as text in its parent's cell, so its classification is the parent's too. */
function isClassified(part: unknown): boolean {
  if (typeof part !== "object" || part === null) return false;
  const { classification } = part as Partial<Property>;
  return !/^(public|internal|none|)$/i.test(classification ?? "") || Object.values(part).some(isClassified);
}

function typeOf({ logicalType, physicalType, logicalTypeOptions }: Property): ColumnType {
  const physical = physicalType?.toLowerCase() ?? "";
  const implied = IMPLIED.find(([pattern]) => pattern.test(physical))?.[1];
  const logical = logicalType ?? implied;
  if (logical === "integer" || logical === "boolean" || logical === "time") return logical;
  if (logical === "number") {
    const [, precision, scale = 0] =
      /^(?:decimal|numeric|number) ?[([](\d+)(?:, ?(\d+))?/.exec(physical) ?? [];
    if (precision) return `decimal(${Number(precision)},${Number(scale)})`;
    return implied === "integer" ? "integer" : "float";
  }
  if (logical !== "date" && logical !== "timestamp") return "text";
  const { format = "", timezone, defaultTimezone } = logicalTypeOptions ?? {};
  const letters = String(format).replace(/'[^']*'/g, "");
  // Version 3.0 has no timestamp, and calls one a date.
  if (logical === "date" && implied !== "timestamp" && !/[Hh]/.test(letters)) return "date";
  const isZoned =
    defaultTimezone ||
    /[ZXx]/.test(letters) ||
    /(?<!n)tz|with time zone|offset/.test(physical) ||
    !(physical || format);
  return (timezone ?? isZoned) ? "timestamptz" : "timestamp";
}

/** Returns whether the option is one that crivo knows for this type. */
function applyOption(translation: Translation, field: Field, option: string, value: unknown): boolean {
  const { column, name, type, property, at } = field;
  const options = property.logicalTypeOptions ?? {};
  const set = (key: string | undefined, setting: unknown): boolean => {
    if (key && setting !== undefined) column[key] = setting;
    return key !== undefined && setting !== undefined;
  };
  const demand = (description: string, holds: Sql): true => {
    translation.add({ name: option, column: name, description, sql: holds.text }, at);
    return true;
  };

  if (option === "enum") return set("in", value);
  if (Object.hasOwn(BOUNDS, option) && (isNumeric(type) || isTemporal(type) || type === "time")) {
    // In version 3.0 an exclusive bound is a flag on the plain one.
    const exclusive = option.replace(/^m/, "exclusiveM");
    return typeof value === "boolean" || set(BOUNDS[options[exclusive] === true ? exclusive : option], value);
  }
  if (type === "time" && option === "format")
    return (
      /^HH:mm(:ss(\.S+)?)?$/.test(String(value)) ||
      set("date_format", dateFormat(String(value), /^%[HI](?!.*%z)/))
    );
  if (isTemporal(type)) {
    if (option === "defaultTimezone" && type === "timestamptz") return set("timezone", value);
    if (option !== "format") return option === "timezone" || option === "defaultTimezone";
    const format = dateFormat(String(value));
    return set("date_format", format && /^%Y-%m-%d($|[ T]%H:%M)/.test(format) ? ISO : format);
  }
  if (isNumeric(type) && option === "multipleOf" && Number(value) > 0) {
    const exact = (number: Sql): Sql => sql`cast(${number} as decimal(38, 12))`;
    // A float's shortest text is the number that the file had.
    const remainder = sql`${exact(sql`cast(${id(name)} as varchar)`)} % ${exact(sql`${String(value)}`)}`;
    return demand(`must be a multiple of ${value}`, sql`${remainder} = 0`);
  }
  if (isNumeric(type) && option === "format") {
    const [, sign, bits] = /^([iu])(8|16|32|64|128)$/.exec(String(value)) ?? [];
    if (!bits) return value === "f32" || value === "f64";
    const span = 2n ** BigInt(Math.min(Number(bits), 64));
    const [least, most] = sign === "u" ? [0n, span - 1n] : [-span / 2n, span / 2n - 1n];
    return demand(`must fit ${value}`, sql`${id(name)} between ${least} and ${most}`);
  }
  if (type !== "text" || (property.logicalType ?? "string") !== "string") return false;
  if (option === "format")
    return Object.hasOwn(TEXT_FORMATS, String(value)) && set("is", TEXT_FORMATS[String(value)]);
  if (option !== "pattern") return Object.hasOwn(LENGTHS, option) && set(LENGTHS[option], value);
  if (!set("pattern", ownSettings(property).pattern ?? wholeValuePattern(String(value)))) {
    const advice = 'Rewrite it, or give another "pattern" in the custom property "crivo"';
    translation.refuse(`a rule on ${name} cannot run: ${BEYOND_RE2_REASON}. ${advice}.`, at);
  }
  return true;
}
