import { requestJson } from "../../src/client/hub/http.ts";
import { isOver } from "../../src/contract/status.ts";
import { eventually } from "./eventually.ts";
import { fixSum } from "./project.ts";

export const done = (fields: object) => `[TEAM_DONE] ${JSON.stringify(fields)}`;
export const plan = done({ note: "Make sum add.", fixes: ["node check.js"] });
export const accept = done({ phase: "final-acceptance-pass", note: "It adds now." });
export const askForChanges = (...findings: string[]) => done({ phase: "changes-requested", findings });
export const handIn = "[TEAM_DONE] Made sum add.";

/** A team that does the sample's task without a slip. */
export const obedient = { planner: [plan], implementer: [fixSum, handIn], reviewer: [accept] };

/** Calls an operation as the command line does. */
export async function callHub(rig, name: string, input: object = {}) {
  const hub = await eventually(() => rig.hub(), { what: "the hub" });
  return requestJson(hub, `/api/${name}`, { body: { input } });
}

export function openRun(rig, manager, runId: string) {
  const status = () => callHub(rig, "team_status", { runId, detail: true });

  /** Waits through restarts of the hub, and says how the run stood if it never gets there. */
  async function until(wanted) {
    let last: unknown;
    const look = async () => {
      last = await status().catch(() => undefined);
      return last && wanted(last) && last;
    };
    return eventually(look, { what: `the run to have ${wanted}` }).catch((error) => {
      const { state, nextStep, workers } = last ?? {};
      const stood = JSON.stringify({
        state,
        nextStep,
        workers: workers?.map(({ alias, state }) => `${alias} ${state}`),
      });
      throw new Error(`${error.message}\n${stood}`, { cause: error });
    });
  }

  const notice = (wanted: string | RegExp) =>
    eventually(
      async () => {
        const notices = (await manager.messages())
          .map(({ text }) => text)
          .filter((text) => text.startsWith("[Team Relay]"));
        const found = notices.find((text) => text.match(wanted));
        if (!found) throw new Error(`The notices are:\n${notices.join("\n")}`);
        return found;
      },
      { what: `a notice with ${wanted}` },
    );

  return {
    runId,
    manager,
    status,
    until,
    notice,
    /** Resolves with the status once the run is over and its host has nothing left to do. */
    ended: () => until((now) => isOver(now) && !now.detail.windingDown),
    report: () => notice(new RegExp(`[Tt]eam run ${runId}`)),
    /** Resolves with the attention item of that kind. */
    async needs(kind: string) {
      const find = ({ attentionItems }) => attentionItems.find((item) => item.kind === kind);
      return find(await until(find));
    },
    intervene: (action: string, details: object = {}) =>
      callHub(rig, "team_intervene", { runId, action, ...details }),
    journal: async () => (await callHub(rig, "journal_events", { id: runId, limit: 2000 })).events,
    async worker(alias: string) {
      const find = ({ workers }) => workers.find((worker) => worker.alias === alias)?.sessionID;
      const id = find(await until(find));
      return (await manager.children()).find((child) => child.id === id);
    },
  };
}

/** What the relay answered to the session's latest slash command. */
export async function commandResult(session) {
  const typed = (await session.messages()).findLast(({ shown }) => /^\/.*\[Team Relay\] /ms.test(shown));
  return typed.shown.split("[Team Relay] ")[1];
}

/** Types `/team <task>`, in a new session unless one is given. */
export async function startTeam(
  rig,
  project,
  { task = "fix the failing test", manager = undefined, ...options } = {},
) {
  const session = manager ?? (await project.session());
  await session.command("team", task, options);
  const result = await commandResult(session);
  const runId = /^Started (run-\w+)/.exec(result)?.[1];
  if (!runId) throw new Error(`/team was refused: ${result}`);
  return openRun(rig, session, runId);
}

export const requestsOf = (rig, role: string) => rig.requests.filter((request) => request.role === role);

/** The roles of the requests that so many slash commands cost: none on OpenCode 2. */
export const commandTurns = (rig, count: number) => Array(count * rig.driver.commandRequests).fill("command");
