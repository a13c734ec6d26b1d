export { Column } from "./column.js";
export { DateTime } from "./datetime.js";
export { builtinGlobals, DBT_VERSION, newRun } from "./globals.js";
export { builtinMacros } from "./macros/index.js";
export { PythonObject } from "./python-object.js";
export { CTE_PREFIX, Relation } from "./relation.js";
export { executeResult, ResultTable, resultStore } from "./results.js";
export { pythonLiteral } from "./serialization.js";
