import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ListTasksRequest, Message, StreamResponse, Task, TaskPushNotificationConfig } from "@a2a-js/sdk";
import { ClientFactory, ClientFactoryOptions } from "@a2a-js/sdk/client";
import { TaskNotCancelableError } from "@a2a-js/sdk/errors";
import { ClientFactory as LegacyClientFactory } from "a2a-sdk-0.3/client";
import { beforeAll, describe, expect, it } from "vitest";
import { openCodeConfigFolder } from "../../src/contract/home.ts";
import { artifactOf, bindings, message, noteOf, peerOf, startWebhook, stateOf, story } from "../a2a/peer.ts";
import {
  ask,
  eventually,
  fixSum,
  gate,
  hang,
  say,
  shell,
  usageLimit,
  useRig,
  workspaceId,
  write,
} from "../rig/index.ts";
import { accept, callHub, done, handIn, plan, requestsOf } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const blockedOnce = {
  planner: [plan],
  implementer: ["[TEAM_BLOCKER] May I change the test?", fixSum, handIn],
  reviewer: [accept],
};

beforeAll(() => {
  const settings = { a2a: { webhookAllow: ["127.0.0.1"] } };
  writeFileSync(join(openCodeConfigFolder(rig.env), "team-relay.json"), JSON.stringify(settings));
});

/**
 * Opens a project in OpenCode, with a user's session in it, and waits until the hub knows both. The last test's
 * project may still count as open, so a message names this one with `here`.
 */
async function open(options = {}) {
  const project = await rig.project(options);
  const session = await project.session();
  await eventually(async () => (await callHub(rig, "session_status", { sessionID: session.id })).open);
  const hub = rig.hub();
  const authorized = { serviceParameters: { Authorization: `Bearer ${hub.token}` } };
  return { project, session, hub, authorized, peer: peerOf(hub), here: { project: project.dir } };
}

const clientOf = ({ url }, binding) =>
  new ClientFactory(
    ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { preferredTransports: [binding] }),
  ).createFromUrl(url);
const request = (text, fields, configuration) => ({
  message: Message.fromJSON(message(text, fields)),
  configuration,
});
const reaches = (peer, task, state) =>
  eventually(() => peer.get(task).then((now) => stateOf(now) === state && now), { what: state });

async function collect(events, each = (event) => event) {
  const all = [];
  for await (const event of events) all.push(each(event));
  return all;
}

