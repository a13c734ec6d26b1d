// One file, so that these run in turn: they share a catalog, and the last kills the worker.
import "./commands.js";
import "./protocol.js";
import "./earlier-loads.js";
import "./merge.js";
import "./lifecycle.js";
import "./queries.js";
import "./parquet.js";
import "./project.js";
import "./conformance.js";
import "./failures.js";
