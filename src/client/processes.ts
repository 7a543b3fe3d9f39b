import { type ExecFileOptions, execFile } from "node:child_process";
import { promisify } from "node:util";
import { type Environment, withoutCluster } from "../contract/home.ts";

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** What a program prints. Undefined if it is missing, fails or prints nothing. */
export async function outputOf(
  program: string,
  args: readonly string[],
  { env, ...limits }: { env: Environment } & Pick<ExecFileOptions, "cwd" | "timeout" | "maxBuffer">,
): Promise<string | undefined> {
  const options = { ...limits, env: withoutCluster(env), windowsHide: true };
  const answer = await promisify(execFile)(program, args, options).catch(() => undefined);
  return answer?.stdout.trim() || undefined;
}
