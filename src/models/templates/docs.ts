import { readText } from "../../authored-file.js";
import { type Callable, define, fail, findBlocks, toText } from "../../jinja/index.js";
import { FOLDER_KINDS, type Package, type PackageFile } from "../project/packages.js";

const ANY_PACKAGE = "";

interface DocsBlock {
  packageName: string;
  name: string;
  file: PackageFile;
  text: string;
}

/** The `{% docs %}` blocks of every package, read when the first is asked for. */
export class Docs {
  private blocks: DocsBlock[] | undefined;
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
    this.texts ??= new Map(
      this.all.flatMap(({ packageName, name, text }) =>
        [packageName, ANY_PACKAGE].map((home) => [`${home}.${name}`, text] as const),
      ),
    );
    for (const packageName of packageNames) {
      const text = this.texts.get(`${packageName}.${name}`);
      if (text !== undefined) return text;
    }
    return fail(`There is no docs block "${name}". Check the name, or add the block to a .md file.`);
  }

  get all(): DocsBlock[] {
    this.blocks ??= this.packages.flatMap((home) =>
      FOLDER_KINDS.flatMap((kind) => home.files(kind, ".md")).flatMap((file) =>
        findBlocks(readText(file.absolute, file.shown), file.shown, ["docs"]).map(({ name, body }) => ({
          packageName: home.name,
          name,
          file,
          text: body.replace(/\{%-?\s*(end)?raw\s*-?%\}/g, "").trim(),
        })),
      ),
    );
    return this.blocks;
  }
}
