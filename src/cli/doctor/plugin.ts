import { realpathSync } from "node:fs";
import type { Context } from "../context.ts";
import type { Entry } from "../install/config.ts";
import { withName } from "../install/spec.ts";
import type { PluginState } from "../opencode/adapter.ts";
import { notLoaded, withOpenCode } from "../opencode/host.ts";
import { adapters, type Program } from "../opencode/identify.ts";
import { installedEntry } from "../opencode/plugin-config.ts";
import { type Finding, failed, ok, warning } from "./finding.ts";

/** OpenCode may have to install the package first. */
const LOAD_TIMEOUT_MS = 3 * 60_000;

/** Starts OpenCode with the user's own config, and asks it whether the plugin loaded and `/team` exists. */
export async function checkPlugin(program: Program, { env, cwd }: Context): Promise<Finding> {
  const directory = realpathSync.native(cwd);
  const signal = AbortSignal.timeout(LOAD_TIMEOUT_MS);
  try {
    const state = await withOpenCode(program, { directory, env, signal }, async ({ plugin }) => plugin);
    const entry = installedEntry(env, directory);
    return state.loaded ? judgeLoaded(program, state, entry) : judgeMissing(program, state, entry);
  } catch (error) {
    if (!signal.aborted) throw error;
    const minutes = LOAD_TIMEOUT_MS / 60_000;
    return failed(`OpenCode did not load its plugins in ${minutes} minutes. Look for one that hangs.`);
  }
}

function judgeLoaded({ major }: Program, { commands, errors }: PluginState, entry?: Entry): Finding {
  if (!commands.includes("team"))
    return failed("OpenCode loaded it, but has no /team. Look for another plugin that removes commands.");
  if (errors.length > 0)
    return warning(["OpenCode loaded one copy, and not another. Keep one entry.", ...errors].join("\n"));
  if (!entry) return ok("OpenCode loaded it, and has /team.");

  const { spec, config } = entry;
  const named = withName(spec.value);
  if (named !== spec.value && adapters[major].reinstallsUnnamedSpecs)
    return warning(`OpenCode installs it again at every start. In ${config.file}, write it as ${named}`);
  return ok(`OpenCode loaded it, and has /team: ${spec.value} in ${config.file}`);
}

function judgeMissing(program: Program, state: PluginState, entry?: Entry): Finding {
  if (!entry && state.errors.length === 0)
    return warning("OpenCode's config does not name it, so /team is missing. Run `team-relay install`.");
  const place = entry ? `${entry.config.file} names ${entry.spec.value}` : "Its config names it";
  if (entry?.target === "gone") return failed(`${place}, which is gone. Run \`team-relay install\`.`);
  const advice = "Run `team-relay install`. If that does not help, run `team-relay uninstall` first.";
  return failed(notLoaded(program, state, `${place}. ${advice}`));
}
