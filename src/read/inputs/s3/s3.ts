import picomatch from "picomatch";
import { UsageError } from "../../../errors.js";
import { type HttpClient, withHttp } from "../../../http/client.js";
import type { Workspace } from "../../../runtime/workspace.js";
import { type LeftOut, sortMatches } from "../left-out.js";
import { Bucket } from "./bucket.js";

/** Objects are fetched this many at a time, a few side by side, so that small ones share connections and waits. */
const GROUP_SIZE = 32;

interface Matches {
  files: { name: string; path(): Promise<string> }[];
  leftOut: LeftOut[];
}

/** The objects that `s3://bucket/key` names, in order. As with paths, the key may be a file's, a folder's or a glob. */
export async function matchObjects(address: string, { scratch, options }: Workspace): Promise<Matches> {
  const [, name, pattern = ""] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(address) ?? [];
  if (!name)
    throw new UsageError("Write an S3 input as s3://bucket/key, and give its keys in the AWS_* variables.");
  const bucket = new Bucket(name);
  const httpOptions = { signal: options.signal, onProgress: options.onProgress };
  const { paths: keys, leftOut } = await withHttp(httpOptions, (http) => matchKeys(bucket, pattern, http));

  const fetchGroup = (first: number): Promise<Promise<string>[]> =>
    withHttp(httpOptions, async (http) => {
      const paths = keys.slice(first, first + GROUP_SIZE).map((key) => {
        const path = scratch.path("input");
        return bucket.save(http, key, path).then(() => path);
      });
      // An object that fails does so when it is read, and takes no other with it.
      await Promise.allSettled(paths);
      return paths;
    });
  const groups: ReturnType<typeof fetchGroup>[] = [];
  const pathAt = async (index: number): Promise<string> => {
    const group = Math.floor(index / GROUP_SIZE);
    groups[group] ??= fetchGroup(group * GROUP_SIZE);
    return (await groups[group])[index % GROUP_SIZE] as Promise<string>;
  };
  return {
    files: keys.map((key, index) => ({ name: bucket.addressOf(key), path: () => pathAt(index) })),
    leftOut: leftOut.map(({ kind, name: key }) => ({ kind, name: bucket.addressOf(key) })),
  };
}

async function matchKeys(
  bucket: Bucket,
  pattern: string,
  http: HttpClient,
): Promise<ReturnType<typeof sortMatches>> {
  const isFolder = pattern === "" || pattern.endsWith("/");
  if (!isFolder && (await bucket.has(http, pattern))) return { paths: [pattern], leftOut: [] };
  const start = pattern.search(/[*?[{]/);
  if (start < 0) {
    const folder = isFolder ? pattern : `${pattern}/`;
    // Consoles make an empty object under a folder's own name.
    const keys = (await bucket.list(http, folder, true)).filter((key) => key !== folder);
    return sortMatches(keys, pattern);
  }
  const [prefix, glob] = [pattern.slice(0, start), pattern.slice(start)];
  const keys = await bucket.list(http, prefix, !/\/|\*\*/.test(glob));
  const isMatch = picomatch(
    `${prefix.replace(/[^\w/]/g, (sign) => (sign < "\x80" ? `\\${sign}` : sign))}${glob}`,
    { dot: true },
  );
  const names = [...new Set(keys.flatMap((key) => [...foldersOf(key), key]))];
  return sortMatches(
    names.filter((name) => isMatch(name.replace(/\/$/, ""))),
    pattern,
  );
}

/** `a/` and `a/b/` for `a/b/c.csv`. */
function foldersOf(key: string): string[] {
  return [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index + 1));
}
