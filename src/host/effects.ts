import { type EffectInput, type EffectResult, EffectType, effects } from "../contract/effects.ts";
import { messageOf, RelayError } from "../contract/errors.ts";
import { allInert } from "../contract/inert.ts";
import type { TurnProgress } from "../contract/turns.ts";
import type { HostContext } from "./context.ts";
import { answerFeedback, readPullRequest } from "./forge/polling.ts";
import { workerRules } from "./permissions/worker-rules.ts";
import { promptFor } from "./prompts/compose.ts";
import type { Prompt } from "./prompts/prompt.ts";
import { deliverContained } from "./sandbox/contained-delivery.ts";
import { maskData } from "./secrets/mask.ts";
import { deliver } from "./sessions/delivery.ts";
import { readCommandSettings } from "./team/command-settings.ts";
import { withWarnings } from "./team/model-warnings.ts";
import { prepareRun } from "./team/prepare-run.ts";
import { requireSession, runTitle, startRun } from "./team/start-run.ts";

export interface Execution {
  key: string;
  /** Some host may have begun this effect before. */
  again: boolean;
  /** Aborts when the hub halts the effect. */
  signal: AbortSignal;
  tell(progress: TurnProgress): void;
  /** Resolves once the hub has all that was told. If it halts the effect for its usage, `signal` has aborted by then. */
  committed(): Promise<void>;
}

type Executors = {
  [Type in EffectType]: (input: EffectInput<Type>, execution: Execution) => Promise<EffectResult<Type>>;
};

/** Executes one effect as the hub sent it. */
export async function execute(
  context: HostContext,
  type: string,
  input: unknown,
  execution: Execution,
): Promise<{ effect: EffectType; result: unknown }> {
  const effect = EffectType.safeParse(type).data;
  if (!effect)
    throw new Error(`This OpenCode runs an older Team Relay, which cannot do ${type}. Restart it.`);
  const parsed = effects[effect].input.parse(input);
  try {
    // Also for an effect that was halted meanwhile, which stops before it looks at its workspace.
    if (execution.again && "workspace" in parsed)
      await context.containment.endOrphans(parsed.workspace.runId);
    return { effect, result: await executorsFor(context)[effect](parsed as never, execution) };
  } catch (error) {
    // The message may quote what git or a command printed.
    const message = (await context.containment.mask())(messageOf(error));
    throw error instanceof RelayError ? new RelayError(error.code, message) : new Error(message);
  }
}

/** Every one of these may be repeated under the same key. */
function executorsFor(context: HostContext): Executors {
  const { runtime, workspaces, environments, containment, project } = context;

  return {
    async "session.create"(input, execution) {
      const { parentID, title, agent, model, directory } = input;
      // A runtime may create a child of a deleted session without an error.
      if (!(await runtime.session(parentID))) throw new Error(lacksManager(input.runId));
      // An agent that the user disabled is reported when its first prompt does not start.
      const own = await runtime.agent(agent).catch(() => undefined);
      const [mcpServers, toolchains] = await Promise.all([
        runtime.mcpServers(),
        containment.toolchains(input.runId),
      ]);
      const rules = workerRules(input, { ownRules: own?.ownRules ?? [], mcpServers, toolchains }, context);
      rules.push(...(await runtime.denyUseless(rules)));
      const { id } = await runtime.openSession(
        { directory, parentID, title, agent, model, rules },
        execution,
      );
      return { sessionID: id };
    },

    "session.open": async ({ title }, execution) => ({
      sessionID: (await runtime.openSession({ directory: project, title }, execution)).id,
    }),

    async "session.prompt"({ sessionID, letter }, execution) {
      const { content, wakes } = letter;
      const compose = (): Promise<Prompt> => promptFor(content, sessionID, context);
      // Mail is fetched from the hub while the session is looked up. A failure counts only if the mail is then used.
      const fetching = content.kind === "mail" && !execution.again ? compose() : undefined;
      fetching?.catch(() => undefined);
      // A notice gets no answer.
      return (wakes ? deliverContained : deliver)(context, {
        ...execution,
        tell: await withWarnings(runtime, content, execution.tell),
        sessionID,
        queued: letter,
        async compose(session) {
          // A session that was put into a room over MCP has not been shown the room's tools yet.
          if (content.kind === "mail") await runtime.revealTools(session);
          return fetching ?? compose();
        },
      });
    },

    async "session.permit"({ sessionID, requestId, allow }) {
      await runtime.replyToPermission(await requireSession(context, sessionID), requestId, allow);
      return {};
    },

    async "toast.show"(toast, { again }) {
      // A toast that waited for a host is stale, and the chat has it too.
      if (!again) await runtime.toast(allInert(toast));
      return {};
    },

    async "run.launch"({ runId, origin, ...start }, execution) {
      const prepared = await prepareRun(context, {
        ...start,
        origin,
        sessionRules: [],
      });
      const manager = { directory: project, title: runTitle(prepared.request.task), ...prepared.manager };
      const session = await runtime.openSession(manager, execution);
      await startRun(context, prepared, { runId, origin, session, attachments: [] });
      return { runId, managerSessionID: session.id };
    },

    "pull_request.read": (input) => readPullRequest(context, input),
    "pull_request.answer": (input, execution) => answerFeedback(context, input, execution),

    async "workspace.open"({ approved = [], ...input }) {
      await environments.approve(input.runId, approved);
      const mask = await containment.mask(input);
      return maskData(await workspaces.open({ ...input, name: mask(input.name) }), mask, ["diff"]);
    },

    "lane.open": (input, { signal }) => workspaces.openWorktree(input, signal),
    "lane.merge": (input, { key }) => workspaces.merge({ ...input, key }),
    "command.run": (input, { key, signal }) => workspaces.runCommand({ ...input, key }, signal),
    async "checks.run"(input, { signal }) {
      const report = await workspaces.runChecks(input, signal);
      // The diff is only shown. What lands comes from the run's repository.
      return maskData(report, await containment.mask(input.workspace), ["diff"]);
    },
    "tests.reproduce": (input, { signal }) => workspaces.reproduce(input, signal),
    async "candidates.check"(input, { signal }) {
      const reports = await workspaces.checkCandidates(input, signal);
      return maskData(reports, await containment.mask(input.workspace), ["diff"]);
    },
    async "candidate.adopt"(input) {
      await workspaces.adoptCandidate(input);
      return {};
    },
    "checks.run_in_project": (input, { signal }) => workspaces.checkProject(input, signal),
    "settings.read": (input) => readCommandSettings(context, input),
    "tree.compare": (input) => workspaces.compare(input),
    async "workspace.land"(landing, { key, signal }) {
      const { message, ...input } = maskData(landing, await containment.mask(landing.workspace), [
        "message",
        "proposal",
      ]);
      return workspaces.land({ ...input, key, message }, signal);
    },
    "workspace.commit": (input, { signal }) => workspaces.commit(input, signal),
    "workspace.undo": (input, { signal }) => workspaces.undo(input, signal),
    "workspace.confirm": (input, { signal }) => workspaces.confirm(input, signal),

    async "workspace.remove"(input) {
      await containment.release(input.workspace.runId);
      for (const directory of await workspaces.workerDirectories(input.workspace))
        await runtime.closeDirectory(directory);
      return workspaces.remove(input);
    },
  };
}

function lacksManager(runId: string): string {
  return `This OpenCode does not have the manager's session. Retry in the OpenCode that started the run. If the session was deleted, cancel the run, and take its work up with \`team-relay follow ${runId} "<task>"\`.`;
}
