import { describe, expect, it } from "vitest";
import { ask, eventually, fixSum, gate, httpError, say, shell, useRig } from "../rig/index.ts";

const rig = useRig({ plugin: false });

describe(`OpenCode ${rig.version}, like the other version,`, () => {
  it("runs a turn's tools, and prices each request", async () => {
    const project = await rig.project();
    const session = await project.session();
    rig.script({ other: [fixSum, say(["Fixed ", "it."], { usage: { input: 2_000, output: 200 } })] });

    const reply = await session.prompt("Fix the sum.", { model: "scripted/spare", variant: "high" });

    expect(reply.text).toBe("Fixed it.");
    expect(reply.cost).toBeCloseTo(0.009, 6);
    expect(project.git("status", "--short")).toBe(" M sum.js");
    expect(rig.requests).toMatchObject([
      { sessionID: session.id, model: "spare", text: "Fix the sum.", step: 0, toolResults: [] },
      { step: 1, toolResults: [expect.stringContaining(rig.driver.words.edited)] },
    ]);
    expect(JSON.parse(rig.requests[0].raw).reasoning_effort).toBe("high");
  });

  it("keeps a prompt's metadata, and starts no turn when told not to", async () => {
    const session = await (await rig.project()).session();

    await session.prompt("For later.", { metadata: { generation: 7 }, noReply: true });
    expect(await session.messages()).toMatchObject([{ role: "user", metadata: { generation: 7 } }]);
    await session.prompt("Now.");

    expect(rig.requests).toMatchObject([{ messages: [{ content: "For later." }, { content: "Now." }] }]);
  });

  it("binds a child by its own session's rules, inside a compound command too", async () => {
    const project = await rig.project();
    const parent = await project.session();
    const permission = [{ permission: "bash", pattern: "git tag*", action: "deny" }];
    const bound = await project.session({ parentID: parent.id, permission });
    const free = await project.session({ parentID: parent.id });
    rig.script({ other: ({ step, text }) => (step === 0 ? shell(`echo hi && git tag ${text}`) : "Done.") });

    await bound.prompt("bound");
    await free.prompt("free");

    expect(project.git("tag")).toBe("free");
    expect(rig.requests[1].toolResults).toEqual([expect.stringContaining(rig.driver.words.denied)]);
    expect((await parent.children()).map((child) => child.id)).toEqual([bound.id, free.id]);
  });

  it("stays busy while a permission or a question waits for a user", async () => {
    const project = await rig.project({ config: { permission: { edit: "ask", question: "allow" } } });
    const session = await project.session();
    rig.script({ other: [fixSum, ask("More?", "Yes", "Enough"), "Done."] });

    await session.promptAsync("Fix the sum.");
    const permission = await rig.waitForPermission();
    expect([permission.resources, await session.status()]).toEqual([["sum.js"], { type: "busy" }]);
    expect(await rig.pendingPermissions(project.dir)).toHaveLength(1);
    await rig.replyToPermission(permission, "once");
    const question = await rig.waitForQuestion();
    expect(await session.status()).toEqual({ type: "busy" });
    await rig.answerQuestion(question, "Enough");
    await session.idle();

    expect(project.read("sum.js")).toContain("a + b");
    expect(rig.requests[2].toolResults[1]).toContain("Enough");
  });

  it("waits to retry for as long as the provider says, until it is aborted", async () => {
    const session = await (await rig.project()).session();
    rig.script({ other: [httpError(429, { headers: { "retry-after": "50" } })] });

    await session.promptAsync("Hello.");
    await eventually(async () => (await session.status()).type === "retry");
    await session.abort();
    await session.idle();

    expect(rig.requests).toHaveLength(1);
  });

  it("spares a child when its parent is aborted, and deletes it with its parent", async () => {
    const project = await rig.project();
    const parent = await project.session();
    const child = await project.session({ parentID: parent.id });
    rig.script({ other: gate() });
    for (const session of [parent, child]) await session.promptAsync("Work.");
    await eventually(() => rig.requests.length === 2);

    await parent.abort();
    await rig.waitForEvent(rig.driver.isAbort);
    expect(await child.status()).toEqual({ type: "busy" });
    await parent.delete();

    expect(await project.sessions()).toEqual([]);
  });

  it("sends the model a summary in place of what it has compacted", async () => {
    const session = await (await rig.project()).session();
    await session.prompt("Hello.");

    await session.compact();
    await session.prompt("Where were we?");

    expect(rig.requests.map(({ role }) => role)).toEqual(["other", "compaction", "other"]);
    expect(rig.requests[2].raw).toContain("summarised by a script");
  });
});
