import { probeSandbox } from "../../client/sandbox.ts";
import type { Environment } from "../../contract/home.ts";
import type { CommandOptions } from "../checks/run-command.ts";
import { makeNamedFolders } from "../environment/build-folders.ts";
import { type EnvironmentRecord, readEnvironmentRecord } from "../environment/record.ts";
import { loadMask } from "../secrets/mask.ts";
import type { LocalWorkspace } from "../workspace/local-workspace.ts";
import { type ExtraLimits, mountOptions } from "./mounts.ts";
import { type Territory, territoryOf } from "./territory.ts";

/** Bubblewrap with its options, to be followed by a program. Undefined if the sandbox is off, or the system has none. */
export async function sandboxCommand(
  territory: Territory,
  { sandbox, buildFolders }: EnvironmentRecord,
  env: Environment,
  extra?: ExtraLimits,
): Promise<string[] | undefined> {
  const probe = sandbox === "off" ? undefined : await probeSandbox(env);
  if (!probe || "advice" in probe) return undefined;
  const builds = territory.worktree ? await makeNamedFolders(buildFolders, territory.worktree) : [];
  return [...probe.command, ...mountOptions(territory, env, extra, builds)];
}

/**
 * Adds the sandbox and the masking to the options of a setup command or a check. If its directory is the user's own,
 * that stays writable unless `extra` says otherwise.
 */
export async function contained(
  { home, env, runId, project }: Pick<LocalWorkspace, "home" | "env" | "runId" | "project">,
  options: CommandOptions,
  extra?: ExtraLimits,
): Promise<CommandOptions> {
  const record = await readEnvironmentRecord(home, runId);
  const territory = await territoryOf(home, runId, options.cwd);
  const [sandbox, mask] = await Promise.all([
    sandboxCommand(territory, record, env, extra),
    loadMask([env, options.env], [project, options.cwd]),
  ]);
  return { ...options, sandbox, mask };
}
