import { getNodeValue } from "jsonc-parser";
import { isPresent } from "../../client/settings/files.ts";
import { parseJsonc } from "../../client/settings/jsonc.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { isRecord } from "../../contract/records.ts";
import { type Config, type Entry, entriesOf, readConfig } from "../install/config.ts";
import { projectLocations, userLocations } from "../install/locations.ts";
import { ownSpec } from "../install/spec.ts";

/** The entry with which OpenCode's config files name this package for a project, if they do. */
export function installedEntry(env: Environment, project: string): (Entry & { file: string }) | undefined {
  const files = [projectLocations(project), userLocations(env)].flatMap(([server]) => server?.files ?? []);
  return files
    .filter(isPresent)
    .flatMap(readable)
    .flatMap((config) => entriesOf(config).map((entry) => ({ ...entry, file: config.file })))
    .at(0);
}

/** The options that the user gave the plugin there. */
export function pluginOptions(env: Environment, project: string): unknown {
  const options = installedEntry(env, project)?.item.children?.[1];
  return options && getNodeValue(options);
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
    const tree = parseJsonc(content);
    const config: unknown = tree ? getNodeValue(tree) : {};
    if (isRecord(config)) return config;
    throw new SyntaxError("It must hold one object.");
  } catch (cause) {
    const message = `OPENCODE_CONFIG_CONTENT cannot be read. ${messageOf(cause)} Mend or unset it.`;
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
