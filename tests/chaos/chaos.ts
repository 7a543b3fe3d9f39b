import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect } from "vitest";
import { requestJson } from "../../src/client/hub/http.ts";
import { findHome } from "../../src/contract/home.ts";
import { isOver } from "../../src/contract/status.ts";
import { peerOf } from "../a2a/peer.ts";
import { eventually, write } from "../rig/index.ts";
import { accept, callHub, done, handIn, startTeam } from "../rig/team.ts";
import { randomOf } from "../simulation/random.ts";

const STEPS = ["a", "b"];
/** A little less than the journal of a run that nothing disturbs. */
const LAST_POSITION = 60;
/** Before the review, so that the run is still going however fast the machine is. */
const LAST_EARLY_POSITION = 40;

/** Which processes die, and how long after the run's journal has reached which position. */
export function blowsOf(seed: number) {
  const { between, pick } = randomOf(`chaos ${seed}`);
  const victims = ["hub", "OpenCode", "both"];
  const blow = (victim, from, to) => ({ victim, position: between(from, to), delayMs: between(0, 200) });
  const first = blow(victims[seed % 3], 1, LAST_EARLY_POSITION);
  return [first, blow(pick(victims), first.position, LAST_POSITION)];
}

/** On OpenCode 2. Twelve seeds in a row meet every mix of server, first victim and way of landing. */
export const usesService = (seed: number) => [1, 2].includes(seed % 4);

/** A parallel run with room and A2A traffic on real processes, which are killed as the seed says. */
export async function surviveChaos(rig, seed: number) {
  const project = await rig.project({ settings: { land: seed % 2 === 0 ? "branch" : "apply" } });
  scriptTeam(rig);
  const [sender, recipient] = [await project.session(), await project.session()];
  const run = await startTeam(rig, project, { task: "write the files" });
  const { roomCode } = await insist(rig, sender, "room_create", {});
  await insist(rig, recipient, "room_join", { roomCode });

  const traffic = [];
  for (const [index, { victim, position, delayMs }] of blowsOf(seed).entries()) {
    const look = () => callHub(rig, "journal_events", { id: run.runId, limit: 1 });
    await eventually(async () => (await look()).latestSeq >= position);
    const text = `<chaos ${index}>`;
    const sent = Promise.all([
      insist(rig, sender, "room_send", { message: text }),
      sendTask(rig, project, seed, text),
    ]);
    traffic.push(sent.then(([{ seq }, taskId]) => ({ text, seq, taskId })));
    await delay(delayMs);
    if (index === 0) expect(isOver(await run.status()), "The first blow must fall in mid-run.").toBe(false);
    await Promise.all([victim !== "OpenCode" && rig.killHub(), victim !== "hub" && rig.killOpenCode()]);
    // The user opens OpenCode again, and returns to the session that gets the room's messages.
    if (victim !== "hub") await recipient.prompt("I am back.", { noReply: true });
    await eventually(async () => (await callHub(rig, "session_status", { sessionID: recipient.id })).open);
  }
  const acknowledged = (await Promise.all(traffic)).sort((a, b) => a.seq - b.seq);

  await run.until((status) => isOver(status) || status.status === "paused");
  expect(await run.ended()).toMatchObject({ status: "completed", round: 0 });
  await run.report();
  const taskSessions = await expectTasksAnswered(rig, project, acknowledged);
  await eventually(
    async () => (await callHub(rig, "session_status", { sessionID: recipient.id })).state === "idle",
  );
  const heard = (await promptsOf(recipient)).flatMap(({ text }) => text.match(/<chaos \d>/g) ?? []);
  expect(heard).toEqual(acknowledged.map(({ text }) => text));

  const workers = await run.manager.children();
  expect(workers).toHaveLength(STEPS.length + 2);
  const prompts = (await Promise.all([run.manager, recipient, ...workers].map(promptsOf))).flat();
  const keys = [...prompts, ...taskSessions].flatMap(({ metadata }) => metadata?.teamRelay ?? []);
  expect(keys.length).toBeGreaterThan(workers.length);
  expect(keys).toEqual([...new Set(keys)]);
  // The hub's death disturbs no turn, so nobody needs to be told to go on.
  if (blowsOf(seed).every(({ victim }) => victim === "hub"))
    for (const worker of workers) expect(await promptsOf(worker)).toHaveLength(1);
  await expectMergedOnce(rig, project, run);
  expect(await callHub(rig, "journal_verify")).toMatchObject({ faults: [] });
}

