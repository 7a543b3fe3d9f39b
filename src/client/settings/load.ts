import { join } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import { type Environment, openCodeConfigFolder } from "../../contract/home.ts";
import { isRecord } from "../../contract/records.ts";
import { type HubSettings, Settings, userOnlyKeys } from "../../contract/settings/schema.ts";
import { projectFolders } from "./files.ts";
import { issuesIn } from "./issues.ts";
import { type Layer, readLayer } from "./layer.ts";

export interface SettingsSources {
  readonly env: Environment;
  /** The directory that OpenCode has open. */
  readonly project?: string;
  /** The plugin's options in OpenCode's config. */
  readonly options?: unknown;
  /** Guarded settings that this project's file may change without approval. */
  readonly trusted?: readonly GuardedKey[];
}

export interface LoadedSettings {
  readonly settings: Settings;
  readonly projectFile?: string;
  /** Whether a list came from the project's file. Its commands then need the `bash` rules or a user's approval. */
  readonly fromProject: { readonly checks: boolean; readonly setup: boolean };
  /** The project file's values for the guarded settings. They take effect only with the user's approval. */
  readonly proposed: Partial<Pick<Settings, GuardedKey>>;
}

/** For each guarded setting, whether the project's value needs approval, given the user's own. */
const guardedSettings = {
  confirm: (theirs, own) => theirs.confirm && !own.confirm,
  env: (theirs, own) => Object.entries(theirs.env).some(([name, value]) => own.env[name] !== value),
  isolation: (theirs, own) => theirs.isolation === "none" && own.isolation !== "none",
  land: (theirs, own) => theirs.land === "pr" && own.land !== "pr",
  sandbox: (theirs, own) => theirs.sandbox === "off" && own.sandbox !== "off",
} satisfies Partial<Record<keyof Settings, (theirs: Settings, own: Settings) => boolean>>;
type GuardedKey = keyof typeof guardedSettings;

/** Joins the user's file, the plugin's options and the project's file. Throws INVALID_SETTINGS with every issue. */
export function loadSettings({ env, project, options, trusted = [] }: SettingsSources): LoadedSettings {
  const userFolder = openCodeConfigFolder(env);
  const plugin = { source: "the plugin's options in OpenCode's config", written: options ?? {}, issues: [] };
  const projects = project === undefined ? undefined : nearestLayer(project);
  const users = [readLayer(userFolder), refuseUserOnlyKeys(plugin, userFolder)];
  const theirs = Settings.parse(
    joined([...users, projects && refuseUserOnlyKeys(projects, userFolder), portLayer(env)]),
  );
  const own = Settings.parse(joined(users));
  const guarded = (Object.keys(guardedSettings) as GuardedKey[]).filter(
    (key) => !trusted.includes(key) && guardedSettings[key](theirs, own),
  );
  const guardedIn = (source: Settings): LoadedSettings["proposed"] =>
    Object.fromEntries(guarded.map((key) => [key, source[key]]));
  const setsKey = (key: string): boolean => isRecord(projects?.written) && key in projects.written;
  const followUps = Math.min(theirs.pullRequests.followUps, own.pullRequests.followUps);
  return {
    settings: { ...theirs, ...guardedIn(own), pullRequests: { ...theirs.pullRequests, followUps } },
    projectFile: projects?.source,
    fromProject: { checks: setsKey("checks"), setup: setsKey("setup") },
    proposed: guardedIn(theirs),
  };
}

/** Reads the user's file only. A wrong value among the team's settings does not keep the hub from starting. */
export function loadHubSettings(env: Environment): HubSettings {
  const user = readLayer(openCodeConfigFolder(env));
  const teamKeys = Object.keys(Settings.shape).filter((key) => !userOnlyKeys.includes(key));
  const written = joined([user && { ...user, written: without(user.written, teamKeys) }, portLayer(env)]);
  const { a2a, routing, retention } = Settings.parse(written);
  const portChosen = isRecord(written) && isRecord(written.a2a) && "port" in written.a2a;
  return { a2a, routing, retention, portChosen };
}

function nearestLayer(project: string): Layer | undefined {
  for (const folder of projectFolders(project)) {
    const layer = readLayer(join(folder, ".opencode"));
    if (layer) return layer;
  }
  return undefined;
}

function portLayer(env: Environment): Layer | undefined {
  const port = env.TEAM_RELAY_PORT;
  return port ? { source: "TEAM_RELAY_PORT", written: { a2a: { port } }, issues: [] } : undefined;
}

function refuseUserOnlyKeys({ source, written, issues }: Layer, userFolder: string): Layer {
  const misplaced = userOnlyKeys
    .filter((key) => isRecord(written) && key in written)
    .map(
      (key) =>
        `${key} holds for all projects, so it is read only from ${join(userFolder, "team-relay.json")}. Move it there.`,
    );
  return { source, written: without(written, userOnlyKeys), issues: [...issues, ...misplaced] };
}

/** Validates each layer alone, so that an issue names its source even where a later layer replaces the value. */
function joined(layers: readonly (Layer | undefined)[]): unknown {
  const present = layers.flatMap((layer) =>
    layer ? { ...layer, written: without(layer.written, ["$schema"]) } : [],
  );
  const reports = present.flatMap(({ source, written, issues }) => {
    const all = [...issues, ...issuesIn(written)];
    return all.length > 0 ? [`Wrong settings in ${source}:`, ...all.map((issue) => `- ${issue}`)] : [];
  });
  if (reports.length > 0) throw new RelayError("INVALID_SETTINGS", reports.join("\n"));
  return present.map(({ written }) => written).reduce(merged, {});
}

function merged(earlier: unknown, later: unknown): unknown {
  if (!isRecord(earlier) || !isRecord(later)) return later === undefined ? earlier : later;
  const keys = Object.keys({ ...earlier, ...later });
  return Object.fromEntries(keys.map((key) => [key, merged(earlier[key], later[key])]));
}

function without(written: unknown, keys: readonly string[]): unknown {
  if (!isRecord(written)) return written;
  return Object.fromEntries(Object.entries(written).filter(([key]) => !keys.includes(key)));
}
