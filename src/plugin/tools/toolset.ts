import { join } from "node:path";
import { projectFolders, settingsFilesIn } from "../../client/settings/files.ts";
import { openCodeConfigFolder } from "../../contract/home.ts";
import catalogue from "./catalogue.json" with { type: "json" };

/** What an ordinary session sees. Every description is paid for in each of its model requests. */
export const everydayTools = [
  "room_create",
  "room_join",
  "room_send",
  "team_start",
  "team_status",
  "team_intervene",
];

export interface Tool {
  /** As the model sees it, with the prefix. */
  readonly id: string;
  /** The operation behind it. */
  readonly name: string;
  readonly description: string;
  readonly parameters: { type: string; properties: object };
}

export interface Toolset {
  /** What every tool's id begins with. */
  readonly prefix: string;
  readonly tools: readonly Tool[];
  /** The ids of the tools that a session sees only once it is in a room or a run. */
  readonly hidden: string[];
}

export async function toolsetFor(project: string, options: unknown): Promise<Toolset> {
  const { tools, toolNames } = (await toolSettings(project, options)) ?? {};
  const prefix = toolNames === "namespaced" ? "mcp__relay__" : "relay_";
  // The catalogue is generated from the table of operations, so that loading the plugin does not load zod.
  const all = Object.entries(catalogue).map(([name, tool]) => ({ id: `${prefix}${name}`, name, ...tool }));
  const hidden = tools === "all" ? [] : all.filter(({ name }) => !everydayTools.includes(name));
  return { prefix, tools: all, hidden: hidden.map(({ id }) => id) };
}

/** Few users set these, so the settings are validated at start-up only if one of the two is there. */
async function toolSettings(
  project: string,
  options: unknown,
): Promise<{ tools: string; toolNames: string } | undefined> {
  const { env } = process;
  const folders = [
    openCodeConfigFolder(env),
    ...projectFolders(project).map((folder) => join(folder, ".opencode")),
  ];
  const written = [options];
  for (const folder of folders.filter((each) => settingsFilesIn(each).length > 0))
    written.push((await import("../../client/settings/layer.ts")).readLayer(folder)?.written);
  if (!written.some((layer) => "tools" in Object(layer) || "toolNames" in Object(layer))) return undefined;
  try {
    return (await import("../../client/settings/load.ts")).loadSettings({ env, project, options }).settings;
  } catch {
    // OpenCode prints nothing when a plugin fails to load. Starting a run reads them again, and says what is wrong.
    return undefined;
  }
}
