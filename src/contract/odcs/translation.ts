import type { ColumnType } from "../../sql/column-type.js";
import { fold, quotedList } from "../../text.js";
import type { ContractInput, ContractPath, Problem } from "../model.js";
import { isClose } from "../shape-problems.js";
import { named, type OdcsObject, type Property, storedName } from "./shape.js";

export type TableRule = NonNullable<ContractInput["rules"]>[number];

const RULE_KEYS =
  `required unique primaryKey classification quality enum relationships logicalType physicalType
  logicalTypeOptions minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern
  format timezone defaultTimezone`.split(/\s+/);

/** A property, as the column that it becomes. */
export interface Field {
  property: Property;
  /** Its place in the file. */
  at: ContractPath;
  name: string;
  type: ColumnType;
  /** The column's keys, in a contract's own words. `parseContract` checks them. */
  column: Record<string, unknown> & { timezone?: string };
}

/** What one object of the file has become so far, and what in it cannot run. */
export class Translation {
  readonly fields: Field[] = [];
  readonly rules: { rule: TableRule; at: ContractPath }[] = [];
  readonly notRun: { what: string; at: ContractPath }[] = [];
  /** Rules that were meant to stop rows, and would stop none. */
  readonly faults: Problem[] = [];
  private readonly ruleNames = new Set<string>();
  /** How many properties answer to each folded name. */
  private readonly namesakes = new Map<string, number>();

  constructor(readonly object: OdcsObject) {
    for (const property of object.properties) {
      for (const name of new Set([property.name, storedName(property)].map(fold)))
        this.namesakes.set(name, (this.namesakes.get(name) ?? 0) + 1);
    }
  }

  /** Whether a header with the property's logical name could mean another property too. */
  isAmbiguous({ name }: Property): boolean {
    return this.namesakes.get(fold(name)) !== 1;
  }

  /** The standard lets rules go unnamed or share a name, so a repeated one gets a number. */
  add(rule: TableRule, at: ContractPath): void {
    let name = rule.name;
    for (let count = 2; this.ruleNames.has(name); count++) name = `${rule.name}_${count}`;
    this.ruleNames.add(name);
    this.rules.push({ rule: { ...rule, name }, at });
  }

  skip(what: string, at: ContractPath): void {
    this.notRun.push({ what, at });
  }

  refuse(message: string, path: ContractPath): void {
    this.faults.push({ path, message });
  }

  /** Lists keys that crivo does not read. A misspelt rule, such as `requred`, is refused. */
  skipKeys(keys: readonly string[], owner: string, at: ContractPath): void {
    for (const key of keys.filter((each) => !RULE_KEYS.includes(each))) {
      const meant = RULE_KEYS.find((known) => isClose(known.toLowerCase(), key.toLowerCase()));
      if (meant) this.refuse(`${owner} has the unknown key "${key}". Did you mean "${meant}"?`, at);
    }
    if (keys.length > 0) this.skip(`${quotedList(keys)} of ${owner}`, at);
  }

  field(name: string): Field | undefined {
    const wanted = named(this.object.properties, name);
    return this.fields.find(({ property }) => property === wanted);
  }
}
