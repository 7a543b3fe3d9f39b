import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readEvents, requestJson } from "../../src/client/hub/http.ts";
import { findHome } from "../../src/contract/home.ts";
import { newRunId } from "../../src/contract/runs.ts";
import { startHub } from "../../src/hub.ts";
import { defaultWorkflow } from "../../src/relay/runs/workflows.ts";
import { eventually } from "../rig/eventually.ts";

const project = "/projects/shop";

export const passed = {
  command: "npm test",
  status: "passed",
  exitCode: 0,
  durationMs: 4200,
  output: "12 passed",
};

export function changeOf(path: string, added: string) {
  const diff = `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1,2 +1,2 @@\n kept\n-old\n+${added}\n`;
  const files = [{ path, change: "modified", added: 1, removed: 1 }];
  return { files, fileCount: 1, affectChecks: [], diff, patchFile: "changes.patch" };
}

function runRequest(task: string, settings = {}, runId = newRunId()) {
  const role = { models: ["acme/large"] };
  return {
    ...{ runId, task, origin: "command", managerSessionID: `ses_${runId}`, project, root: project },
    ...{ inPlace: false, rules: [], unapproved: [], conversation: "", attachments: [] },
    settings: {
      ...{
        roles: { planner: role, implementer: role, reviewer: role, security: role },
        checks: ["npm test"],
        checkTimeout: 60_000,
      },
      ...{ isolation: "worktree", land: "apply", setup: [], carry: [], maxParallel: 4, maxRounds: 3 },
      ...{ approvePlan: false, budget: {}, stallAfter: 300_000, resumeWithin: 3_600_000, onQuota: "ask" },
      ...settings,
    },
  };
}

/** The real hub in a home of its own, with a host whose git and checks answer at once and whose turns a test plays. */
export async function openStage() {
  const root = mkdtempSync(join(tmpdir(), "team-relay-"));
  const env = { HOME: root, TEAM_RELAY_HOME: join(root, "relay"), TEAM_RELAY_PORT: "0" };
  const prompts = new Map();
  const checkReport = { tree: "tree", checks: [passed], changes: changeOf("sum.js", "new") };
  let hub: Awaited<ReturnType<typeof startHub>>;
  let hangUp = new AbortController();
  let reports: Promise<unknown> = Promise.resolve();
  let reported = 0;

  const call = (name: string, input: object, caller: object = { as: "person" }) =>
    requestJson(hub.address, `/api/${name}`, { body: { input, caller } });

  function report(...events: object[]) {
    const first = reported + 1;
    reported += events.length;
    const sent = reports.then(() =>
      call("host_report", { first, facts: events }, { as: "host", hostId: "host" }),
    );
    reports = sent.catch(() => {});
    return sent;
  }

  const answers = {
    "session.create": (_, key) => ({ sessionID: `ses_${key}` }),
    "session.open": (_, key) => ({ sessionID: `ses_${key}` }),
    async "run.launch"({ runId, task, origin, queue, landing, follows, land = "apply" }) {
      const request = {
        ...runRequest(task, { land }, runId),
        origin,
        queue,
        landing,
        follows,
        workflow: defaultWorkflow(),
      };
      return call("run_create", request, { as: "host", hostId: "host" });
    },
    "toast.show": () => ({}),
    "workspace.open": ({ runId }) => ({
      runId,
      project,
      mode: "worktree",
      base: "base",
      branch: "team/work",
    }),
    "lane.open": ({ lane }) => ({ status: "open", directory: `/lanes/${lane}` }),
    "lane.merge": () => ({ status: "merged", files: ["sum.js"] }),
    "checks.run": () => checkReport,
    "settings.read": () => ({ ...runRequest("").settings, unapproved: [] }),
    "tree.compare": ({ tree }) => ({ tree, changedFiles: [] }),
    "workspace.land": () => ({ status: "applied" }),
    "workspace.remove": () => ({ worktrees: 1 }),
  };

  function execute({ key, type, input, halted }) {
    const done = (result) => report({ type: "effect.done", key, effect: type, result }).catch(() => {});
    if (type !== "session.prompt") {
      const fail = ({ message: reason }) => report({ type: "effect.failed", key, reason }).catch(() => {});
      const answer = answers[type](input, key);
      return answer instanceof Promise ? answer.then(done, fail) : done(answer);
    }
    if (halted) {
      prompts.delete(key);
      return done({ outcome: { kind: "withdrawn" } });
    }
    if (!input.letter.sender) return done({ outcome: { kind: "finished", text: "" } });
    if (!prompts.has(key)) prompts.set(key, { key, letter: input.letter, done });
  }

  async function start() {
    hub = await startHub(env, { onDemand: false });
    hangUp = new AbortController();
    const identity = new URLSearchParams({ id: "host", project, pid: String(process.pid), adopts: "true" });
    await new Promise((ready, failed) => {
      readEvents(hub.address, `/api/effects?${identity}`, hangUp.signal, (event, data) =>
        event === "ready" ? ready(event) : execute(data),
      ).catch(failed);
    });
  }

  async function stop() {
    await reports;
    await hub.stop();
    hangUp.abort();
  }

  /** Starts the next turn that this worker or task is prompted for. */
  async function turn(actorId: string) {
    const isDue = ({ letter, taken }) => letter.sender.id === actorId && !taken;
    const prompt = await eventually(() => [...prompts.values()].find(isDue), {
      what: `a prompt for ${actorId}`,
    });
    prompt.taken = true;
    const tell = (...news: object[]) =>
      report(...news.map((each) => ({ type: "turn.news", key: prompt.key, news: each })));
    await tell({ kind: "started" });
    return {
      letter: prompt.letter,
      tell,
      say: (text: string) =>
        prompt.done({ outcome: { kind: "finished", text }, usage: { cost: 0.25, tokens: 12_000 } }),
      fail: (failure: object) => prompt.done({ outcome: { kind: "failed", failure } }),
    };
  }

  await start();
  return {
    env,
    home: findHome(env),
    address: () => hub.address,
    call,
    report,
    /** What the checks find from now on. */
    checkReport,
    /** What the host answers, by type of effect. */
    answers,
    turn,
    start,
    stop,
    async startRun(task: string, settings?: object, workflow = defaultWorkflow(), request: object = {}) {
      const { runId, roomCode } = await call(
        "run_create",
        { ...runRequest(task, settings), workflow, ...request },
        {
          as: "host",
          hostId: "host",
        },
      );
      const turnOf = (alias: string) => turn(`${runId}.${alias}`);
      return { runId, roomCode, turn: turnOf, say: async (alias, text) => (await turnOf(alias)).say(text) };
    },
    /** Has an OpenCode open this project and close again. */
    async visit(folder: string) {
      const id = `host-${crypto.randomUUID()}`;
      const identity = new URLSearchParams({ id, project: folder, pid: String(process.pid), adopts: "true" });
      const leaving = new AbortController();
      await readEvents(hub.address, `/api/effects?${identity}`, leaving.signal, () => leaving.abort()).catch(
        () => {},
      );
    },
    async sendTask(text: string, more: object = {}) {
      const { url, token } = hub.address;
      const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }], ...more };
      const response = await fetch(`${url}/a2a/rest/message:send`, {
        method: "POST",
        headers: {
          authorization: `Bearer ${token}`,
          "content-type": "application/json",
          "a2a-version": "1.0",
        },
        body: JSON.stringify({ message, configuration: { returnImmediately: true } }),
      });
      if (!response.ok) throw new Error(await response.text());
      return (await response.json()).task.id;
    },
    async close() {
      await stop();
      rmSync(root, { recursive: true, force: true });
    },
  };
}
