import { type Block, findBlocks } from "../../../jinja/index.js";
import { CROSS_DATABASE_MACROS } from "./cross-database.js";
import { DATE_MACROS } from "./dates.js";
import { MATERIALIZATION_MACROS } from "./materializations.js";
import { NODE_MACROS } from "./nodes.js";
import { STATEMENT_MACROS } from "./statements.js";
import { TEST_MACROS } from "./tests.js";
import { TRINO_MACROS } from "./trino.js";

/** The macros of the package `dbt`. */
export function builtinMacros(): Block[] {
  const source = [
    CROSS_DATABASE_MACROS,
    DATE_MACROS,
    MATERIALIZATION_MACROS,
    NODE_MACROS,
    STATEMENT_MACROS,
    TEST_MACROS,
    TRINO_MACROS,
  ].join("\n");
  return findBlocks(source, "<built-in>", ["macro"]).map((block) => ({ ...block, internal: true }));
}
