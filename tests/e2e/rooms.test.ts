import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { beforeEach, expect, it, onTestFinished } from "vitest";
import { createHubClient } from "../../src/client/hub/client.ts";
import { call, eventually, fixSum, gate, httpError, shell, useRig } from "../rig/index.ts";

const rig = useRig();

/** The model calls the tool that a prompt names and repeats its result. Relayed messages get `onMail`. */
function obey(onMail = (_request) => "Noted.", otherwise = () => "OK") {
  rig.script({
    other(request) {
      if (request.text.startsWith("[relay ")) return onMail(request);
      if (!request.text.startsWith("{")) return otherwise();
      const { tool, input } = JSON.parse(request.text.split("\n")[0]);
      return request.toolResults.at(-1) ?? call(`relay_${tool}`, input);
    },
  });
}
beforeEach(() => obey());

async function use(session, tool: string, input = {}, options = {}) {
  await session.idle();
  await session.prompt(JSON.stringify({ tool, input }), options);
  const { error, output } = (await session.messages()).flatMap(({ toolCalls }) => toolCalls).at(-1);
  if (error) throw new Error(error);
  return JSON.parse(output);
}

const mailOf = async (session) =>
  (await session.messages()).filter(({ role, text }) => role === "user" && text.startsWith("[relay "));

async function mailCame(session, turns: number) {
  await eventually(async () => (await mailOf(session)).length >= turns);
  await eventually(async () => (await session.messages()).at(-1).completed);
  await session.idle();
  return mailOf(session);
}

/** Two sessions in a private room. `send` goes straight to the hub, so that it can be called in order and quickly. */
async function pair() {
  const project = await rig.project();
  const [ann, bob] = [await project.session(), await project.session()];
  const { roomCode } = await use(ann, "room_create", { alias: "ann" });
  await use(bob, "room_join", { roomCode, alias: "bob" });
  const hub = createHubClient(rig.env);
  const send = async (message) =>
    (await hub.call("room_send", { message }, { as: "model", sessionID: ann.id })).recipients[0];
  return { project, ann, bob, roomCode, hub, send };
}

const numbersIn = (mail) => mail.flatMap(({ text }) => text.match(/(?<=^note )\d+/gm) ?? []).map(Number);

it("pairs two sessions, and passes text on unchanged and inert", async () => {
  const { project, ann, bob, roomCode } = await pair();
  await expect(use(await project.session(), "room_join", { roomCode })).rejects.toThrow("both its slots");
  obey(({ sessionID, step }) =>
    sessionID === bob.id && step === 0 ? call("relay_room_send", { message: "收到" }) : "Noted.",
  );

  const message = "你好 🎉\r\n!`touch ran` @sum.js\r\n/team $ARGUMENTS";
  expect(await use(ann, "room_send", { message })).toMatchObject({
    seq: 1,
    recipients: [{ alias: "bob", status: "delivered" }],
  });
  expect((await mailCame(ann, 1))[0].text).toContain("\n收到\n");
  const heard = rig.requests.find(
    ({ sessionID, text }) => sessionID === bob.id && text.startsWith("[relay "),
  );
  expect(heard.text).toContain(
    `From agent "ann" · room ${roomCode} · direct thread ${roomCode}-1 · #1\n${message}\n`,
  );
  expect(heard.raw).not.toContain("a - b");
  expect(project.exists("ran")).toBe(false);
  await expect(use(ann, "room_send", { message: "x".repeat(256 * 1024 + 1) })).rejects.toThrow(
    "longer than 256 KiB",
  );

  const toolsOffered = rig.requests
    .filter(({ sessionID }) => sessionID === ann.id)
    .map(({ tools }) => tools.includes("relay_thread_list"));
  expect(toolsOffered.slice(0, 3)).toEqual([false, true, true]);
});

