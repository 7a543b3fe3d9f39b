import { basename } from "node:path";
import type { Config } from "@opencode-ai/sdk/v2";
import which from "which";
import { messageOf } from "../../contract/errors.ts";
import type { Home } from "../../contract/home.ts";
import { wrapShell } from "../../host/sandbox/shell-wrapper.ts";

/** OpenCode's shell tool passes these over, and takes its default shell. */
const unfitForTool = /^(fish|nu)$/;

/**
 * Points the `shell` setting at the host's wrapper. That is the only way around a command which keeps OpenCode 1's
 * permission rules working, and the setting is one for all sessions of a directory.
 *
 * Returns the function that writes the wrapper again if it was deleted. It answers why there is none, if that is an error.
 */
export function wrapShellSetting(config: Config, home: Home, isWorktree: boolean): () => string | undefined {
  const shell = shellToWrap(config.shell || process.env.SHELL, isWorktree);
  function write(): { wrapper?: string; failure?: string } {
    try {
      return shell ? { wrapper: wrapShell(home, shell) } : {};
    } catch (error) {
      return { failure: messageOf(error) };
    }
  }
  const { wrapper, failure } = write();
  if (wrapper) config.shell = wrapper;
  return () => failure ?? write().failure;
}

/** The shell that OpenCode would choose. */
function shellToWrap(chosen: string | undefined, isWorktree: boolean): string | undefined {
  if (process.platform === "win32") return undefined;
  const find = (name: string): string | undefined => which.sync(name, { nothrow: true }) ?? undefined;
  const byDefault = (): string => (process.platform === "darwin" ? "/bin/zsh" : (find("bash") ?? "/bin/sh"));
  const found = chosen ? find(chosen) : undefined;
  if (!found || !unfitForTool.test(basename(found))) return found ?? byDefault();
  // In the user's own directory, the setting also chooses the shell of their terminal, which must stay theirs.
  return isWorktree ? byDefault() : undefined;
}
