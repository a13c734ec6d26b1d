// One file, so that these run in turn: they share a catalog, and the last kills the worker.
import "./conformance.js";
import "./commands.js";
import "./project.js";
import "./failures.js";
