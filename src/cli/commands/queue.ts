import { basename, resolve } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import { allInert } from "../../contract/inert.ts";
import { runLabel } from "../../contract/labels.ts";
import type { Started } from "../../contract/operations/teams.ts";
import type { QueueList } from "../../contract/queue.ts";
import { describeEnvFiles } from "../../contract/runs.ts";
import { fallsShort } from "../../contract/status.ts";
import { oneLine, plural, titleOf } from "../../contract/text.ts";
import { type Context, hubOf, type UserHub } from "../context.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { withHost } from "../opencode/host.ts";
import { findProgram } from "../opencode/identify.ts";
import { chosenProject } from "../project.ts";
import { readTaskFile } from "../queue/task-file.ts";
import { workOff } from "../queue/work-off.ts";
import { keepPolling } from "../runs/polling.ts";
import { readStatus } from "../runs/statuses.ts";
import { table } from "../terminal/layout.ts";
import { confirm } from "../terminal/questions.ts";
import { badge } from "../views/frame.ts";
import { commandsToContinue } from "../views/outcome.ts";
import { prepareStart, type RunOptions } from "./run.ts";

interface Options {
  readonly dir?: string;
  readonly json?: boolean;
}

/** Only an OpenCode can check the models and permissions of a run, so one is started for a moment. */
export async function add(
  context: Context,
  task: string,
  options: RunOptions & { file?: string },
  signal: AbortSignal,
): Promise<ExitCode> {
  const { env, out, err } = context;
  const { model, workflow, land, file, json } = options;
  const tasks = await tasksOf(context, task, file);
  if (tasks.length === 0) {
    if (json) out.json({ added: [] });
    return exitCodes.ok;
  }
  if (options.remote)
    return (await import("../runs/remote.ts")).queueRemotely(context, tasks, options, signal);
  const { project, program, hub } = await prepareStart(context, tasks, options, signal);
  const { added } = await withHost(program, { env, directory: project, signal }, ({ ticket }) =>
    hub.call("queue_add", { ticket, tasks, model, workflow, land }),
  );

  if (json) out.json({ added });
  else
    for (const [index, { runId }] of added.entries())
      out.text(`Queued ${runId}: ${titleOf(tasks[index] ?? "", 100)}`);
  const { envFiles, notices = [] } = added[0] ?? {};
  for (const line of [...describeEnvFiles(envFiles), ...notices]) err.text(line);
  const isApproved = await askForApproval(context, hub, added, signal);
  err.text("OpenCode runs the queue while it is open in the project. Without it: `team-relay queue run`");
  return isApproved ? exitCodes.ok : exitCodes.needsUser;
}

export async function list(context: Context, options: Options & { all?: boolean }): Promise<void> {
  const project = options.all ? undefined : chosenProject(context, options);
  show(context, await hubOf(context).call("queue_list", { project }), options);
}

export async function remove(context: Context, runId: string, options: Options): Promise<void> {
  const left = await hubOf(context).call("queue_remove", { runId });
  context.err.text(`Removed ${runId} from the queue.`);
  show(context, left, options);
}

export async function move(
  context: Context,
  runId: string,
  position: number,
  options: Options,
): Promise<void> {
  show(context, await hubOf(context).call("queue_move", { runId, position }), options);
}

export async function run(
  context: Context,
  options: Options & { auto?: boolean },
  signal: AbortSignal,
): Promise<ExitCode> {
  const { env, out, err } = context;
  const { auto, json } = options;
  const project = chosenProject(context, options);
  const hub = hubOf(context);
  let queue = await hub.call("queue_list", { project });
  if (queue.entries.length > 0) {
    const program = await findProgram(env, signal);
    err.text(`Starting OpenCode ${program.version} in ${project} …`);
    const known = queue.entries.map(({ runId }) => runId);
    queue = await withHost(program, { env, directory: project, signal }, ({ opencode, ticket }) =>
      workOff({ hub, opencode, ticket, project, auto, err, signal, log: json ? err : out }, known),
    );
    if (!json) out.view([""]);
  }
  if (json) out.json(queue);
  else out.text(queue.summary);
  const onBranches = queue.entries.filter(({ outcome }) => outcome === "on_branch");
  if (!signal.aborted)
    await keepPolling(context, hub, await Promise.all(onBranches.map(({ runId }) => readStatus(hub, runId))));
  if (isOpen(queue))
    err.view(["", "To go on:", ...(await stepsFor(hub, queue)).map((step) => `  team-relay ${step}`)]);
  return signal.aborted ? exitCodes.interrupted : exitCodeOf(queue);
}

