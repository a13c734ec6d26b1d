import { Dict, fromJs, type Value } from "../../jinja/index.js";
import { PythonObject } from "../builtins/index.js";
import { listOf, type Settings, settingsOf } from "../node.js";

/** dbt's config objects give `none` for a key that they lack, where a dict gives undefined. */
class ConfigObject extends Dict {
  override item(key: Value): Value {
    return super.item(key) ?? null;
  }
}

/** An item of `results`, from the node's entries in the manifest and in run_results.json. */
export function hookResult(node: Settings, result: Settings): PythonObject {
  const config = new ConfigObject((fromJs(node.config) as Dict).entries());
  // Packages expect both of dbt's stages. crivo compiles a node as it runs it, so the first takes no time.
  const timing = listOf(result.timing)
    .map(settingsOf)
    .flatMap((stage) => [{ ...stage, name: "compile", completed_at: stage.started_at }, stage]);
  return new PythonObject({ node: new PythonObject({ ...node, config }), ...result, timing });
}