it("runs a group across two OpenCodes, each turn where its session is open and with its own agent, model and variant", async () => {
  const [here, there] = [await rig.project(), await rig.project()];
  const second = await rig.secondOpenCode({ env: { WHICH_OPENCODE: "second" } });
  const [ann, cy] = [await here.session(), await here.session()];
  // Made by the first OpenCode, and then used in the second.
  const bob = (await there.session()).on(second);
  const own = { agent: "plan", model: "scripted/spare", variant: "high" };
  const { roomCode } = await use(ann, "room_create", { kind: "group", alias: "ann" });
  await use(bob, "room_join", { roomCode, alias: "Bob" }, own);
  await use(cy, "room_join", { roomCode, alias: "cy" });
  await use(ann, "room_set_role", { targetSessionID: "cy", role: "observer" });

  const where = shell("echo in the $WHICH_OPENCODE");
  obey(({ sessionID, step }) => (sessionID === bob.id && step === 0 ? where : "Noted."));
  const { recipients, threadId } = await use(ann, "room_send", { message: "note 1" });
  expect(recipients.map(({ alias }) => alias)).toEqual(["Bob", "cy"]);
  const answered = await eventually(() =>
    rig.requests.find(({ text, step }) => text.includes("\nnote 1") && step === 1),
  );
  expect(answered.toolResults[0]).toContain("in the second");
  expect([answered.model, JSON.parse(answered.raw).reasoning_effort]).toEqual(["spare", "high"]);
  await mailCame(bob, 1);
  expect((await bob.messages()).at(-1).agent).toBe("plan");

  obey();
  await use(bob, "room_send", { message: "note 2", targetAlias: "ANN" }, own);
  expect(numbersIn(await mailCame(ann, 1))).toEqual([2]);
  expect(numbersIn(await mailCame(cy, 1))).toEqual([1]);
  await expect(use(cy, "room_send", { message: "me too" })).rejects.toThrow("observer");
  expect((await use(cy, "transcript_export", { threadId })).messages).toMatchObject([{ text: "note 1" }]);

  await second.stop();
  expect((await use(ann, "room_send", { message: "note 3", targetAlias: "bob" })).recipients).toMatchObject([
    { status: "queued", reason: expect.stringContaining("closed") },
  ]);
  const reopened = bob.on(await rig.opencode());
  await reopened.prompt("I am back.");
  expect(numbersIn(await mailCame(reopened, 2))).toEqual([1, 3]);
});

it("brings 200 messages to a busy session once each, in order, in at most 3 turns", async () => {
  const { bob, send } = await pair();
  const working = gate();
  obey(undefined, () => working);
  await bob.promptAsync("Work.");
  await working.reached();
  const numbers = Array.from({ length: 200 }, (_, n) => n);
  for (const n of numbers) expect((await send(`note ${n} ${"word ".repeat(100)}`)).status).toBe("queued");
  working.open();
  await eventually(async () => numbersIn(await mailOf(bob)).includes(199));
  const mail = await mailCame(bob, 1);
  expect(numbersIn(mail)).toEqual(numbers);
  expect(mail.length).toBeLessThanOrEqual(3);
});

it("loses nothing when a turn fails, is aborted or sits in retry", async () => {
  const { bob, send, hub } = await pair();
  const retryLater = httpError(429, { headers: { "retry-after": "3600" } });
  const retrying = () => eventually(async () => (await bob.status()).type === "retry");

  const own = gate(httpError(401));
  const relayed = gate(httpError(401));
  obey(
    ({ text }) => (text.includes("\nnote 1") ? relayed : "Noted."),
    () => own,
  );
  await bob.promptAsync("Work.");
  await own.reached();
  await send("note 1");
  own.open();
  await relayed.reached();
  await send("note 2");
  relayed.open();
  await mailCame(bob, 2);

  obey(
    ({ text }) => (text.includes("\nnote 3") ? retryLater : "Noted."),
    () => retryLater,
  );
  await bob.promptAsync("Work.");
  await retrying();
  expect((await send("note 3")).status).toBe("queued");
  await bob.abort();
  await eventually(() => rig.requests.some(({ text }) => text.includes("\nnote 3")));
  await retrying();
  await send("note 4");
  await bob.abort();
  await eventually(() => rig.toasts.some(({ message }) => message.includes(`/relay-resume ${bob.id}`)));
  await hub.call("session_resume", { sessionID: bob.id }, { as: "person" });

  expect(numbersIn(await mailCame(bob, 4))).toEqual([1, 2, 3, 4]);
  const seenByModel = rig.requests.at(-1).messages.map(({ content: text }) => ({ text }));
  expect(numbersIn(seenByModel)).toEqual([1, 2, 3, 4]);
});

