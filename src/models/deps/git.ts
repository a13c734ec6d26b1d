import { execFile } from "node:child_process";
import { mkdir } from "node:fs/promises";
import { promisify } from "node:util";
import { codeOf, UsageError } from "../../errors.js";
import { withoutSecrets } from "../../text.js";

/** Leaves out the transports that run a command, such as `ext::`. */
const PROTOCOLS = "https:http:ssh:git:file";
/** No option, and no refspec. */
const REVISION = /^[^\s:+-][^\s:]*$/;

export interface Checkout {
  url: string;
  revision: string;
  /** The folder for the files. The repository itself goes beside it. */
  dir: string;
  /** What a relative `url` starts from. */
  cwd: string;
  signal?: AbortSignal;
}

/** Fetches a branch, tag or commit with the installed git and its credentials. Returns the commit. */
export async function checkOut({ url, revision, dir, cwd, signal }: Checkout): Promise<string> {
  const shown = withoutSecrets(url).replace(/\/\/[^/]*@/, "//");
  if (url.startsWith("-")) throw new UsageError(`"${shown}" is not a git address. Check packages.yml.`);
  if (!REVISION.test(revision))
    throw new UsageError(`"${revision}" is not a branch, tag or commit. Check the revision of ${shown}.`);
  // Inside a git hook, these would point git at the user's own repository.
  const { GIT_INDEX_FILE, GIT_OBJECT_DIRECTORY, GIT_COMMON_DIR, ...inherited } = process.env;
  const env = { ...inherited, GIT_ALLOW_PROTOCOL: PROTOCOLS, GIT_DIR: `${dir}.git`, GIT_WORK_TREE: dir };
  const git = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)("git", args, { cwd, env, signal })).stdout.trim();
  const commitOf = (name: string): Promise<string> =>
    git("rev-parse", "--verify", "--quiet", `${name}^{commit}`);
  try {
    await mkdir(dir);
    await git("init", "--quiet");
    const commit = await git("fetch", "--quiet", "--depth=1", "--", url, revision).then(
      () => commitOf("FETCH_HEAD"),
      async () => {
        // A short hash, or a commit that the server does not serve by name, needs the whole history.
        await git("fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*");
        return commitOf(revision);
      },
    );
    await git("checkout", "--quiet", "--detach", commit);
    return commit;
  } catch (error) {
    signal?.throwIfAborted();
    if (codeOf(error) === "ENOENT")
      throw new UsageError(`${shown} needs git, which is not installed. Install it.`);
    if (!(error instanceof Error && "stderr" in error)) throw error;
    const [said] = String(error.stderr)
      .replace(/\/\/[^/\s]*@/g, "//")
      .split("\n");
    throw new UsageError(
      `Cannot get ${revision} of ${shown}: ${said || "there is no such revision"}. Check the address, the revision and your access.`,
    );
  }
}
