import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../errors.js";
import { quotedList } from "../../text.js";
import { isSettings, type Settings, settingsOf } from "../node.js";
import type { ProjectOptions } from "../options.js";
import { readYaml } from "./yaml.js";

export interface Profile {
  name: string;
  target: string;
  /** The chosen output, rendered. It may hold a password. */
  output: Settings;
  file: string;
}

function findProfiles(
  projectDir: string,
  { profilesDir }: ProjectOptions,
): { folders: string[]; file?: string } {
  const folders = profilesDir ? [profilesDir] : [projectDir, ".", join(homedir(), ".dbt")];
  return {
    folders,
    file: folders.map((folder) => join(folder, "profiles.yml")).find((path) => existsSync(path)),
  };
}

/** Before dbt 1.8, a project's flags stood under `config` in profiles.yml. */
export function flagsInProfiles(projectDir: string, options: ProjectOptions): unknown {
  const { file } = findProfiles(projectDir, options);
  return file && readYaml(file, file)?.config;
}

/** Only the chosen target is rendered, so the others' variables need not be set. */
export function readProfile(
  projectDir: string,
  name: unknown,
  options: ProjectOptions,
  render: (settings: Settings, file: string) => Settings,
): Profile {
  const { folders, file } = findProfiles(projectDir, options);
  if (!file) {
    throw new UsageError(
      `There is no profiles.yml in ${folders.join(" or ")}. Name its folder with --profiles-dir.`,
    );
  }
  if (typeof name !== "string") throw new UsageError('Set "profile" in dbt_project.yml, or pass --profile.');
  const pick = (choices: Settings, what: string, chosen: string): Settings => {
    if (isSettings(choices[chosen])) return choices[chosen];
    const names = quotedList(Object.keys(choices)) || "none";
    throw new UsageError(
      `${file}: there is no ${what} "${chosen}". It has ${names}; choose one with --${what}.`,
    );
  };
  const profile = pick(readYaml(file, file) ?? {}, "profile", name);
  const target = options.target ?? String(render({ target: profile.target }, file).target ?? "default");
  return { name, target, file, output: render(pick(settingsOf(profile.outputs), "target", target), file) };
}

/** A setting that the target must have. `value` is for one that goes by several keys. */
export function requiredSetting(
  { output, file, target }: Profile,
  key: string,
  value: unknown = output[key],
): string {
  if (value == null) throw new UsageError(`${file}: the target "${target}" needs "${key}".`);
  return String(value);
}
