import { type EffectInput, type EffectResult, EffectType, effects } from "../contract/effects.ts";
import { allInert } from "../contract/inert.ts";
import { agentOf } from "../contract/roles.ts";
import { oneLine } from "../contract/text.ts";
import type { TurnNews } from "../contract/turns.ts";
import type { NewSession, Session } from "../plugin/opencode/opencode.ts";
import { revealTools } from "../plugin/tools/toolset.ts";
import type { HostContext } from "./context.ts";
import { ownDenies, workerRules } from "./permissions/worker-rules.ts";
import { promptFor } from "./prompts/letters.ts";
import { deliver } from "./sessions/delivery.ts";
import { prepareRun, startRun } from "./team/start-run.ts";

export interface Performance {
  key: string;
  /** Some host may have begun this effect before. */
  again: boolean;
  /** Aborts when the hub halts the effect. */
  signal: AbortSignal;
  tell(news: TurnNews): void;
}

type Performers = {
  [Type in EffectType]: (input: EffectInput<Type>, performance: Performance) => Promise<EffectResult<Type>>;
};

/** Carries out one effect as the hub sent it. */
export async function perform(
  surroundings: HostContext,
  type: string,
  input: unknown,
  performance: Performance,
): Promise<{ effect: EffectType; result: unknown }> {
  const effect = EffectType.safeParse(type).data;
  if (!effect)
    throw new Error(`This OpenCode runs an older Team Relay, which cannot do ${type}. Restart it.`);
  const parsed = effects[effect].input.parse(input);
  return { effect, result: await performersFor(surroundings)[effect](parsed as never, performance) };
}

/** Every one of these may be repeated under the same key. */
function performersFor(surroundings: HostContext): Performers {
  const { opencode, workspaces, project, toolset, home } = surroundings;

  async function createOnce(
    directory: string,
    body: NewSession,
    { key, again }: Performance,
  ): Promise<Session> {
    const candidates = again ? await opencode.sessions(project, body.parentID) : [];
    const made = candidates.find(({ metadata }) => metadata?.teamRelay === key);
    return made ?? opencode.createSession(directory, { ...body, metadata: { teamRelay: key } });
  }

  return {
    async "session.create"(input, performance) {
      const { parentID, title, role, directory } = input;
      // OpenCode would make an orphan without complaint.
      if (!(await opencode.session(parentID))) throw new Error("The manager's session was deleted.");
      const agent = agentOf(role);
      // An agent that the user disabled is reported when its first prompt does not start.
      const own = await opencode.agent(agent).catch(() => undefined);
      const rules = [...input.rules, ...ownDenies(own?.rules ?? [], input.rules)];
      const body = { parentID, title, agent, permission: workerRules({ ...input, rules }, toolset, home) };
      return { sessionID: (await createOnce(directory, body, performance)).id };
    },

    "session.open": async ({ title }, performance) => ({
      sessionID: (await createOnce(project, { title }, performance)).id,
    }),

    "session.prompt": ({ sessionID, letter }, performance) =>
      deliver(surroundings, {
        ...performance,
        sessionID,
        letter,
        async compose(session) {
          // A session that was put into a room over MCP has not been shown the room's tools yet.
          if (letter.content.kind === "mail") await revealTools(opencode, session, toolset);
          return promptFor(letter.content, sessionID, surroundings);
        },
      }),

    async "toast.show"(toast, { again }) {
      // News that waited for a host is stale, and the chat has it too.
      if (!again) await opencode.toast(allInert(toast));
      return {};
    },

    async "run.launch"({ runId, task, origin, model }, performance) {
      const prepared = await prepareRun(surroundings, { task, model, sessionRules: [] });
      const session = await createOnce(
        project,
        { title: `Team: ${oneLine(task, 60)}`, ...prepared.manager },
        performance,
      );
      await startRun(surroundings, prepared, { runId, origin, session, attachments: [] });
      return { runId, managerSessionID: session.id };
    },

    "workspace.open": (input) => workspaces.open(input),
    "lane.open": (input, { signal }) => workspaces.openLane(input, signal),
    "lane.merge": (input, { key }) => workspaces.merge({ ...input, key }),
    "checks.run": (input, { signal }) => workspaces.inspect(input, signal),
    "checks.run_in_project": (input, { signal }) => workspaces.checkProject(input, signal),
    "tree.compare": (input) => workspaces.compare(input),
    "workspace.land": (input) => workspaces.land(input),

    async "workspace.remove"(input) {
      for (const directory of await workspaces.laneDirectories(input.workspace))
        await opencode.disposeInstance(directory);
      return workspaces.remove(input);
    },
  };
}
