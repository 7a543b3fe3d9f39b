import { RelayError } from "../contract/errors.ts";

export function noSuchAgent(name: string | undefined): RelayError {
  return new RelayError("OPENCODE_FAILED", `OpenCode has no agent ${name}. Choose another and try again.`);
}

/** Without the plugin, a worktree has neither the roles' agents nor the relay's tools. */
export function notLoadedInWorktree(): RelayError {
  return new RelayError(
    "OPENCODE_FAILED",
    'Team Relay did not load in the worktree, where a relative path out of the project leads nowhere. Name the plugin by an absolute path, or set isolation to "none", and start a new run.',
  );
}
