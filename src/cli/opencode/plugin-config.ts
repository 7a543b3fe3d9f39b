import { getNodeValue } from "jsonc-parser";
import { isPresent } from "../../client/settings/files.ts";
import { type LoadedSettings, loadSettings } from "../../client/settings/load.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { type Config, type Entry, entriesOf, parseConfig, readConfig } from "../install/config.ts";
import { ownSpec } from "../install/spec.ts";
import { layouts } from "./identify.ts";

/** The entry with which the config files of either version name this package for a project, if they do. */
export function installedEntry(env: Environment, project: string): Entry | undefined {
  const files = layouts.toReversed().flatMap((layout) => layout.serverFiles(env, project));
  return [...new Set(files)].filter(isPresent).flatMap(readable).flatMap(entriesOf).at(0);
}

/** The options that the user gave the plugin there. */
export function pluginOptions(env: Environment, project: string): unknown {
  const options = installedEntry(env, project)?.options;
  return options && getNodeValue(options);
}

/** The settings that the plugin would have in that project. */
export function projectSettings(env: Environment, project: string): LoadedSettings {
  return loadSettings({ env, project, options: pluginOptions(env, project) });
}

/**
 * OPENCODE_CONFIG_CONTENT with this package among its plugins, so that a run needs no `install`. Of two entries
 * for one plugin OpenCode keeps the last, so this one carries the user's options along.
 */
export function configWithPlugin(env: Environment, project: string): string {
  const config = givenConfig(env.OPENCODE_CONFIG_CONTENT ?? "");
  const options = pluginOptions(env, project);
  const plugins = Array.isArray(config.plugin) ? config.plugin : [];
  return JSON.stringify({ ...config, plugin: [options ? [ownSpec, options] : ownSpec, ...plugins] });
}

function givenConfig(content: string): Record<string, unknown> {
  try {
    const tree = parseConfig(content);
    return tree ? getNodeValue(tree) : {};
  } catch (cause) {
    const message = `OPENCODE_CONFIG_CONTENT cannot be read: ${messageOf(cause)} Fix or unset it.`;
    throw new RelayError("INVALID_SETTINGS", message, { cause });
  }
}

function readable(file: string): Config[] {
  try {
    return [readConfig(file)];
  } catch {
    // OpenCode reports a broken config of its own, and knows syntax that only it can read.
    return [];
  }
}
