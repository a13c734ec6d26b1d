import type { ColumnType } from "../../sql/column-type.js";
import type { ContractInput, ContractPath } from "../model.js";
import type { OdcsObject, Property } from "./shape.js";

export type TableRule = NonNullable<ContractInput["rules"]>[number];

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

  constructor(readonly object: OdcsObject) {}

  /** The standard lets rules go unnamed or share a name, so a repeated one gets a number. */
  add(rule: TableRule, at: ContractPath): void {
    let name = rule.name;
    for (let count = 2; this.rules.some((other) => other.rule.name === name); count++)
      name = `${rule.name}_${count}`;
    this.rules.push({ rule: { ...rule, name }, at });
  }

  skip(what: string, at: ContractPath): undefined {
    this.notRun.push({ what, at });
  }

  field(name: string): Field | undefined {
    return (
      this.fields.find(({ property }) => property.name === name) ??
      this.fields.find(({ property }) => property.id === name || property.physicalName === name)
    );
  }
}
