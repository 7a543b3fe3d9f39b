import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import manifest from "../../../../package.json" with { type: "json" };
import { type Environment, homeOf } from "../../../contract/home.ts";
import { syntaxErrorIn } from "../../install/config.ts";
import { targetOf } from "../../install/spec.ts";
import type { PluginState, Project } from "../adapter.ts";
import { brokenConfig } from "../adapter.ts";
import type { OpenCodeClient } from "../client.ts";
import { config } from "./config.ts";

interface Failure {
  readonly error: string;
  /** Marks the log line that has the cause. */
  readonly ref?: string;
}

interface Plugin {
  /** Absent if its module did not load. */
  readonly id?: string;
  readonly source: { readonly path?: string; readonly target?: string };
  readonly state: { readonly status: "active" } | ({ readonly status: "failed" } & Failure);
}

/** OpenCode writes its log in batches. */
const logDelays = [0, 500, 1000, 1000];

export async function load(client: OpenCodeClient, project: Project): Promise<PluginState> {
  const { directory, env, signal } = project;
  const list = async <Item>(path: string): Promise<Item[]> =>
    (await client.request<{ data: Item[] }>("GET", path, { directory, signal })).data;

  await refuseSkippedConfig(client, project);
  // This route waits until the plugins are installed and set up. The lists below do not.
  await list("/api/integration");
  const copies = (await list<Plugin>("/api/plugin")).filter(({ id, source }) =>
    id ? id === manifest.name : targetOf(source.path ?? source.target ?? "", directory) !== "other",
  );
  const failures = copies.flatMap(({ state }) => (state.status === "failed" ? state : []));
  return {
    loaded: failures.length < copies.length,
    commands: (await list<{ name: string }>("/api/command")).map(({ name }) => name),
    errors: await Promise.all(failures.map((failure) => explain(failure, env))),
  };
}

/** OpenCode 2 goes on without a file that it cannot parse. A run would then ignore the permission rules in it. */
async function refuseSkippedConfig(client: OpenCodeClient, project: Project): Promise<void> {
  const { directory, env, signal } = project;
  const read = await client.request<{ path?: string }[]>("GET", "/api/config", { directory, signal });
  for (const file of config.serverFiles(env, directory)) {
    const error = existsSync(file) && !read.some(({ path }) => path === file) && syntaxErrorIn(file);
    if (error) throw brokenConfig(file, `Fix it: ${error}`);
  }
}

/** For a module that does not load, the error is only "Plugin failed to load". */
async function explain({ error, ref }: Failure, env: Environment): Promise<string> {
  const withoutStack = error.replace(/\n\s+at .*/g, "");
  if (!ref) return withoutStack;
  const data = env.XDG_DATA_HOME || join(homeOf(env), ".local", "share");
  const log = join(data, "opencode", "log", "opencode.log");
  for (const wait of logDelays) {
    await delay(wait);
    const lines = await readFile(log, "utf8").catch(() => "");
    const cause = new RegExp(`ref=${ref} cause="Cause\\(\\[\\w+\\((.*)\\)\\]\\)"`).exec(lines)?.[1];
    if (cause) return cause.replace(/\\n\s*/g, " ").replaceAll('\\"', '"');
  }
  return `${withoutStack} (see ${ref} in ${log})`;
}