describe("the official clients", () => {
  it.each(bindings)("1.3 finds the card and uses every method over %s", async (binding) => {
    const { hub, authorized: auth, here } = await open();
    const client = await clientOf(hub, binding);
    expect(client.transport.protocolName).toBe(binding);
    const held = gate("Pushed");
    rig.script({ other: ["It subtracts.", say(["It ", "should ", "add."]), held, hang()] });

    const first = await client.sendMessage(request("What does sum do?", { metadata: here }), auth);
    expect(artifactOf(Task.toJSON(first))).toEqual({ text: "It subtracts." });
    const { contextId } = first;

    const frames = await collect(
      client.sendMessageStream(request("And should it?", { contextId }), auth),
      StreamResponse.toJSON,
    );
    expect([...story(frames).slice(0, 2), story(frames).at(-1)]).toEqual([
      "task SUBMITTED",
      "WORKING",
      "COMPLETED",
    ]);
    expect(frames.map(({ artifactUpdate }) => artifactUpdate?.artifact.parts[0].text).join("")).toBe(
      "It should add.",
    );
    expect(frames[0].task.metadata.sessionId).toBe(first.metadata.sessionId);

    const { id: taskId } = await client.sendMessage(
      request("Push it", { contextId }, { returnImmediately: true }),
      auth,
    );
    await held.reached();
    const [kept, dropped] = [await startWebhook(), await startWebhook()];
    const create = (id, { url }) =>
      client.createTaskPushNotificationConfig(TaskPushNotificationConfig.fromJSON({ taskId, id, url }), auth);
    const config = await create("kept", kept);
    await create("dropped", dropped);
    await client.deleteTaskPushNotificationConfig({ taskId, id: "dropped" }, auth);
    expect(await client.getTaskPushNotificationConfig({ taskId, id: "kept" }, auth)).toEqual(config);
    expect((await client.listTaskPushNotificationConfig({ taskId }, auth)).configs).toEqual([config]);
    const subscription = client.resubscribeTask({ id: taskId }, auth);
    expect((await subscription.next()).value.payload.$case).toBe("task");
    held.open();
    expect(story(await collect(subscription, StreamResponse.toJSON)).at(-1)).toBe("COMPLETED");
    await eventually(() =>
      expect(story(kept.received.map(({ body }) => body)).slice(-2)).toEqual(["=Pushed|", "COMPLETED"]),
    );
    expect(dropped.received.filter(({ body }) => body.artifactUpdate)).toEqual([]);

    const endless = await client.sendMessage(
      request("Think", { contextId }, { returnImmediately: true }),
      auth,
    );
    await eventually(() => requestsOf(rig, "other").length === 4);
    expect(stateOf(Task.toJSON(await client.cancelTask({ id: endless.id }, auth)))).toBe("CANCELED");
    await rig.waitForEvent(rig.driver.isAbort);
    await expect(client.cancelTask({ id: first.id }, auth)).rejects.toBeInstanceOf(TaskNotCancelableError);

    expect(await client.getTask({ id: first.id }, auth)).toEqual(first);
    expect(await client.listTasks(ListTasksRequest.fromJSON({ contextId, pageSize: 3 }), auth)).toMatchObject(
      { totalSize: 4, tasks: { length: 3 } },
    );
    expect((await client.getAgentCard(auth)).capabilities.extensions[0].params.projects).not.toEqual([]);
  });

  it("1.3 gets a patch alone, follows it up by its context, and lands it", async () => {
    const { project, hub, authorized: auth, here } = await open();
    const client = await clientOf(hub, "JSONRPC");
    const send = async (text, fields) => Task.toJSON(await client.sendMessage(request(text, fields), auth));
    const metadata = { ...here, skill: "team", land: "patch", budget: { requests: 50 } };
    for (const wrong of [{ model: "mock/none" }, { land: "commit" }, { workflow: "none" }])
      expect(stateOf(await send("Fix it", { metadata: { ...metadata, ...wrong } }))).toBe("REJECTED");

    rig.script({ planner: [plan], implementer: [fixSum, handIn], reviewer: [accept] });
    const first = await send("Make the failing test pass.", { metadata });
    expect([stateOf(first), project.git("status", "--short")]).toEqual(["COMPLETED", ""]);

    rig.script({
      planner: [done({ note: "Say so." })],
      implementer: [write("NOTES.md", "It adds.\n"), handIn, handIn],
      reviewer: [accept],
    });
    const second = await send("Also write a note.", { contextId: first.contextId });
    expect([stateOf(second), project.git("status", "--short")]).toEqual(["COMPLETED", ""]);
    expect(requestsOf(rig, "planner").at(-1).raw).toContain("Make the failing test pass.");
    expect(artifactOf(second, "patch").text).toMatch(/NOTES\.md.*a \+ b/s);

    const landed = await send("", { referenceTaskIds: [second.id], parts: [{ data: { action: "land" } }] });
    expect([stateOf(landed), project.git("status", "--short")]).toEqual([
      "COMPLETED",
      " M sum.js\n?? NOTES.md",
    ]);
  });

  it("0.3 finds the card and uses every method", async () => {
    const { hub, authorized: auth, here } = await open();
    const client = await new LegacyClientFactory().createFromUrl(hub.url);
    const held = gate("Pushed");
    rig.script({ other: ["One", "Two", held, hang()] });
    const legacy = (text, blocking = true) => ({
      message: {
        kind: "message",
        messageId: text,
        contextId: "legacy",
        metadata: here,
        role: "user",
        parts: [{ kind: "text", text }],
      },
      configuration: { blocking },
    });

    const first = await client.sendMessage(legacy("First"), auth);
    expect(first).toMatchObject({
      kind: "task",
      status: { state: "completed" },
      artifacts: [{ parts: [{ kind: "text", text: "One" }] }],
    });
    expect(await client.getTask({ id: first.id }, auth)).toEqual(first);
    const events = await collect(client.sendMessageStream(legacy("Second"), auth));
    expect([...new Set(events.map(({ kind }) => kind))]).toEqual([
      "task",
      "status-update",
      "artifact-update",
    ]);

    const { id } = await client.sendMessage(legacy("Third", false), auth);
    await held.reached();
    const webhook = await startWebhook();
    const config = {
      taskId: id,
      pushNotificationConfig: {
        id: "hook",
        url: webhook.url,
        authentication: { schemes: ["Bearer"], credentials: "c" },
      },
    };
    const name = { id, pushNotificationConfigId: "hook" };
    expect(await client.setTaskPushNotificationConfig(config, auth)).toEqual(config);
    expect(await client.getTaskPushNotificationConfig(name, auth)).toEqual(config);
    const subscription = client.resubscribeTask({ id }, auth);
    await subscription.next();
    held.open();
    expect((await collect(subscription)).at(-1)).toMatchObject({
      status: { state: "completed" },
      final: true,
    });
    await eventually(() => webhook.received.at(-1)?.body.status.state === "completed");
    expect(await client.listTaskPushNotificationConfig({ id }, auth)).toEqual([config]);
    await client.deleteTaskPushNotificationConfig(name, auth);
    expect(await client.listTaskPushNotificationConfig({ id }, auth)).toEqual([]);

    const endless = await client.sendMessage(legacy("Fourth", false), auth);
    expect((await client.cancelTask({ id: endless.id }, auth)).status.state).toBe("canceled");
    expect((await client.getAgentCard(auth)).capabilities.extensions[0].params.projects).not.toEqual([]);
  });
});

