import type { CheckResult } from "../../../contract/checks.ts";
import { judge } from "../../checks/comparison.ts";
import { runCheck } from "../../checks/run-check.ts";
import type { CommandOptions } from "../../checks/run-command.ts";
import { canOverlay, commandOptions } from "../command-options.ts";
import { runPaths } from "../record.ts";
import type { CheckPlan } from "./check-report.ts";

/**
 * Runs checks on the user's own files, which must not change, and returns only results that say something of them.
 * What the checks write goes to an overlay. Where the system has none, a failure may come from the read-only files and
 * is left out. Without a sandbox, nothing runs.
 */
export async function checkProject(
  run: Parameters<typeof commandOptions>[0],
  records: string,
  { checks, timeoutMs }: CheckPlan,
  signal?: AbortSignal,
): Promise<CheckResult[]> {
  const optionsWith = (checkout: "overlay" | "read-only"): Promise<CommandOptions> =>
    commandOptions(run, run.project, timeoutMs, signal, { readOnly: [], hiddenFiles: [], checkout });
  const overlaid = await optionsWith("overlay");
  if (!overlaid.sandbox) return [];
  const hasOverlay = await canOverlay(overlaid);
  const options = hasOverlay ? overlaid : await optionsWith("read-only");
  const { logs } = runPaths(run.home, run.runId);

  const results: CheckResult[] = [];
  for (const command of checks) {
    const checked = await runCheck(command, { ...options, records, logs });
    if (hasOverlay || checked.result.status === "passed") results.push(judge(checked, checked));
  }
  return results;
}
