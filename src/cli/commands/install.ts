import { messageOf } from "../../contract/errors.ts";
import { findHome } from "../../contract/home.ts";
import type { Context } from "../context.ts";
import { install } from "../install/install.ts";
import { uninstall } from "../install/uninstall.ts";
import { adapters, findProgram } from "../opencode/identify.ts";

/** The config is edited whatever OpenCode there is, so the user can install or upgrade that afterwards. */
export async function installCommand({ env, cwd, out, err }: Context, project: boolean): Promise<void> {
  const { lines, changed } = install({ env, cwd, project });
  out.text(lines.join("\n"));
  await findProgram(env).then(
    ({ major }) => changed && out.text(adapters[major].advice.afterInstall),
    (error: unknown) => err.text(messageOf(error)),
  );
}

export async function uninstallCommand({ env, cwd, out }: Context): Promise<void> {
  const { lines, changed } = uninstall({ env, cwd });
  out.text(lines.join("\n"));
  const program = changed && (await findProgram(env).catch(() => undefined));
  if (program) out.text(adapters[program.major].advice.afterUninstall);
  out.text(`The relay's data (history, logs and worktrees) stays in ${findHome(env).root}.`);
}
