import { posix } from "node:path";
import { grouped } from "../../text.js";

const HEADINGS = {
  file: "Left out, as hidden or still being written",
  folder: "Left out, as subfolders",
  document: "Left out, as documents and not data",
  link: "Left out, as links in a tar",
  array: "JSON arrays with records that were not read",
  padded: 'Short rows that were filled with empty cells, under "short_rows"',
  sheet: "Sheets with rows that were not read",
  header: 'Taken as part of the header under "header_rows", though they read as rows',
  dropped: "Columns dropped, as the contract does not have them",
  absent: "Optional columns that an input lacks, and that are NULL in its rows",
};

const MAX_NAMES = 100;

/** Something in or beside an input that was not read, or that the contract expects and the input lacks. */
export interface LeftOut {
  kind: keyof typeof HEADINGS;
  name: string;
}

/** A sentence for each kind of thing that these inputs left out. */
export function leftOutNotices(inputs: readonly { leftOut?: readonly LeftOut[] }[]): string[] {
  // The files of one folder or zip share one list.
  const all = [...new Set(inputs.map(({ leftOut }) => leftOut ?? []))].flat();
  return Object.entries(HEADINGS).flatMap(([kind, heading]) => {
    const names = [...new Set(all.filter((each) => each.kind === kind).map(({ name }) => name))];
    const more = names.length > MAX_NAMES ? ` and ${grouped(names.length - MAX_NAMES)} more` : "";
    return names.length > 0 ? `${heading}: ${names.slice(0, MAX_NAMES).join(", ")}${more}.` : [];
  });
}

/** Sorts what a folder or glob matched into the files to read and the rest. A folder's name ends in a slash. */
export function sortMatches(matches: string[], pattern: string): { paths: string[]; leftOut: LeftOut[] } {
  // A name that the pattern spells out is wanted, however it starts.
  const spelled = new Set(pattern.replaceAll("\\", "").split("/"));
  const entered = new Set(matches.map((path) => `${posix.dirname(path)}/`));
  const paths: string[] = [];
  const leftOut: LeftOut[] = [];
  for (const name of matches.sort()) {
    if (name.endsWith("/")) {
      if (!entered.has(name)) leftOut.push({ kind: "folder", name });
    } else if (name.split("/").some((part) => isHiddenOrPartial(part) && !spelled.has(part))) {
      leftOut.push({ kind: "file", name });
    } else {
      paths.push(name);
    }
  }
  return { paths, leftOut };
}

/** Whether a name is that of a hidden file, a marker such as `_SUCCESS`, Excel's lock, or a file still being written. */
export function isHiddenOrPartial(name: string): boolean {
  return /^(\.(?!\.?$)|_|~\$)|\.(part|tmp|crdownload)$/i.test(name);
}
