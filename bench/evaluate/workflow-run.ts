import { existsSync } from "node:fs";
import { cp, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { hubOf } from "../../src/cli/context.ts";
import { preventNpmInstall } from "../../src/cli/demo/sandbox.ts";
import { exitCodes } from "../../src/cli/exit-codes.ts";
import { settingsFilesIn } from "../../src/client/settings/files.ts";
import { readLayer } from "../../src/client/settings/layer.ts";
import { RelayError } from "../../src/contract/errors.ts";
import { isOver, RunStatus } from "../../src/contract/status.ts";
import { parseJson } from "../../src/host/checks/scripts.ts";
import { checkout } from "../../tests/rig/drivers/index.ts";
import { type Attempt, attemptOf } from "./attempt.ts";
import type { Evaluation } from "./evaluation.ts";
import { runToEnd } from "./run-to-end.ts";
import type { Task } from "./tasks.ts";

/** `team-relay run`, with nobody to answer it. Throws if it made no run, since no later one would fare better. */
export async function runWorkflow(
  evaluation: Evaluation,
  workflow: string,
  task: Task,
  directory: string,
): Promise<Attempt> {
  const { env, options } = evaluation;
  await writeSettings(evaluation, workflow, directory);
  const command = [process.execPath, join(checkout, "bin", "team-relay.js"), "run"] as const;
  const flags = ["--auto", "--json", ...(options.model ? ["--model", options.model] : [])];
  const { code, stdout, stderr, timedOut } = await runToEnd(
    evaluation,
    [...command, ...flags, "--", task.message],
    { cwd: directory },
  );
  const run = RunStatus.safeParse(parseJson(stdout)).data;
  if (!run) {
    const cause = timedOut ? "It was out of time. Raise --minutes." : stderr.trim();
    const message = `The workflow ${workflow} did not start.\n${cause}`;
    throw new RelayError(code === exitCodes.badUsage ? "INVALID_INPUT" : "OPENCODE_FAILED", message);
  }

  const attempt = await attemptOf(evaluation, task, run, directory);
  if (!isOver(run))
    await hubOf({ env, cwd: directory }).call("team_intervene", { runId: run.runId, action: "cancel" });
  return timedOut && !attempt.accepted ? { ...attempt, reason: "out of time" } : attempt;
}

/** The project's settings and workflows are those that the given repository has today, not those of the past. */
async function writeSettings(
  { repository, options }: Evaluation,
  workflow: string,
  directory: string,
): Promise<void> {
  const [today, folder] = [join(repository, ".opencode"), join(directory, ".opencode")];
  if (!existsSync(folder)) preventNpmInstall(folder);
  await mkdir(join(directory, ".git", "info"), { recursive: true });
  await writeFile(join(directory, ".git", "info", "exclude"), "/.opencode/\n");
  if (existsSync(join(today, "team-relay")))
    await cp(join(today, "team-relay"), join(folder, "team-relay"), { recursive: true, dereference: true });

  const unattended = { workflow, land: "apply", approvePlan: false };
  const settings = Object.assign({}, readLayer(today)?.written, options.commands, unattended);
  // One may be a link, which must not be written through.
  for (const file of settingsFilesIn(folder)) await rm(file);
  await writeFile(join(folder, "team-relay.json"), JSON.stringify(settings));
}
