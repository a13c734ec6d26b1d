import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type Document, isMap, isNode, isPair, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { authoredText } from "../authored-file.js";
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
  "only_rows",
  "records",
  "path",
  "gt",
  "min",
  "lt",
  "max",
  "with",
  "strip",
  "default",
  "parse",
  "derive",
]);

/**
 * Reads a contract of crivo's or an ODCS file. `FILE#NAME` picks one of an ODCS file's objects.
 * @example
 * const contract = await readContract("sales.yml");
 */
export async function readContract(address: string): Promise<Contract> {
  const [, path = address, object] = /^(.+\.(?:ya?ml|json))#([^/\\]+)$/i.exec(address) ?? [];
  if (/\.(csv|tsv|jsonl|ndjson|parquet|xlsx|zip|gz)$/i.test(path))
    throw new UsageError(
      `${path} is data, not a contract. Name the contract first; "crivo infer" drafts one.`,
    );
  const bytes = await readFile(path).catch((error) => {
    const cause = codeOf(error) === "ENOENT" ? "no such file" : messageOf(error);
    throw new UsageError(
      `Cannot read the contract ${path}: ${cause}. Check the path, or draft one with "crivo infer FILE".`,
    );
  });
  const source = authoredText(bytes, path);
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, merge: true, prettyErrors: false, stringKeys: true });
  const at = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${path}:${line}:${col}`;
  };
  refusePastedMarks(source, at);
  const [error] = document.errors;
  if (error) {
    const hint = error.code === "BAD_DQ_ESCAPE" ? " Write patterns in single quotes." : "";
    throw new UsageError(`${at(error.pos[0])}: ${error.message}.${hint}`);
  }
  if (document.contents === null)
    throw new UsageError(`${path} is empty. "crivo infer FILE" prints a contract to start from.`);
  keepAsWritten(document, at);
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

/** Text pasted from a web page or a chat has characters for which YAML's own error is misleading. */
function refusePastedMarks(source: string, at: (offset: number) => string): void {
  const fence = source.search(/^```/m);
  if (fence >= 0) throw new UsageError(`${at(fence)}: this line is Markdown, not YAML. Remove it.`);
  const space = source.search(/\u00a0(?<=^(\u00a0| *(-|\w+:)\u00a0))/m);
  if (space >= 0)
    throw new UsageError(`${at(space)}: this is a no-break space. Replace each with an ordinary one.`);
}

function toData(document: Document, path: string): unknown {
  try {
    return document.toJS({ maxAliasCount: 10_000 });
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}. Check the file's anchors and aliases.`);
  }
}

/** YAML reads `01` as 1, and splits `decimal(15,2)` inside braces. This restores the first and refuses the second. */
function keepAsWritten(document: Document, at: (offset: number) => string): void {
  visit(document, {
    Scalar(role, node, ancestors) {
      if (role === "key" || node.type !== "PLAIN") return;
      if (/^decimal\(\d+$/.test(String(node.value))) {
        throw new UsageError(
          `${at(node.range?.[0] ?? 0)}: inside { }, YAML splits a decimal type at its comma. Put it in quotes: "decimal(15,2)".`,
        );
      }
      const keys = ancestors.filter(isPair).map((pair) => String(pair.key));
      const key = keys.findLast((name) => name !== "value") ?? "";
      const isSetting = keys[0] === "row_count" || (keys[0] === "read" && key === "header");
      const isNull = node.value === null && (key === "default" || keys[2] === "map");
      const isBoolean = node.source === "true" || node.source === "false";
      const isMapped = keys[0] === "columns" && keys[2] === "map";
      if ((VALUE_KEYS.has(key) || isMapped) && !isSetting && !isBoolean && !isNull && node.source)
        node.value = node.source;
    },
  });
}

/** The position of the path in the file or, if it is not there, of its nearest parent. */
function offsetOf(document: Document, path: ContractPath): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}
