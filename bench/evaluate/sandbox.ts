import { existsSync } from "node:fs";
import { join } from "node:path";
import { installFolders } from "../../src/host/environment/folders.ts";
import { realPath } from "../../src/host/environment/paths.ts";
import { EnvironmentRecord } from "../../src/host/environment/record.ts";
import { sandboxCommand } from "../../src/host/sandbox/sandbox-command.ts";
import { personalFiles } from "../../src/host/sandbox/users-files.ts";
import { Git } from "../../src/host/workspace/git/git.ts";
import type { Evaluation } from "./evaluation.ts";

/**
 * The product's sandbox for one of the evaluation's checkouts, as a worker or a check would have it. The given
 * repository is read-only. The user's hub is hidden, and so is the rest of the scratch folder, which has the solution.
 */
export async function sandboxAround(
  { env, settings, repository, scratch, usersHome }: Evaluation,
  directory: string,
  as: "worker" | "check",
): Promise<string[] | undefined> {
  const record = EnvironmentRecord.parse({ sandbox: settings.sandbox });
  const gitFolder = await Git.in(repository, env).run([
    "rev-parse",
    "--path-format=absolute",
    "--git-common-dir",
  ]);
  const territory = {
    checkout: repository,
    gitFolder,
    worktree: directory,
    relayHome: scratch,
    runFolder: join(scratch, "no-run"),
  };
  const readOnly = as === "worker" ? [...installFolders(record, env), ...personalFiles(env, repository)] : [];
  const sandbox = await sandboxCommand(territory, record, env, { readOnly, hiddenFiles: [] });
  return sandbox && existsSync(usersHome) ? [...sandbox, "--tmpfs", realPath(usersHome)] : sandbox;
}
