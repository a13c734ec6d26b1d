import { join } from "node:path";
import { UsageError } from "../../errors.js";
import { quotedList } from "../../text.js";
import { isSettings, listOf, type Settings, settingsOf } from "../node.js";
import { INDIRECT_SELECTIONS, type IndirectSelection, type ProjectOptions } from "../options.js";
import type { Project } from "../project/project.js";
import { namedEntries, readYaml } from "../project/yaml.js";

/** One term, such as `2+tag:nightly+`. A depth of 0 selects no parents or children. */
export interface Term {
  method: string;
  value: string;
  parents: number;
  children: number;
  childrensParents: boolean;
  indirect: IndirectSelection;
}

export interface Combination {
  operator: "union" | "intersection" | "difference";
  parts: Spec[];
  indirect: IndirectSelection;
  /** The text that the user typed. Set only if matching nothing deserves a warning. */
  text?: string;
}

export type Spec = Term | Combination;

const SELECTORS_FILE = "selectors.yml";
const TERM = /^(?<at>@)?(?:(?<up>\d*)\+)?(?:(?<method>[\w.]+):)?(?<value>.*?)(?:\+(?<down>\d*))?$/s;

/** What the options select: a named selector, `select` less `exclude`, the default selector, or everything. */
export function specOf({ dir, root, environment }: Project, options: ProjectOptions): Spec {
  const { select = [], exclude = [], selector } = options;
  const indirect = checkedMode(
    options.indirectSelection ?? environment.setup.flags.indirect_selection ?? "eager",
  );
  const settings = environment.renderProperties(
    readYaml(join(dir, SELECTORS_FILE), SELECTORS_FILE) ?? {},
    SELECTORS_FILE,
    root,
  );
  const selectors = namedEntries(settings.selectors, "selectors", SELECTORS_FILE);
  const isBare = select.length + exclude.length === 0;
  const name = selector ?? (isBare ? selectors.find((each) => each.default === true)?.name : undefined);
  if (name !== undefined) return new SelectorReader(selectors, indirect).named(name);

  const union = (texts: readonly string[]): Spec => {
    const parts = texts
      .flatMap((text) => text.split(/\s+/).filter(Boolean))
      .map((text): Spec => {
        const terms = text.split(",").map((term) => parseTerm(term, indirect));
        return { operator: "intersection", parts: terms, indirect, text };
      });
    return { operator: "union", parts, indirect };
  };
  const included = select.length > 0 ? union(select) : parseTerm("package:*", indirect);
  return { operator: "difference", parts: [included, union(exclude)], indirect: "eager" };
}

function parseTerm(text: string, indirect: IndirectSelection): Term {
  const { at, up, down, method, value = "" } = TERM.exec(text)?.groups ?? {};
  if (at && down !== undefined)
    throw new UsageError(`The selector "${text}" has both "@" and a final "+". Keep one.`);
  const implied = value.includes("/") ? "path" : /\.(sql|py|csv)$/i.test(value) ? "file" : "fqn";
  return {
    method: method ?? implied,
    value,
    parents: depthOf(up !== undefined, up),
    children: depthOf(down !== undefined, down),
    childrensParents: at !== undefined,
    indirect,
  };
}

function depthOf(isWanted: unknown, depth: unknown): number {
  if (!isWanted) return 0;
  return depth == null || depth === "" ? Number.POSITIVE_INFINITY : Number(depth);
}

function checkedMode(mode: unknown): IndirectSelection {
  const known = INDIRECT_SELECTIONS.find((each) => each === mode);
  if (!known)
    throw new UsageError(`Indirect selection is one of ${quotedList(INDIRECT_SELECTIONS)}, not "${mode}".`);
  return known;
}

/** Reads definitions in selectors.yml. One may use another that stands above it. */
class SelectorReader {
  constructor(
    private readonly selectors: (Settings & { name: string })[],
    private readonly indirect: IndirectSelection,
  ) {}

  named(name: string): Spec {
    const position = this.selectors.findIndex((each) => each.name === name);
    if (position < 0) {
      const names = quotedList(this.selectors.map((each) => each.name)) || "none";
      throw new UsageError(
        `${SELECTORS_FILE}: there is no selector "${name}". Those that can be used: ${names}.`,
      );
    }
    return new SelectorReader(this.selectors.slice(0, position), this.indirect).read(
      this.selectors[position]?.definition,
    );
  }

  private read(definition: unknown): Spec {
    if (typeof definition === "string") return parseTerm(definition, this.indirect);
    const given = settingsOf(definition);
    const operator = (["union", "intersection"] as const).find((each) => each in given);
    if (!operator) return this.without(this.term(given), listOf(given.exclude));
    const items = listOf(given[operator]);
    const isExclusion = (item: unknown): item is Settings =>
      isSettings(item) && "exclude" in item && !("method" in item);
    const parts = items.filter((item) => !isExclusion(item)).map((item) => this.read(item));
    const excluded = items.filter(isExclusion).flatMap(({ exclude }) => listOf(exclude));
    return this.without({ operator, parts, indirect: "eager" }, excluded);
  }

  private without(spec: Spec, excluded: unknown[]): Spec {
    return {
      operator: "difference",
      parts: [spec, ...excluded.map((item) => this.read(item))],
      indirect: "eager",
    };
  }

  private term(given: Settings): Spec {
    const entries = Object.entries(given);
    const [method, value] =
      entries.length === 1 ? (entries[0] as [string, unknown]) : [given.method, given.value];
    if (typeof method !== "string" || value == null) {
      throw new UsageError(
        `${SELECTORS_FILE}: cannot read ${JSON.stringify(given)}. Give a "method" and a "value".`,
      );
    }
    if (method === "selector") return this.named(String(value));
    return {
      method,
      value: String(value),
      parents: depthOf(given.parents, given.parents_depth),
      children: depthOf(given.children, given.children_depth),
      childrensParents: given.childrens_parents === true,
      indirect: checkedMode(given.indirect_selection ?? this.indirect),
    };
  }
}