function scriptTeam(rig) {
  const steps = STEPS.map((id) => ({ id, title: `Step ${id}`, instructions: `Write <${id}> to ${id}.txt.` }));
  rig.script({
    planner: done({ note: "A file a step.", steps }),
    implementer({ step, messages }) {
      const id = /Your step:.*?Write <(\w)>/s.exec(messages.map(({ content }) => content).join())[1];
      return step > 0 ? handIn : write(`${id}.txt`, `${id}\n`);
    },
    reviewer: accept,
    // When the service resumes a turn, its own message about the restart comes last.
    other: ({ messages }) =>
      `Got ${messages.flatMap(({ role, content }) => (role === "user" && content.match(/<chaos \d>/g)) || []).at(-1)}`,
  });
}

/** Calls until the hub has acknowledged it, under one id. */
function insist(rig, session, name: string, input: object) {
  const caller = { as: "model", sessionID: session.id, callId: crypto.randomUUID() };
  return eventually(() => requestJson(rig.hub(), `/api/${name}`, { body: { input, caller } }), {
    what: name,
  });
}

async function sendTask(rig, project, seed: number, text: string) {
  const metadata = { project: project.dir };
  const message = {
    messageId: `${seed} ${text}`,
    contextId: `chaos-${seed}`,
    role: "ROLE_USER",
    parts: [{ text }],
    metadata,
  };
  const params = { message, configuration: { returnImmediately: true } };
  return (await eventually(() => peerOf(rig.hub()).call("SendMessage", params))).task.id;
}

/** Returns the prompts of the tasks' one session. */
async function expectTasksAnswered(rig, project, acknowledged) {
  for (const { taskId, text } of acknowledged) {
    await eventually(async () =>
      expect(await callHub(rig, "task_status", { taskId })).toMatchObject({ status: "completed" }),
    );
    const { artifacts } = await peerOf(rig.hub()).call("GetTask", { id: taskId });
    expect(artifacts.at(-1).parts[0].text).toBe(`Got ${text}`);
  }
  const { tasks } = await callHub(rig, "task_list");
  expect(tasks.filter((task) => task.project === project.dir)).toHaveLength(acknowledged.length);
  const opened = (await project.sessions()).filter(({ title }) => title?.startsWith("A2A"));
  expect(opened).toHaveLength(1);
  return promptsOf(opened[0]);
}

async function expectMergedOnce(rig, project, run) {
  const merges = (await run.journal()).filter(
    ({ type, kind }) => type === "lane.merge.done" && kind === "event",
  );
  expect(merges.flatMap(({ data }) => data.result.files).sort()).toEqual(STEPS.map((id) => `${id}.txt`));
  const { landing } = (await run.status()).detail;
  if (landing.status === "applied") {
    expect(project.git("status", "--short")).toBe(STEPS.map((id) => `?? ${id}.txt`).join("\n"));
  } else {
    const committed = project.git("log", "--format=", "--name-only", `HEAD..${landing.branch}`);
    expect(committed.split("\n")).toEqual(STEPS.map((id) => `${id}.txt`));
  }
  expect(existsSync(join(findHome(rig.env).worktrees, run.runId))).toBe(false);
}

async function promptsOf(session) {
  return (await session.messages()).filter(({ role }) => role !== "assistant");
}
