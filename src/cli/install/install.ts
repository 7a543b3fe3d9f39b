import { isPresent } from "../../client/settings/files.ts";
import type { Environment } from "../../contract/home.ts";
import { layouts } from "../opencode/identify.ts";
import {
  type Config,
  type Entry,
  entriesOf,
  type ListKey,
  newConfig,
  pluginListOf,
  readConfig,
  save,
  withEntry,
  withoutEntry,
} from "./config.ts";
import { replaceValue, sourceOf } from "./edits.ts";
import type { Location } from "./locations.ts";
import { isLoadable, ownSpec } from "./spec.ts";

export interface InstallOptions {
  readonly env: Environment;
  readonly cwd: string;
  /** Edit the project's config instead of the user's. */
  readonly project: boolean;
}

export interface Report {
  /** What to print. */
  readonly lines: string[];
  readonly changed: boolean;
}

interface Outcome {
  /** The file that has the entry. */
  readonly file: string;
  readonly line: string;
  readonly edited: readonly Config[];
}

/** Names this installation wherever a version of OpenCode looks, so that the user can switch between them. */
export function install({ env, cwd, project }: InstallOptions): Report {
  const edited = new Map<string, Config>();
  const outcomes: Outcome[] = [];
  for (const location of layouts.flatMap((layout) => (project ? layout.project(cwd) : layout.user(env)))) {
    const configs = location.files.flatMap(
      (file) => edited.get(file) ?? (isPresent(file) ? readConfig(file) : []),
    );
    const outcome = installAt(location, configs);
    // The versions share most files, and one line for each is enough.
    const isRepeat = outcome?.edited.length === 0 && outcomes.some(({ file }) => file === outcome.file);
    if (!outcome || isRepeat) continue;
    outcomes.push(outcome);
    for (const config of outcome.edited) edited.set(config.file, config);
  }
  save([...edited.values()], `Add "${ownSpec}" to its "plugin" list yourself.`);

  const lines = outcomes.map(({ line }) => line);
  const changed = edited.size > 0;
  if (changed && project)
    lines.push("The entry is a path on this machine, so it will not work in other people's clones.");
  return { lines, changed };
}

function installAt(location: Location, configs: readonly Config[]): Outcome | undefined {
  const { keys, newFile, firstListHidesOthers } = location;
  const withList = configs.filter((config) => keys.some((key) => pluginListOf(config, key)));
  const inEffect = firstListHidesOthers ? withList.slice(0, 1) : withList;
  const entries = inEffect.flatMap(entriesOf).filter(({ key }) => keys.includes(key));
  const entry = entries.find(({ target }) => isLoadable(target)) ?? entries[0];
  if (entry) return keepOrReplace(entry);
  if (!newFile) return undefined;

  const unread = configs.flatMap(entriesOf).find(({ key }) => !keys.includes(key));
  if (unread) {
    // A relative spec holds only beside its own file, so the entry leaves that file only if it must.
    const destination = firstListHidesOthers ? inEffect[0] : undefined;
    return move(unread, destination ?? unread.config, keys[0]);
  }
  const config = inEffect[0] ?? configs[0] ?? newConfig(newFile);
  const edited = [withEntry(config, keys[0], JSON.stringify(ownSpec))];
  return { file: config.file, line: `Added ${ownSpec} to ${config.file}.`, edited };
}

function keepOrReplace({ config, spec, target }: Entry): Outcome {
  const { file, text } = config;
  if (target === "this") return { file, line: `Already installed in ${file}.`, edited: [] };
  if (target === "copy") {
    const line = `Already installed in ${file}, as ${spec.value}. To use this copy instead, change that to ${ownSpec}.`;
    return { file, line, edited: [] };
  }
  const reason = target === "gone" ? "no longer exists" : "is not a folder";
  return {
    file,
    line: `Replaced ${spec.value}, which ${reason}, with ${ownSpec} in ${file}.`,
    edited: [{ ...config, text: replaceValue(text, spec, JSON.stringify(ownSpec)) }],
  };
}

/** Takes an entry, with its options, from a list that only one version reads. */
function move(entry: Entry, destination: Config, key: ListKey): Outcome {
  const { file } = destination;
  const spec: string = isLoadable(entry.target) ? entry.spec.value : ownSpec;
  const quoted = JSON.stringify(spec);
  const item = entry.options ? `[${quoted}, ${sourceOf(entry.config.text, entry.options)}]` : quoted;
  const source = withoutEntry(entry);
  return {
    file,
    line: `Moved ${spec} to the "${key}" list of ${file}, which both versions of OpenCode read.`,
    edited:
      source.file === file ? [withEntry(source, key, item)] : [withEntry(destination, key, item), source],
  };
}
