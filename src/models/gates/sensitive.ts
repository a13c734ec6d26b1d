import { relative, resolve } from "node:path";
import { readContract } from "../../contract/yaml.js";
import { CrivoError } from "../../errors.js";
import { type Node, settingsOf } from "../node.js";
import type { Package } from "../project/packages.js";
import type { Project } from "../project/project.js";

/** Whether a source's contract marks a column sensitive. One that cannot be read might. */
export async function holdsSensitive(source: Node, { environment }: Project): Promise<boolean> {
  const home = environment.setup.packages.find(({ name }) => name === source.package_name) as Package;
  const path = relative("", resolve(home.dir, String(settingsOf(source.meta.crivo).contract)));
  return readContract(path).then(
    ({ columns }) => columns.some((column) => column.sensitive),
    (error) => (error instanceof CrivoError ? true : Promise.reject(error)),
  );
}
