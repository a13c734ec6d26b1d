// The command line imports these together. Each separate import would split the bundle into more files to load.
export { invoke } from "./build.js";
export { docsGenerate } from "./docs.js";
export { sourceFreshness } from "./freshness.js";
export { debug, ls, parse } from "./inspect.js";
export { retry } from "./retry.js";
export { runOperation } from "./run-operation.js";
export { show } from "./show.js";
