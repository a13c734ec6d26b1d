const IS_FULL = /^([\\/]|[a-z][\w+.-]*:[\\/])/i;
const ARCHIVE = /\.(zip|tar|tgz|gz)[\\/]$/i;

/** Shortens inputs' names without making two alike: full paths lose the folders that they all share. An archive's name stays. */
export function pathShortener(names: readonly string[]): (name: string) => string {
  const full = names.filter((name) => IS_FULL.test(name));
  let shared = "";
  for (const folder of full[0]?.match(/[^\\/]*[\\/]+/g) ?? []) {
    if (ARCHIVE.test(folder) || !full.every((name) => name.startsWith(shared + folder))) break;
    shared += folder;
  }
  return (name) => (name.startsWith(shared) ? name.slice(shared.length) : name);
}
