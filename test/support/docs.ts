import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "./cli.js";

/** The page's code blocks in one language. */
export const blocks = (page, language) =>
  [...readFileSync(page, "utf8").matchAll(/```(\w+)\n(.*?)```/gs)]
    .filter((match) => match[1] === language)
    .map((match) => match[2]);

/** Runs a script in which `crivo` is the built command. */
export function shell(script, cwd) {
  return execFileSync("bash", ["-ec", `crivo() { "${process.execPath}" "${CLI}" "$@"; }\n${script}`], {
    cwd,
    encoding: "utf8",
  });
}

const withoutTimes = (text) => text.replace(/ in [\d.]+ m?s\b/g, " in a moment");

/**
 * Does what a reader of the page would, in `cwd`, and returns each output beside what the page shows.
 * A block is saved if the sentence above it ends in "as `NAME`:". An `sh` block is run, and may say
 * "# exits with 1". A block right under it is its output.
 */
export function follow(page, cwd) {
  const steps = readFileSync(page, "utf8").matchAll(/(.*?)```(\w+)\n(.*?)```/gs);
  const [printed, shown] = [[], []];
  let output: string | undefined;
  for (const [, prose, language, block] of steps) {
    const name = /\b(?:as|como) `([^`]+)`:\s*$/.exec(prose)?.[1];
    if (name) writeFileSync(join(cwd, name), block);
    if (language !== "sh" && output !== undefined && prose.trim() === "") {
      printed.push(withoutTimes(output));
      shown.push(withoutTimes(block));
    }
    const script = block.replace(/# exits with (\d+)/g, "&& exit 9 || test $? = $1");
    output = language === "sh" ? shell(script, cwd) : undefined;
  }
  return { printed, shown };
}