it("delivers once through a reload of OpenCode's projects and a crash of the hub", async () => {
  const { bob, send } = await pair();
  await rig.unload();
  await bob.open();
  await send("note 1");
  await mailCame(bob, 1);

  const relayed = gate();
  obey(({ text }) => (text.includes("\nnote 2") ? relayed : "Noted."));
  await send("note 2");
  await relayed.reached();
  await send("note 3");
  await rig.killHub();
  relayed.open();
  await send("note 4");
  await eventually(async () => numbersIn(await mailOf(bob)).includes(4));
  expect(numbersIn(await mailCame(bob, 3))).toEqual([1, 2, 3, 4]);
});

it("is driven by the official MCP client, and audited by the command", async () => {
  const { ann, bob, roomCode } = await pair();
  const client = new Client({ name: "test", version: "1" });
  const args = [join(rig.checkout, "bin", "team-relay.js"), "mcp"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: rig.env }));
  onTestFinished(() => client.close());

  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names.filter((name) => rig.requests.some(({ tools }) => tools.includes(name)))).toEqual([]);
  const sent = await client.callTool({
    name: "compat_room_send",
    arguments: { sessionID: ann.id, message: "note 1" },
  });
  expect(JSON.parse(sent.content[0].text)).toMatchObject({ roomCode, seq: 1 });
  expect(numbersIn(await mailCame(bob, 1))).toEqual([1]);
  expect((await rig.cli(["events", roomCode])).stdout).toMatch(
    /room\.created.*member\.joined.*message\.sent.*message\.delivered/s,
  );
});

it("pauses two models that thank each other without end, until a user types", async () => {
  const { ann, bob, roomCode, hub, send } = await pair();
  const relayedTurns = () =>
    rig.requests.filter(({ text, step }) => text.startsWith("[relay ") && step === 0);
  obey(({ step }) => (step === 0 ? call("relay_room_send", { message: "Thank you!" }) : "Sent."));
  await send("Hello.");
  for (const session of [ann, bob])
    await eventually(async () => (await session.messages()).some(({ text }) => text.includes("is paused")));
  expect(relayedTurns()).toHaveLength(20);

  obey();
  await ann.prompt("Go on.");
  await eventually(() => relayedTurns().length === 21);
  expect((await hub.call("room_status", { roomCode }, { as: "person" })).state).toBe("open");
});

it("carries a team's signals in its room, and tells a worker why one is refused", async () => {
  const signal = (message) => call("relay_room_send", { message });
  rig.script({
    planner: [signal('[TEAM_DONE] {"note": "Make sum add.", "fixes": ["npm test"]}'), "Sent."],
    implementer: [
      fixSum,
      signal("[TEAM_DONE] final-acceptance-pass"),
      signal("[TEAM_DONE] It adds."),
      "Sent.",
    ],
    reviewer: [signal('[TEAM_DONE] {"phase": "final-acceptance-pass"}'), "Sent."],
  });
  const project = await rig.project();
  const manager = await project.session();
  await manager.command("team", "Fix sum.");
  const ask = (name, input = {}) =>
    createHubClient(rig.env).call(name, input, { as: "person", sessionID: manager.id });
  await eventually(async () => (await ask("team_status")).status === "completed");

  const [, refused, accepted] = rig.requests.findLast(({ role }) => role === "implementer").toolResults;
  expect(JSON.parse(refused).signal).toEqual({
    accepted: false,
    reason: expect.stringContaining("Only the reviewer"),
  });
  expect(JSON.parse(accepted).signal.accepted).toBe(true);
  const { room, threads } = await ask("room_transcript", { roomCode: (await ask("team_status")).roomCode });
  expect(room.state).toBe("closed");
  expect(threads[0].messages.map(({ senderAlias }) => senderAlias)).toEqual([
    "planner",
    "implementer",
    "implementer",
    "reviewer",
  ]);
  expect(rig.requests.filter(({ sessionID }) => sessionID === manager.id)).toHaveLength(
    rig.driver.commandRequests,
  );
});

it("shows the room and its threads in the very turn that enters it", async () => {
  const session = await (await rig.project()).session();
  rig.script({
    other: [call("relay_room_create"), call("relay_room_status"), call("relay_thread_list"), "Done."],
  });
  await session.prompt("Open a room, and show it.");
  const [created, status, threads] = rig.requests.at(-1).toolResults.map((result) => JSON.parse(result));
  expect([status.roomCode, threads.threads]).toEqual([created.roomCode, expect.any(Array)]);
  expect(rig.requests[0].tools).not.toContain("relay_room_status");
});
