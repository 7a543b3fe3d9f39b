import { isPresent } from "../../client/settings/files.ts";
import type { Environment } from "../../contract/home.ts";
import { type Config, entriesOf, newConfig, pluginListOf, readConfig, save, withPlugin } from "./config.ts";
import { replaceValue } from "./edits.ts";
import { type Location, projectLocations, userLocations } from "./locations.ts";
import { ownSpec } from "./spec.ts";

export interface InstallOptions {
  readonly env: Environment;
  readonly cwd: string;
  /** Edit the project's config instead of the user's. */
  readonly project: boolean;
}

interface Outcome {
  readonly line: string;
  readonly edited?: Config;
}

/** Names this installation in OpenCode's config and `tui.json`. Returns the lines to print. */
export function install({ env, cwd, project }: InstallOptions): string[] {
  const outcomes = (project ? projectLocations(cwd) : userLocations(env)).map(installAt);
  const edited = outcomes.flatMap((outcome) => outcome.edited ?? []);
  save(edited, `Add "${ownSpec}" to its "plugin" list yourself.`);

  const lines = outcomes.map(({ line }) => line);
  if (edited.length === 0) return lines;
  if (project)
    lines.push("The entry is a path on this machine, so it will not work in other people's clones.");
  return [...lines, "Restart OpenCode, then type /team <task>."];
}

function installAt({ files, newFile, firstListHidesOthers }: Location): Outcome {
  const configs = files.filter(isPresent).map(readConfig);
  const withList = configs.filter(pluginListOf);
  const inEffect = firstListHidesOthers ? withList.slice(0, 1) : withList;
  const entries = inEffect.flatMap((config) => entriesOf(config).map((entry) => ({ ...entry, config })));
  const entry = entries.find(({ target }) => target !== "gone") ?? entries[0];
  if (!entry) {
    const config = inEffect[0] ?? configs[0] ?? newConfig(newFile);
    return { line: `Added ${ownSpec} to ${config.file}.`, edited: withPlugin(config, ownSpec) };
  }

  const { config, spec, target } = entry;
  switch (target) {
    case "this":
      return { line: `Already installed in ${config.file}.` };
    case "copy":
      return {
        line: `Already installed in ${config.file}, as ${spec.value}. To use this copy instead, change that to ${ownSpec}.`,
      };
    case "gone":
      return {
        line: `Replaced ${spec.value}, which no longer exists, with ${ownSpec} in ${config.file}.`,
        edited: { ...config, text: replaceValue(config.text, spec, JSON.stringify(ownSpec)) },
      };
  }
}
