import * as z from "zod/mini";

/** The parts of the Open Data Contract Standard 3.x that bear on a gate. Other keys are kept, to be listed. */

const text = z.nullish(z.string());
const flag = z.nullish(z.boolean());
const scalar = z.union([z.string(), z.number(), z.boolean()]);
const values = z.nullish(z.array(z.nullable(scalar)));
const names = z.union([z.string(), z.array(z.string())]);

function listOf<Item extends z.ZodMiniType>(item: Item): z.ZodMiniType<z.output<Item>[]> {
  return z.pipe(
    z.nullish(z.array(item)),
    z.transform((list) => list ?? []),
  );
}

const customProperties = listOf(z.looseObject({ property: text, value: z.optional(z.unknown()) }));

const quality = z.looseObject({
  id: text,
  name: text,
  description: text,
  type: text,
  severity: text,
  unit: text,
  metric: text,
  rule: text,
  query: text,
  engine: text,
  validValues: values,
  arguments: z.nullish(
    z.looseObject({
      validValues: values,
      missingValues: values,
      pattern: text,
      properties: z.nullish(z.array(z.string())),
    }),
  ),
});

const relationship = z.looseObject({ type: text, from: z.nullish(names), to: names });

const element = {
  name: z.string(),
  id: text,
  physicalName: text,
  physicalType: text,
  logicalType: text,
  description: text,
  quality: listOf(quality),
  relationships: listOf(relationship),
  customProperties,
};

const property = z.looseObject({
  ...element,
  required: flag,
  unique: flag,
  primaryKey: flag,
  classification: text,
  semanticType: text,
  primaryKeyPosition: z.nullish(z.number()),
  logicalTypeOptions: z.nullish(z.record(z.string(), z.unknown())),
  enum: listOf(z.union([scalar, z.looseObject({ value: scalar })])),
});

const object = z.looseObject({ ...element, properties: listOf(property) });

export const odcsShape = z.looseObject({
  apiVersion: z.string().check(z.regex(/^v?3\./, "crivo reads the versions 3.x of the standard")),
  version: z.nullish(scalar),
  schema: listOf(object),
  servers: listOf(z.looseObject({ encoding: text })),
  slaDefaultElement: text,
  slaProperties: listOf(z.looseObject({ property: z.string(), unit: text, element: text })),
  customProperties,
});

export type Odcs = z.output<typeof odcsShape>;
export type OdcsObject = z.output<typeof object>;
export type Property = z.output<typeof property>;
export type Quality = z.output<typeof quality>;
export type Relationship = z.output<typeof relationship>;

/** The standard's descriptive keys. Any other key that crivo does not read is a typo or a new rule. */
const DESCRIPTIVE = new Set(
  `businessName tags authoritativeDefinitions dataGranularityDescription partitioned partitionKeyPosition
  encryptedName transformSourceObjects transformLogic transformDescription examples criticalDataElement
  synonyms context deprecated`.split(/\s+/),
);

export function unreadKeys(given: object, kind: "object" | "property"): string[] {
  const { shape } = kind === "object" ? object : property;
  return Object.keys(given).filter((key) => !Object.hasOwn(shape, key) && !DESCRIPTIVE.has(key));
}

/** The name that a table or column has in files and databases. */
export function storedName({ name, physicalName }: OdcsObject | Property): string {
  return physicalName ?? name;
}

/** Finds an object or property by any of the names that the standard lets a reference use. */
export function named<T extends OdcsObject | Property>(elements: readonly T[], name: string): T | undefined {
  return (
    elements.find((each) => each.name === name) ??
    elements.find((each) => each.id === name || each.physicalName === name)
  );
}

/** What the standard has no word for comes as a custom property named `crivo`, in a contract's own keys. */
export function ownSettings(owner: Odcs | OdcsObject | Property): Record<string, unknown> {
  const given = owner.customProperties.filter(({ property }) => property === "crivo");
  return Object.fromEntries(given.flatMap(({ value }) => Object.entries(Object(value))));
}