async function tasksOf({ cwd, err }: Context, task: string, file: string | undefined): Promise<string[]> {
  if ((file === undefined) === (task.trim() === ""))
    throw new RelayError(
      "INVALID_INPUT",
      'Give either a task or a file: team-relay queue add "fix the failing test", or team-relay queue add --file TODO.md',
    );
  if (file === undefined) return [task];
  const { tasks, done, leftOut } = await readTaskFile(resolve(cwd, file));
  err.text(`${file} has ${plural(tasks.length, "task")}${done > 0 ? `, and ${done} marked as done` : ""}.`);
  for (const line of leftOut) err.text(`Left out, since it is in no list item: ${oneLine(line, 100)}`);
  return tasks;
}

/** The tasks of one command run the same commands, so one answer does for all. False if an approval is still due. */
async function askForApproval(
  { ask, err }: Context,
  hub: UserHub,
  added: Started[],
  signal: AbortSignal,
): Promise<boolean> {
  const asking = new Map<string, string[]>();
  for (const { runId } of added.filter(({ status }) => status === "blocked")) {
    const { attentionItems } = await hub.call("team_status", { runId });
    const reason = attentionItems.find(({ kind }) => kind === "command_approval")?.reason;
    if (reason) asking.set(reason, [...(asking.get(reason) ?? []), runId]);
  }
  let isApproved = true;
  for (const [reason, runIds] of asking) {
    err.text(reason);
    const question = `Approve that for ${plural(runIds.length, "task")}?`;
    const agrees = Boolean(ask && (await confirm(ask, question, signal)));
    isApproved &&= agrees;
    if (!agrees) err.text("The queue skips a task until you approve or waive that:");
    for (const runId of runIds) {
      if (agrees) await hub.call("team_intervene", { runId, action: "approve" });
      else err.text(`  team-relay intervene ${runId} approve`);
    }
  }
  return isApproved;
}

function show({ out }: Context, queue: QueueList, { json, all }: Options & { all?: boolean }): void {
  const entries = allInert(queue.entries);
  if (json) out.json(queue);
  else if (entries.length === 0) out.text("The queue is empty. `team-relay queue add <task>` adds to it.");
  else {
    const canvas = { colors: out.colors, width: out.width(), now: Date.now() };
    const heading = ["#", "RUN", "STAGE", all ? "PROJECT" : "", "TASK"].map(
      (word) => word && out.colors.dim(word),
    );
    const rows = entries.map((entry) => [
      String(entry.position ?? "-"),
      entry.runId,
      badge(runLabel(entry), canvas),
      all ? oneLine(basename(entry.project), 24) : "",
      entry.task,
    ]);
    const notes = entries
      .filter(({ note }, index) => note !== entries[index - 1]?.note)
      .map(({ runId, note }) => `${runId}: ${note}`);
    out.view([...table([heading, ...rows], canvas.width), "", ...notes]);
  }
}

function isOpen({ entries }: Pick<QueueList, "entries">): boolean {
  return entries.some(({ standing }) => standing !== "over");
}

/** The commands that unblock each run, and then the one that continues the queue. */
async function stepsFor(hub: UserHub, { entries }: QueueList): Promise<string[]> {
  const steps: string[] = [];
  for (const { runId, standing, position } of entries) {
    if (standing === "needs_user")
      steps.push(...commandsToContinue(await hub.call("team_status", { runId })));
    else if (standing === "paused" && position) steps.push(`intervene ${runId} resume`);
  }
  const auto = steps.some((step) => step.endsWith("--auto")) ? " --auto" : "";
  return [...steps.filter((step) => !step.startsWith("resume ")), `queue run${auto}`];
}

function exitCodeOf({ entries }: QueueList): ExitCode {
  if (isOpen({ entries })) return exitCodes.needsUser;
  if (entries.some(({ status }) => status === "failed")) return exitCodes.failed;
  return entries.some(({ outcome }) => fallsShort(outcome)) ? exitCodes.notApplied : exitCodes.ok;
}
