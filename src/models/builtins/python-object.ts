import { Dict, fromJs, type Value } from "../../jinja/index.js";

/** What is a Python object in dbt, such as a run's result: its fields, and `to_dict()`. */
export class PythonObject extends Dict {
  constructor(fields: Record<string, unknown>) {
    super(Object.entries(fields).map(([name, value]) => [name, fromJs(value)]));
  }

  override attribute(name: string): Value | undefined {
    return name === "to_dict" ? () => new Dict(this.entries()) : super.attribute(name);
  }
}
