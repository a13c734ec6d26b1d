import { type Document, isPair, visit } from "yaml";
import { UsageError } from "../../errors.js";
import { quotedList } from "../../text.js";
import { contractError, type Origin, parseContract, parseShape } from "../contract.js";
import type { Contract, ContractPath } from "../model.js";
import { addProperty } from "./property.js";
import { addQuality } from "./quality.js";
import { addRelationship } from "./relationships.js";
import { addServiceLevels } from "./service-levels.js";
import {
  named,
  type Odcs,
  type OdcsObject,
  odcsShape,
  ownSettings,
  type Property,
  storedName,
  unreadKeys,
} from "./shape.js";
import { type Field, Translation } from "./translation.js";

/** Keys whose numbers are names, codes or exact limits, so that `01` or `1.10` must stay as written. */
const AS_WRITTEN =
  /^(name|physicalName|id|version|enum|(valid|missing)Values|(exclusiveM|m)(in|ax)imum|multipleOf|pattern|must\w+)$/;

export function keepNumbers(document: Document): void {
  visit(document, {
    Scalar(_, node, ancestors) {
      const keys = ancestors.filter(isPair).map((pair) => String(pair.key));
      if (typeof node.value === "number" && AS_WRITTEN.test(keys.findLast((key) => key !== "value") ?? ""))
        node.value = node.source;
    },
  });
}

/** One object of an Open Data Contract Standard file, as a contract. What cannot run is in its `notRun`. */
export function parseOdcs(input: unknown, objectName: string | undefined, origin: Origin): Contract {
  const { dir, locate } = origin;
  const odcs = parseShape(odcsShape, input, origin);
  const object = chosenObject(odcs, objectName, locate(["schema"]));
  const at = ["schema", odcs.schema.indexOf(object)];
  if (object.properties.length === 0)
    throw new UsageError(
      `${locate(at)}: ${object.name} has no properties. List its columns under "properties".`,
    );
  const { fields, rules, notRun, faults } = translate(odcs, object, at);
  if (faults.length > 0) throw contractError(faults, origin);
  const duplicate = fields.find((field) => fields.find(({ name }) => name === field.name) !== field);
  if (duplicate)
    throw new UsageError(`${locate(duplicate.at)}: two properties are named "${duplicate.name}".`);

  const key = fields
    .filter(({ property }) => property.primaryKey)
    .sort((a, b) => (a.property.primaryKeyPosition ?? 0) - (b.property.primaryKeyPosition ?? 0));
  const encodings = [...new Set(odcs.servers.flatMap((server) => server.encoding ?? []))];
  const { rules: ownRules = [], read, ...own } = { ...ownSettings(odcs), ...ownSettings(object) };
  const contract = {
    name: storedName(object),
    ...(object.description && { description: object.description }),
    ...(odcs.version && { version: String(odcs.version) }),
    ...(key.length > 0 && { key: key.map(({ name }) => name) }),
    ...own,
    read: { ...(encodings.length === 1 && { encoding: encodings[0] }), ...Object(read) },
    columns: Object.fromEntries(
      fields.map(({ name, column, property }) => [name, { ...column, ...ownSettings(property) }]),
    ),
    rules: [...rules.map(({ rule }) => rule), ...[ownRules].flat()],
  };
  const placeOf = ([part, which]: ContractPath): ContractPath | undefined => {
    if (part === "rules") return rules[Number(which)]?.at;
    return part === "columns" ? fields.find(({ name }) => name === which)?.at : undefined;
  };
  const columnOrder = fields.map(({ name }) => name);
  return {
    ...parseContract(contract, { dir, columnOrder, locate: (path) => locate(placeOf(path) ?? at) }),
    notRun: notRun.map(({ what, at }) => `Not run, ${locate(at)}: ${what}.`),
  };
}

function chosenObject({ schema }: Odcs, name: string | undefined, where: string): OdcsObject {
  const [first] = schema;
  if (!first)
    throw new UsageError(`${where}: this contract has no schema, so it says nothing about rows. Add one.`);
  const object = name === undefined ? schema.length === 1 && first : named(schema, name);
  if (object) return object;
  const cause =
    name === undefined ? "this contract describes several objects" : `there is no object "${name}"`;
  throw new UsageError(
    `${where}: ${cause}. Choose one of ${quotedList(schema.map((each) => each.name))} by adding it to the file's name, as in FILE#${first.name}.`,
  );
}

function translate(odcs: Odcs, object: OdcsObject, at: ContractPath): Translation {
  const translation = new Translation(object);
  for (const [index, property] of object.properties.entries())
    addProperty(translation, property, [...at, "properties", index]);
  const addRules = (owner: OdcsObject | Property, place: ContractPath, field?: Field): void => {
    for (const [index, rule] of owner.quality.entries())
      addQuality(translation, rule, [...place, "quality", index], field);
    for (const [index, relationship] of owner.relationships.entries())
      addRelationship(translation, odcs, relationship, [...place, "relationships", index], field);
  };
  for (const field of translation.fields) addRules(field.property, field.at, field);
  addRules(object, at);
  addServiceLevels(translation, odcs);
  translation.skipKeys(unreadKeys(object, "object"), object.name, at);
  return translation;
}
