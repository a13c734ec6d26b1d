import { createReadStream, existsSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import type { TarHeader } from "modern-tar";
import { unpackTar } from "modern-tar/fs";
import { codeOf, messageOf, UsageError } from "../../errors.js";
import { grouped } from "../../text.js";
import { PROJECT_FILE } from "../project/packages.js";

const MAX_BYTES = 2e9;
const MAX_ENTRIES = 200_000;

export function isInside(path: string, folder: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** Unpacks a .tar.gz into a new folder, and returns the package's own folder there. */
export async function unpack(archive: string, dir: string, shown: string): Promise<string> {
  const links: TarHeader[] = [];
  let [bytes, entries] = [0, 0];
  // Links are made last, so that no file can be written through one.
  const filter = (header: TarHeader): boolean => {
    bytes += header.size;
    if (bytes > MAX_BYTES || ++entries > MAX_ENTRIES)
      throw new Error(`it holds more than ${grouped(MAX_BYTES)} bytes or ${grouped(MAX_ENTRIES)} files`);
    if (header.type === "symlink" || header.type === "link") links.push(header);
    return header.type === "file" || header.type === "directory";
  };
  try {
    await pipeline(
      createReadStream(archive),
      createGunzip(),
      unpackTar(dir, { filter, strict: true, fmode: 0o644, dmode: 0o755 }),
    );
  } catch (error) {
    if (codeOf(error) === "ENOSPC") throw error;
    throw new UsageError(
      `Cannot unpack ${shown}: ${messageOf(error).replace(/\.$/, "")}. A package is a .tar.gz of one folder.`,
    );
  }
  const [home] = [dir, ...(existsSync(dir) ? readdirSync(dir) : []).map((name) => join(dir, name))].filter(
    (each) => existsSync(join(each, PROJECT_FILE)),
  );
  if (!home) throw new UsageError(`${shown} has no ${PROJECT_FILE} in its top folder. Check the address.`);
  for (const { name, type, linkname = "" } of links) {
    const path = resolve(dir, name);
    const target = resolve(type === "link" ? dir : dirname(path), linkname);
    if (isWithin(dirname(path), home) && isWithin(target, home) && !existsSync(path))
      symlinkSync(relative(realpathSync(dirname(path)), realpathSync(target)) || ".", path);
  }
  return home;
}

/** Removes the links of a checkout that lead out of the package, or nowhere. */
export function removeOutwardLinks(home: string, folder: string = home): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) removeOutwardLinks(home, path);
    else if (entry.isSymbolicLink() && !isWithin(path, home)) rmSync(path);
  }
}

/** Whether the path exists, and is in the folder when all links are followed. */
export function isWithin(path: string, folder: string): boolean {
  return existsSync(path) && isInside(realpathSync(path), realpathSync(folder));
}
