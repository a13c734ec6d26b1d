import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { codeOf, messageOf, UsageError } from "../errors.js";
import { type Origin, parseContract } from "./contract.js";
import type { Contract, ContractPath } from "./model.js";

/** Keys whose values are compared with cells, so that `01` or `1.10` must stay as written. */
const VALUE_KEYS = new Set([
  "in",
  "not_in",
  "null_values",
  "header",
  "skip_rows",
  "gt",
  "min",
  "lt",
  "max",
  "with",
]);

/** Reads a contract of crivo's or an ODCS file. `FILE#NAME` picks one of an ODCS file's objects. */
export async function readContract(address: string): Promise<Contract> {
  const [, path = address, object] = /^(.+\.(?:ya?ml|json))#([^/\\]+)$/i.exec(address) ?? [];
  const bytes = await readFile(path).catch((error) => {
    const cause = codeOf(error) === "ENOENT" ? "no such file" : messageOf(error);
    throw new UsageError(
      `Cannot read the contract ${path}: ${cause}. "crivo init transactions" writes one to start from.`,
    );
  });
  if (!isUtf8(bytes)) throw new UsageError(`${path}: the contract is not UTF-8. Save it again as UTF-8.`);
  const source = bytes.toString();
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, merge: true, prettyErrors: false, stringKeys: true });
  const at = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${path}:${line}:${col}`;
  };
  const [error] = document.errors;
  if (error) {
    const hint = error.code === "BAD_DQ_ESCAPE" ? " Write patterns in single quotes." : "";
    throw new UsageError(`${at(error.pos[0])}: ${error.message}.${hint}`);
  }
  keepSpellings(document, at);
  const origin: Origin = { dir: dirname(resolve(path)), locate: (where) => at(offsetOf(document, where)) };
  if (document.has("apiVersion") || document.get("kind") === "DataContract") {
    const { keepNumbers, parseOdcs } = await import("./odcs/odcs.js");
    keepNumbers(document);
    return parseOdcs(toData(document, path), object, origin);
  }
  if (object !== undefined)
    throw new UsageError(`${path} is no ODCS file, so it has one table. Leave out #${object}.`);
  const columns = document.get("columns");
  const written = isMap(columns) ? columns.items.map((pair) => String(pair.key)) : [];
  return parseContract(toData(document, path), {
    ...origin,
    columnOrder: written.length > 0 && !written.includes("<<") ? written : undefined,
  });
}

function toData(document: Document, path: string): unknown {
  try {
    return document.toJS({ maxAliasCount: 10_000 });
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}. Check the file's anchors and aliases.`);
  }
}

/** Undoes what YAML does to codes, and catches what it does to `decimal(15,2)` inside braces. */
function keepSpellings(document: Document, at: (offset: number) => string): void {
  visit(document, {
    Scalar(role, node, ancestors) {
      if (role === "key" || node.type !== "PLAIN") return;
      if (/^decimal\(\d+$/.test(String(node.value))) {
        throw new UsageError(
          `${at(node.range?.[0] ?? 0)}: inside { }, YAML splits a decimal type at its comma. Put it in quotes: "decimal(15,2)".`,
        );
      }
      const keys = ancestors.flatMap((ancestor) => ("key" in ancestor ? [String(ancestor.key)] : []));
      const key = keys.findLast((name) => name !== "value") ?? "";
      if (!VALUE_KEYS.has(key) || keys[0] === "row_count" || !node.source) return;
      if (typeof node.value !== "boolean" || node.source !== String(node.value)) {
        if (keys[0] !== "read" || key !== "header") node.value = node.source;
      }
    },
  });
}

/** Where the deepest part of the path that was written stands. */
function offsetOf(document: Document, path: ContractPath): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}
