import type { ContractPath } from "../model.js";
import { named, type Odcs, type Relationship, storedName } from "./shape.js";
import type { Field, Translation } from "./translation.js";

/** `table.column` by names, or `schema/ID/properties/ID`. Another file's, or a nested property's, is neither. */
const REFERENCE = /^#?(?:\/?schema\/([^/#]+)\/properties\/([^/#]+)|([^./#]+)\.([^./#]+))$/;

function partsOf(reference: string): { object: string; property: string } | undefined {
  const [, objectId, propertyId, object = objectId, property = propertyId] = REFERENCE.exec(reference) ?? [];
  return object && property ? { object, property } : undefined;
}

/** A foreign key becomes a reference to the destination's table of that name. */
export function addRelationship(
  translation: Translation,
  { schema }: Odcs,
  { type, from, to }: Relationship,
  at: ContractPath,
  field?: Field,
): void {
  const skip = (reason: string): void =>
    translation.skip(`the relationship to ${[to].flat().join(", ")}: ${reason}`, at);
  const sources = field
    ? [field]
    : [from ?? []].flat().map((each) => translation.field(partsOf(each)?.property ?? each));
  const targets = [to].flat().flatMap((each) => partsOf(each) ?? []);
  const [first] = targets;
  if ((type ?? "foreignKey") !== "foreignKey") skip(`its type is ${type}, not foreignKey`);
  else if (!first || targets.length < [to].flat().length)
    skip("it lies in another file, or in a nested property");
  else if (!sources.every((source) => source !== undefined))
    skip('its "from" is not a property of this object');
  else if (sources.length !== targets.length || targets.some(({ object }) => object !== first.object))
    skip('"from" and "to" must name as many properties, and "to" those of one object');
  else {
    const target = named(schema, first.object);
    const columns = targets.map(({ property }) => {
      const found = named(target?.properties ?? [], property);
      return found ? storedName(found) : property;
    });
    const table = target ? storedName(target) : first.object;
    const references = { from: sources.map(({ name }) => name), table, to: columns };
    translation.add({ name: `references_${table}`, references }, at);
  }
}
