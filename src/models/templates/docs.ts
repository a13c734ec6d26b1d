import { readText } from "../../authored-file.js";
import { type Callable, define, fail, findBlocks, toText } from "../../jinja/index.js";
import { FOLDER_KINDS, type Package } from "../project/packages.js";

const ANY_PACKAGE = "";

/** The `{% docs %}` blocks of every package, read when the first is asked for. */
export class Docs {
  private texts: Map<string, string> | undefined;

  constructor(
    private readonly packages: readonly Package[],
    private readonly root: Package,
  ) {}

  /** `doc(name)` and `doc(package, name)`, as this package's YAML sees them. */
  functionFor(home: Package): Callable {
    return define("doc", ["first", "second?"], (first, second) =>
      second === undefined
        ? this.find(toText(first), [this.root.name, home.name, ANY_PACKAGE])
        : this.find(toText(second), [toText(first)]),
    );
  }

  private find(name: string, packageNames: string[]): string {
    this.texts ??= this.read();
    for (const packageName of packageNames) {
      const text = this.texts.get(`${packageName}.${name}`);
      if (text !== undefined) return text;
    }
    return fail(`There is no docs block "${name}". Check the name, or add the block to a .md file.`);
  }

  private read(): Map<string, string> {
    const texts = new Map<string, string>();
    for (const home of this.packages) {
      for (const file of FOLDER_KINDS.flatMap((kind) => home.files(kind, ".md"))) {
        for (const { name, body } of findBlocks(readText(file.absolute, file.shown), file.shown, ["docs"])) {
          const text = body.replace(/\{%-?\s*(end)?raw\s*-?%\}/g, "").trim();
          texts.set(`${home.name}.${name}`, text).set(`${ANY_PACKAGE}.${name}`, text);
        }
      }
    }
    return texts;
  }
}
