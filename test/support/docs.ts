import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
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
