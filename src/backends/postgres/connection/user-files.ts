import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../../errors.js";

const IS_WINDOWS = process.platform === "win32";

/** Where libpq looks for one of the user's files, given its path under the home folder and its name on Windows. */
export function userFile(path: string, windowsName: string): string {
  return IS_WINDOWS
    ? join(process.env.APPDATA ?? homedir(), "postgresql", windowsName)
    : join(homedir(), path);
}

/** libpq uses no password file or key that others can read, except a key that root shares with a group. */
export function isPrivate(path: string, content: "passwords" | "key"): boolean {
  const { mode, uid } = statSync(path);
  return IS_WINDOWS || (mode & (content === "key" && uid === 0 ? 0o037 : 0o077)) === 0;
}

/** The settings of the first section of that name, in the user's service file or else in the system's. */
export function readService(name: string): Record<string, string> {
  const { PGSERVICEFILE, PGSYSCONFDIR = "/etc/postgresql-common" } = process.env;
  if (PGSERVICEFILE && !existsSync(PGSERVICEFILE))
    throw new UsageError(`PGSERVICEFILE names ${PGSERVICEFILE}, which does not exist.`);
  const paths = [
    PGSERVICEFILE || userFile(".pg_service.conf", ".pg_service.conf"),
    join(PGSYSCONFDIR, "pg_service.conf"),
  ];
  for (const path of paths.filter(existsSync)) {
    const lines = linesOf(path).map((line) => line.trim());
    const start = lines.findIndex((line) => line.startsWith(`[${name}]`));
    if (start < 0) continue;
    const settings: Record<string, string> = {};
    for (const [index, line] of lines.slice(start + 1).entries()) {
      if (line.startsWith("[")) break;
      if (line === "" || line.startsWith("#")) continue;
      const [, keyword, value = ""] = /^(\w+)=(.*)/.exec(line) ?? [];
      if (!keyword || keyword === "service")
        throw new UsageError(
          `${path}:${start + index + 2}: expected a setting such as host=db, with no spaces.`,
        );
      settings[keyword] ??= value;
    }
    return settings;
  }
  throw new UsageError(`There is no service "${name}" in ${paths.join(" or ")}.`);
}

/** From the first line of `host:port:database:user:password` that matches, where `*` matches anything. */
export function readPassword(path: string, wanted: readonly (string | undefined)[]): string | undefined {
  if (!existsSync(path)) return undefined;
  if (!isPrivate(path, "passwords"))
    throw new UsageError(
      `The server asks for a password, and others can read ${path}. Run: chmod 600 ${path}`,
    );
  const unescaped = (field: string): string => field.replace(/\\(.)/g, "$1");
  for (const line of linesOf(path)) {
    const fields = [...`${line}:`.matchAll(/((?:\\.|[^\\:])*(?:\\(?=:$))?):/gy)].map(
      ([, field = ""]) => field,
    );
    const matches = wanted.every((value, at) => fields[at] === "*" || unescaped(fields[at] ?? "") === value);
    if (matches && fields[4] !== undefined) return unescaped(fields[4]);
  }
  return undefined;
}

function linesOf(path: string): string[] {
  return readFileSync(path, "utf8").split(/\r?\n/);
}
