import {
  asString,
  boundMethod,
  Dict,
  define,
  fail,
  fromJs,
  HostObject,
  isTruthy,
  type Kwargs,
  type Method,
  Module,
  methodsOf,
  table,
  toText,
  type Value,
  wrongType,
} from "../../jinja/index.js";
import { id } from "../../sql/sql.js";

export const CTE_PREFIX = "__dbt__cte__";

const PARTS = ["database", "schema", "identifier"] as const;
type Part = (typeof PARTS)[number];
type Policy = Record<Part, boolean>;
const ALL_PARTS: Policy = { database: true, schema: true, identifier: true };

export interface RelationFields extends Partial<Record<Part, string | null>> {
  type?: string | null;
  quote?: Partial<Policy>;
  include?: Partial<Policy>;
  /** SQL that stands in the name's place, such as the path of a source's file. */
  external?: string;
  /** Makes it print as a query of some of its rows, followed by an alias, which may be "". */
  filter?: { where: string; alias: string };
}

/** The name of a table or view, which prints as SQL. */
export class Relation extends HostObject {
  readonly typeName = "Relation";
  readonly database: string | null;
  readonly schema: string | null;
  readonly identifier: string | null;
  readonly type: string | null;
  readonly quote: Policy;
  readonly include: Policy;
  readonly external: string | undefined;
  readonly filter: RelationFields["filter"];

  constructor(fields: RelationFields) {
    super();
    this.database = fields.database ?? null;
    this.schema = fields.schema ?? null;
    this.identifier = fields.identifier ?? null;
    this.type = fields.type ?? null;
    this.quote = amended(ALL_PARTS, fields.quote);
    this.include = amended(ALL_PARTS, fields.include);
    this.external = fields.external;
    this.filter = fields.filter;
  }

  with(changes: RelationFields): Relation {
    const quote = amended(this.quote, changes.quote);
    const include = amended(this.include, changes.include);
    return new Relation({ ...this, ...changes, quote, include });
  }

  override attribute(name: string): Value | undefined {
    switch (name) {
      case "database":
      case "schema":
      case "identifier":
      case "type":
        return this[name];
      case "name":
      case "table":
        return this.identifier;
      case "is_table":
      case "is_view":
      case "is_cte":
      case "is_materialized_view":
        return name === `is_${this.type}`;
      case "path":
        return new Dict(PARTS.map((part) => [part, this[part]]));
      case "quote_policy":
        return fromJs(this.quote);
      case "include_policy":
        return fromJs(this.include);
      case "metadata":
        return fromJs({ type: this.typeName });
    }
    return boundMethod(METHODS, this, name) ?? relationClass.attribute(name);
  }

  /** Packages recognize a relation by `is mapping` and its `metadata`. */
  override get isMapping(): boolean {
    return true;
  }

  override fingerprint(): string {
    return `Relation ${JSON.stringify([this.toString(), this.type])}`;
  }

  override repr(): string {
    return `<Relation ${this}>`;
  }

  override toString(): string {
    if (!this.filter) return this.render();
    return `(select * from ${this.render()} where ${this.filter.where}) ${this.filter.alias}`.trimEnd();
  }

  /** The name alone. */
  render(): string {
    if (this.external) return this.external;
    let text = "";
    for (const part of PARTS) {
      const name = this[part];
      if (name !== null && this.include[part])
        text += (text && ".") + (this.quote[part] ? id(name).text : name);
    }
    return text;
  }
}

function amended(policy: Policy, changes: Partial<Policy> | undefined): Policy {
  if (!changes) return policy;
  const { database = policy.database, schema = policy.schema, identifier = policy.identifier } = changes;
  return { database, schema, identifier };
}

function nameOf(value: Value | undefined): string | null {
  return value === undefined || value === null ? null : toText(value);
}

/** The parts that a dict or the keywords of a call mention. */
function partsOf<T>(source: Value | Kwargs | undefined, read: (value: Value) => T): Partial<Record<Part, T>> {
  if (source === undefined || source === null) return {};
  if (!(source instanceof Dict || source instanceof Map))
    return wrongType(source as Value, "Expected a dict");
  const given = PARTS.filter((part) => source.has(part));
  return Object.fromEntries(given.map((part) => [part, read(source.get(part) ?? null)]));
}

function policyOf(source: Value | Kwargs | undefined): Partial<Policy> {
  return partsOf(source, (value) => (value === null ? undefined : isTruthy(value)));
}

function changesOf(options: Kwargs): RelationFields {
  const unknown = [...options.keys()].find(
    (key) => !["path", "type", "quote_policy", "include_policy"].includes(key),
  );
  if (unknown) fail(`A relation has no setting '${unknown}'.`);
  return {
    ...partsOf(options.get("path"), nameOf),
    ...(options.has("type") && { type: nameOf(options.get("type")) }),
    quote: policyOf(options.get("quote_policy")),
    include: policyOf(options.get("include_policy")),
  };
}

const method = methodsOf<Relation>();
const BY_PART = ["database?", "schema?", "identifier?"] as const;

function policyMethod(policy: "quote" | "include"): Method<Relation> {
  return method(BY_PART, (relation, database = null, schema = null, identifier = null) =>
    relation.with({ [policy]: policyOf(fromJs({ database, schema, identifier })) }),
  );
}

const METHODS: ReadonlyMap<string, Method<Relation>> = table({
  render: method([], (relation) => relation.render()),
  quote: policyMethod("quote"),
  include: policyMethod("include"),
  quoted: method(["identifier"], (_, name) => id(toText(name)).text),
  incorporate: method(["**changes"], (relation, changes) => relation.with(changesOf(changes))),
  replace_path: method(["**parts"], (relation, parts) => relation.with(partsOf(parts, nameOf))),
  without_identifier: method([], (relation) =>
    relation.with({ identifier: null, include: { identifier: false } }),
  ),
  information_schema: method(["view_name?"], ({ database, quote }, view) => {
    const unquoted = { ...quote, schema: false, identifier: false };
    return new Relation({
      database,
      schema: "INFORMATION_SCHEMA",
      identifier: nameOf(view),
      quote: unquoted,
    });
  }),
  matches: method(BY_PART, (relation, database, schema, identifier) =>
    [database, schema, identifier].every((name, index) => !name || name === relation[PARTS[index] as Part]),
  ),
  relation_max_name_length: method([], () => 63),
  get: method(
    ["key", "default?"],
    (relation, key, fallback = null) => relation.attribute(toText(key)) ?? fallback,
  ),
});

/** `api.Relation`. */
export const relationClass: Module = new Module("Relation", {
  create: define(
    "create",
    [...BY_PART, "type?", "**options"],
    (database, schema, identifier, type, options) => {
      const path = { database: nameOf(database), schema: nameOf(schema), identifier: nameOf(identifier) };
      return new Relation({ ...changesOf(options), ...path, type: nameOf(type) });
    },
  ),
  add_ephemeral_prefix: define(
    "add_ephemeral_prefix",
    ["name"],
    (name) => CTE_PREFIX + asString(name, "The name"),
  ),
  Table: "table",
  View: "view",
  CTE: "cte",
  MaterializedView: "materialized_view",
});
