import { readText } from "../../authored-file.js";
import { UsageError } from "../../errors.js";
import { type Block, findBlocks, Macro } from "../../jinja/index.js";
import { builtinMacros } from "../builtins/index.js";
import { listOf, settingsOf, textsOf } from "../node.js";
import type { Package } from "../project/packages.js";

export const BUILTIN_PACKAGE = "dbt";

export interface PackageMacro {
  id: string;
  packageName: string;
  macro: Macro;
}

/** Every package's macros, found by name as dbt finds them. None is parsed until it is called. */
export class Macros {
  private readonly byPackage = new Map<string, Map<string, PackageMacro>>();
  private readonly dispatched = new Map<string, PackageMacro | undefined>();

  constructor(
    packages: readonly Package[],
    private readonly root: Package,
    private readonly adapterType: string,
    /** Whether a package's materialization replaces a built-in one too, as before dbt 1.8. */
    private readonly packagesReplaceBuiltIns: boolean,
  ) {
    this.register(BUILTIN_PACKAGE, builtinMacros());
    for (const home of packages) {
      const generic = home.files("test", ".sql").filter(({ path }) => path.startsWith("generic/"));
      const blocks = [...home.files("macro", ".sql"), ...generic].flatMap((file) =>
        findBlocks(readText(file.absolute, file.shown), file.shown, ["macro", "test", "materialization"]),
      );
      this.register(home.name, blocks);
    }
  }

  get all(): PackageMacro[] {
    return [...this.byPackage.values()].flatMap((macros) => [...macros.values()]);
  }

  hasPackage(name: string): boolean {
    return this.byPackage.has(name);
  }

  inPackage(packageName: string, name: string): PackageMacro | undefined {
    return this.byPackage.get(packageName)?.get(name);
  }

  /** A bare name, as a node of this package sees it. Built-in macros are looked up apart, after the context. */
  visibleFrom(packageName: string, name: string): PackageMacro | undefined {
    return this.inPackage(packageName, name) ?? this.inPackage(this.root.name, name);
  }

  /** The engine's variant of a macro, or else the default one, from the first package that has either. */
  dispatch(name: string, namespace: string | undefined, from: string): PackageMacro | undefined {
    const key = `${name} ${namespace} ${from}`;
    if (!this.dispatched.has(key)) this.dispatched.set(key, this.findVariant(name, namespace, from));
    return this.dispatched.get(key);
  }

  /** The macro that a project has in the place of a built-in one, under its bare name or as a variant. */
  override(name: string, from: string): PackageMacro | undefined {
    const found = this.visibleFrom(from, name) ?? this.dispatch(name, BUILTIN_PACKAGE, from);
    return found?.packageName === BUILTIN_PACKAGE ? undefined : found;
  }

  /** A `{% materialization %}` block. One for the adapter beats a default one, and only the root project replaces a built-in one. */
  materialization(name: string, isBuiltIn: boolean): PackageMacro | undefined {
    const { adapterType, root } = this;
    const homes =
      isBuiltIn && !this.packagesReplaceBuiltIns
        ? [root.name]
        : [...this.byPackage.keys()].filter((home) => home !== BUILTIN_PACKAGE);
    // dbt-duckdb has its own of these, which a default one therefore does not replace.
    const hasVariant =
      isBuiltIn && adapterType === "duckdb" && ["table", "incremental", "external"].includes(name);
    return (hasVariant ? [adapterType] : [adapterType, "default"])
      .flatMap((variant) => homes.map((home) => this.inPackage(home, `materialization_${name}_${variant}`)))
      .find((macro) => macro !== undefined);
  }

  private findVariant(name: string, namespace: string | undefined, from: string): PackageMacro | undefined {
    const variants = [`${this.adapterType}__${name}`, `default__${name}`];
    const candidates =
      namespace === undefined || !this.hasPackage(namespace)
        ? variants.map(
            (variant) => this.visibleFrom(from, variant) ?? this.inPackage(BUILTIN_PACKAGE, variant),
          )
        : this.searchOrder(namespace).flatMap((home) =>
            variants.map((variant) => this.inPackage(home, variant)),
          );
    return candidates.find((candidate) => candidate !== undefined);
  }

  private searchOrder(namespace: string): string[] {
    const rules = listOf(this.root.settings.dispatch).map(settingsOf);
    return textsOf(
      rules.find((rule) => rule.macro_namespace === namespace)?.search_order ?? [this.root.name, namespace],
    );
  }

  private register(packageName: string, blocks: readonly Block[]): void {
    const macros = new Map<string, PackageMacro>();
    this.byPackage.set(packageName, macros);
    for (const given of blocks) {
      const block = given.tag === "materialization" ? asMacro(given) : given;
      const name = block.tag === "test" ? `test_${block.name}` : block.name;
      const other = macros.get(name)?.macro.block;
      if (other) {
        throw new UsageError(
          `${block.file}:${block.line}: the macro ${name} is also defined at ${other.file}:${other.line}. Rename one.`,
        );
      }
      macros.set(name, { id: `macro.${packageName}.${name}`, packageName, macro: new Macro(block) });
    }
  }
}

/** A materialization is a macro without arguments, named for its adapter. */
function asMacro(block: Block): Block {
  const head = /^.*?%\}/s.exec(block.source)?.[0] ?? "";
  const name = `materialization_${block.name}_${/adapter\s*=\s*['"](\w+)/.exec(head)?.[1] ?? "default"}`;
  const lineEnds = "\n".repeat(block.bodyLine - block.line);
  return {
    ...block,
    tag: "macro",
    name,
    source: `{% macro ${name}() %}${lineEnds}${block.body}{% endmacro %}`,
  };
}
