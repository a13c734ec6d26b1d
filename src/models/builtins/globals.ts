import { createHash } from "node:crypto";
import {
  asString,
  Dict,
  define,
  fail,
  iterate,
  LimitedRun,
  Module,
  type Run,
  returnFromMacro,
  table,
  toText,
  type Value,
  ValueSet,
  wrongType,
} from "../../jinja/index.js";
import { columnClass } from "./column.js";
import { itertoolsModule, zipped } from "./itertools.js";
import { reModule } from "./re.js";
import { relationClass } from "./relation.js";
import { orDefault, SERIALIZERS, SQL_FILTERS, YAML_FILTERS } from "./serialization.js";
import { datetimeModule, pytzModule } from "./time-modules.js";

/** The release of dbt whose behaviour is followed. Packages branch on it. */
export const DBT_VERSION = "1.11.0";

const RAISERS = [
  "raise_compiler_error",
  "raise_database_error",
  "raise_not_implemented",
  "raise_fail_fast_error",
];

/** `parsing` is dbt's first render, which only collects `ref` and `config`; `native` is for values in YAML. */
export function newRun({ parsing = false, native = false } = {}): Run {
  return new LimitedRun({ lenient: parsing, filters: native ? YAML_FILTERS : SQL_FILTERS });
}

/** The names that are the same for every node of a project. */
export function builtinGlobals({
  warn,
}: {
  warn(message: string, name: "JinjaLogWarning"): void;
}): ReadonlyMap<string, Value> {
  const exceptions = new Module("exceptions", {
    ...Object.fromEntries(
      RAISERS.map((name) => [name, define(name, ["msg", "node?"], (message) => fail(toText(message)))]),
    ),
    warn: define("warn", ["msg", "node?"], (message) => {
      warn(toText(message), "JinjaLogWarning");
      return "";
    }),
  });
  return table<Value>({
    ...SERIALIZERS,
    exceptions,
    return: returnFromMacro,
    dbt_version: DBT_VERSION,
    api: new Module("api", { Relation: relationClass, Column: columnClass }),
    modules: new Module("modules", {
      re: reModule,
      datetime: datetimeModule,
      pytz: pytzModule,
      itertools: itertoolsModule,
    }),
    local_md5: define("local_md5", ["value"], (value, run) =>
      createHash("md5")
        .update(asString(run.weigh(value), "What is hashed"))
        .digest("hex"),
    ),
    zip: define("zip", ["*lists", "default?"], (lists, fallback = null, run) =>
      orDefault(fallback, () => zipped(lists, run)),
    ),
    zip_strict: define("zip_strict", ["*lists"], (lists, run) => zipped(lists, run)),
    set: define("set", ["value", "default?"], (value, fallback = null, run) =>
      run.weigh(orDefault(fallback, () => new ValueSet(iterate(value)))),
    ),
    set_strict: define("set_strict", ["value"], (value, run) => run.weigh(new ValueSet(iterate(value)))),
    diff_of_two_dicts: define("diff_of_two_dicts", ["dict_a", "dict_b"], difference),
  });
}

/** The items of each list in the first dict that the second lacks, regardless of letter case. */
function difference(first: Value, second: Value): Dict {
  const lists = (dict: Value): [Value, Value][] =>
    dict instanceof Dict ? dict.entries() : wrongType(dict, "Expected a dict");
  const folded = (value: Value): string => toText(value).toLowerCase();
  const known = new Map(
    lists(second).map(([key, items]) => [folded(key), new Set(iterate(items).map(folded))]),
  );
  const lacking = lists(first).map(([key, items]): [Value, Value[]] => [
    key,
    iterate(items).filter((item) => !known.get(folded(key))?.has(folded(item))),
  ]);
  return new Dict(lacking.filter(([key, items]) => items.length || !known.has(folded(key))));
}