it("the docs' examples ask a session, and drive a team through a blocker to a patch that applies", async () => {
  // The examples name no project, so theirs must be the only one.
  await rig.stopOpenCode();
  const { project, hub, peer } = await open();
  const copy = await rig.project();
  rig.script({ ...blockedOnce, other: "It subtracts." });
  const token = await rig.cli(["token", "issue", "my-bot"]);
  const env = { ...rig.env, HUB: hub.url, TOKEN: token.stdout.trim(), no_proxy: "127.0.0.1" };
  const pages = ["a2a.md", "statechart-extension.md"].map((name) =>
    readFileSync(join(rig.checkout, "docs", name), "utf8"),
  );
  const outputs = [];
  for (const [, language, code] of pages.join("").matchAll(/^```(sh|js)\n(.*?)^```/gms)) {
    const [file, ...flags] =
      language === "sh" ? ["sh", "-c"] : [process.execPath, "--input-type=module", "-e"];
    outputs.push(await promisify(execFile)(file, [...flags, code], { cwd: rig.checkout, env }));
  }

  const [asked, streamed, team, machine, ...others] = outputs;
  expect(others).toEqual([]);
  expect(artifactOf(JSON.parse(asked.stdout).result.task)).toEqual({ text: "It subtracts." });
  const frames = streamed.stdout.match(/(?<=^data: ).*/gm).map((data) => JSON.parse(data));
  const pieces = frames.flatMap(({ artifactUpdate }) => artifactUpdate?.artifact.parts[0].text ?? []);
  expect(pieces.join("")).toBe("It subtracts.");
  expect(frames.at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
  expect(JSON.parse(machine.stdout).definition.initial).toBe("ready");
  expect(team.stderr).toContain("> May I change the test?");
  expect(requestsOf(rig, "implementer")[1].text).toContain("leave the test as it is");
  copy.write("change.patch", team.stdout);
  copy.git("apply", "change.patch");
  expect([copy.read("sum.js"), project.read("sum.js")]).toEqual(
    Array(2).fill("export const sum = (a, b) => a + b;\n"),
  );

  const [task] = (await peer.call("ListTasks", { pageSize: 1, includeArtifacts: true })).tasks;
  const { runId: id, sessionId } = task.metadata;
  expect([stateOf(task), artifactOf(task, "report").text]).toEqual([
    "COMPLETED",
    expect.stringContaining("`node check.js` passed"),
  ]);
  const opened = (await project.sessions()).find((session) => session.id === sessionId);
  expect(await opened.info()).not.toHaveProperty("parentID");

  const { events } = await peer.call("ListEvents", { id });
  const past = await Promise.all(events.map(({ seq: at }) => peer.call("GetSnapshot", { id, at })));
  const top = (value) => (typeof value === "string" ? value : Object.keys(value)[0]);
  const passage = (values) =>
    values
      .filter(Boolean)
      .map(top)
      .filter((state, index, all) => state !== all[index - 1]);
  const ofWorker = (alias) =>
    passage(past.map(({ children }) => children.find((child) => child.id === `${id}.${alias}`)?.value));
  expect(passage(past.map(({ value }) => value))).toEqual([
    "ready",
    "progress",
    "blocker",
    "progress",
    "done",
    "final-acceptance-pass",
  ]);
  expect(ofWorker("implementer")).toEqual(["ready", "progress", "blocker", "progress", "done"]);
  expect(ofWorker("reviewer")).toEqual(["ready", "progress", "final-acceptance-pass"]);
  expect(JSON.stringify([task, events, past])).not.toContain(join(project.dir, "..", ".."));
  expect(await callHub(rig, "journal_verify")).toMatchObject({ faults: [] });

  expect((await rig.cli(["token"])).stdout).toMatch(/^my-bot\tissued /);
  await rig.cli(["token", "revoke", "my-bot"]);
  await expect(peerOf({ url: hub.url, token: env.TOKEN }).get(task)).rejects.toMatchObject({ http: 401 });
});

describe("a user's session", () => {
  it("gets text, data and files once it is idle, and a cancel meanwhile leaves the user's turn alone", async () => {
    const { session, peer } = await open();
    const own = gate("For the user");
    rig.script({ other: [own, "For the caller"] });
    await session.promptAsync("My own question");
    await own.reached();
    const metadata = { sessionId: session.id };

    const dropped = await peer.start("Never mind", { metadata });
    await eventually(async () => noteOf(await peer.get(dropped))?.includes("another turn"));
    await peer.call("CancelTask", dropped);
    const parts = [
      { text: "Look at @check.js" },
      { data: { ticket: 41 } },
      { raw: btoa("from a file"), filename: "notes.txt" },
      { raw: PIXEL, mediaType: "image/png", filename: "dot.png" },
    ];
    const task = await peer.start("", { parts, metadata });
    own.open();

    expect(artifactOf(await reaches(peer, task, "COMPLETED"))).toEqual({ text: "For the caller" });
    expect(requestsOf(rig, "other")[1].text).toMatch(/> Look at @check\.js.*"ticket":41.*> from a file/s);
    const messages = await session.messages();
    expect(messages[1].text).toBe("For the user");
    expect(messages[2].files).toMatchObject([{ mime: "image/png", filename: "dot.png" }]);
    expect(JSON.stringify(messages)).not.toMatch(/Never mind|should be 5/);
  });

  it("that is taken over returns nothing of what the user says or gets", async () => {
    const { session, peer } = await open();
    const held = gate("Private reply");
    rig.script({ other: [held, "Private reply", "For the caller"] });
    const stream = await peer.stream("SendStreamingMessage", {
      message: message("Work", { metadata: { sessionId: session.id } }),
    });
    await held.reached();
    await session.promptAsync("Private words");
    held.open();
    const frames = await stream.all();
    expect(story(frames).at(-1)).toBe("INPUT_REQUIRED");
    await eventually(() => requestsOf(rig, "other").length === 2);
    await session.idle();

    const { task } = frames[0];
    await peer.start("Go on", { taskId: task.id });
    await callHub(rig, "session_resume", { sessionID: session.id });
    const done = await reaches(peer, task, "COMPLETED");
    expect(done.artifacts.map(({ parts }) => parts[0].text)).toEqual(["For the caller"]);
    expect(
      JSON.stringify([frames, done, await callHub(rig, "journal_events", { id: task.id })]),
    ).not.toContain("Private");
  });
});

it("a permission waits for a user, a question for the caller, and a usage limit shows as its safe record", async () => {
  const { peer, here } = await open({ config: { permission: { bash: "ask", question: "allow" } } });
  const question = ask("Which file?", "sum.js", "check.js");
  rig.script({
    other: [shell("echo hi"), question, usageLimit(7200), "Replayed"],
  });

  const task = await peer.send("Run it", { metadata: here });
  expect(stateOf(task)).toBe("AUTH_REQUIRED");
  await rig.replyToPermission(await rig.waitForPermission(), "once");
  expect(noteOf(await reaches(peer, task, "INPUT_REQUIRED"))).toContain("Which file?");

  const failed = await peer.send("sum.js", { taskId: task.id });
  expect(requestsOf(rig, "other")[2].text).toContain("> sum.js");
  expect([stateOf(failed), failed.status.message.parts[1].data]).toMatchObject([
    "FAILED",
    {
      agentId: "build",
      failureKind: "provider_quota_limited",
      provider: "scripted",
      resetAt: expect.any(String),
    },
  ]);
  expect(JSON.stringify(failed)).not.toContain(workspaceId);

  const { taskId } = await callHub(rig, "task_replay", { taskId: task.id });
  expect(artifactOf(await reaches(peer, { id: taskId }, "COMPLETED"))).toEqual({ text: "Replayed" });
});

it("a failure of a new session's first request names its agent, provider and model", async () => {
  const { peer, here } = await open();
  rig.script({ other: [usageLimit(7200)] });

  const { status } = await peer.send("Run it", { metadata: here });

  expect(status.message.parts[1].data).toMatchObject({
    agentId: "build",
    provider: "scripted",
    model: "main",
  });
});

it("a task says at once that its model cannot see an image", async () => {
  const blind = { tool_call: true, modalities: { input: ["text"], output: ["text"] } };
  const config = { model: "scripted/blind", provider: { scripted: { models: { blind } } } };
  const { peer, here } = await open({ config });
  rig.script({ other: [gate()] });

  const parts = [{ text: "What is this?" }, { raw: PIXEL, mediaType: "image/png", filename: "dot.png" }];
  const task = await peer.start("", { parts, metadata: here });

  expect(await eventually(async () => noteOf(await peer.get(task)))).toBe(
    "scripted/blind cannot read images, and so will not see dot.png.",
  );
});

it("a worker's question dialog is answered by the caller's next message", async () => {
  const { peer, here } = await open({ config: { permission: { question: "allow" } } });
  const question = ask("Which one?", "Add", "Multiply");
  rig.script({ ...blockedOnce, implementer: [question, fixSum, handIn] });

  const task = await peer.send("Fix the sum", { metadata: { ...here, skill: "team" } });
  expect([stateOf(task), noteOf(task)]).toEqual(["INPUT_REQUIRED", expect.stringContaining("> Which one?")]);
  expect(stateOf(await peer.send("Add them up", { taskId: task.id }))).toBe("COMPLETED");
  expect(requestsOf(rig, "implementer")[1].text).toContain("Add them up");
});

it("tasks for a project whose OpenCode is closed wait, say so, and run when it opens, through a hub's death too", async () => {
  const { project, session, peer } = await open();
  await expect(peer.start("Hi", { metadata: { sessionId: "ses_none" } })).rejects.toThrow(session.id);
  await expect(peer.start("Hi", { metadata: { project: "nowhere" } })).rejects.toThrow(project.dir);
  await rig.stopOpenCode();
  await eventually(async () => !(await callHub(rig, "session_status", { sessionID: session.id })).open);

  const messages = [{ project: project.dir }, { sessionId: session.id }].map((metadata, index) => ({
    messageId: `closed-${index}`,
    metadata,
  }));
  const tasks = await Promise.all(messages.map((fields) => peer.start("Hi", fields)));
  expect(tasks.map(noteOf)).toEqual(Array(2).fill(expect.stringContaining("OpenCode is closed")));
  await rig.killHub();

  await project.session();
  await eventually(() => callHub(rig, "task_list"));
  const again = await Promise.all(messages.map((fields) => peerOf(rig.hub()).send("Hi", fields)));
  expect(again.map((task) => [task.id, stateOf(task)])).toEqual(tasks.map(({ id }) => [id, "COMPLETED"]));
  expect(requestsOf(rig, "other")).toHaveLength(2);
});
