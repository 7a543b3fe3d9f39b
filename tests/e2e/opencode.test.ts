import { describe, expect, it } from "vitest";
import { call, eventually, fixSum, httpError, say, usageLimit, useRig, workspaceId } from "../rig/index.ts";

const rig = useRig({ plugin: false });

const eventsOf = (session, type) =>
  rig.events.filter((event) => event.type === type && event.properties.sessionID === session.id);

describe("OpenCode", () => {
  it("runs a turn's tools, prices each request and idles once", async () => {
    const project = await rig.project();
    const session = await project.session();
    rig.script({ other: [fixSum, say(["Fixed ", "it."], { usage: { input: 2_000, output: 200 } })] });

    const reply = await session.prompt("Fix the sum.", { model: "scripted/spare", variant: "high" });
    await rig.waitForEvent("session.idle");

    expect(reply.text).toBe("Fixed it.");
    expect(reply.info.cost).toBeCloseTo(0.009, 6);
    expect(project.git("status", "--short")).toBe(" M sum.js");
    expect(eventsOf(session, "session.idle")).toHaveLength(1);
    expect(rig.requests).toMatchObject([
      { sessionID: session.id, model: "spare", text: "Fix the sum.", step: 0, toolResults: [] },
      { step: 1, toolResults: [expect.stringContaining("Edit applied")] },
    ]);
    expect(JSON.parse(rig.requests[0].raw).reasoning_effort).toBe("high");
  });

  it("idles twice after a failed turn, and stores the error only between the two", async () => {
    const session = await (await rig.project()).session();
    rig.script({ other: [httpError(401)] });

    await session.prompt("Hello.");
    await eventually(() => eventsOf(session, "session.idle").length === 2);

    const ending = rig.events
      .filter(
        ({ type, properties }) => ["session.error", "session.idle"].includes(type) || properties.info?.error,
      )
      .map(({ type }) => type);
    expect(ending).toEqual(["session.error", "session.idle", "message.updated", "session.idle"]);
  });

  it("reports a usage limit as one retry status with a workspace link, and no error", async () => {
    const session = await (await rig.project()).session();
    const fourHours = 4 * 60 * 60;
    rig.script({ other: [usageLimit(fourHours)] });
    const sent = Date.now();

    await session.promptAsync("Hello.");
    const { status } = (await rig.waitForEvent((event) => event.properties.status?.type === "retry"))
      .properties;
    await session.abort();
    await rig.waitForEvent("session.idle");

    expect(status.message).toContain("usage limit reached");
    expect(status.action).toMatchObject({
      reason: "account_rate_limit",
      link: expect.stringContaining(workspaceId),
    });
    expect(status.next).toBeGreaterThanOrEqual(sent + fourHours * 1000);
    expect(rig.events.filter((event) => event.properties.status?.type === "retry")).toHaveLength(1);
    expect(eventsOf(session, "session.error")).toEqual([]);
  });

  it("keeps a part's metadata, and sends the model synthetic parts but not ignored ones", async () => {
    const session = await (await rig.project()).session();
    const parts = [
      { type: "text", text: "For the model.", synthetic: true, metadata: { generation: 7 } },
      { type: "text", text: "For the person.", ignored: true },
    ];

    await session.prompt("", { parts });

    expect((await session.messages())[0].parts).toMatchObject(parts);
    expect(rig.requests.map((request) => request.text)).toEqual(["For the model."]);
  });

  it("binds a child by its own session's rules, inside a compound command too, and not by its parent's", async () => {
    const project = await rig.project();
    const permission = [{ permission: "bash", pattern: "git tag*", action: "deny" }];
    const parent = await project.session({ permission });
    const bound = await project.session({ parentID: parent.id, permission });
    const free = await project.session({ parentID: parent.id });
    rig.script({
      other: ({ step, text }) =>
        step === 0 ? call("bash", { command: `echo hi && git tag ${text}` }) : "Done.",
    });

    await bound.prompt("bound");
    await free.prompt("free");

    expect(project.git("tag")).toBe("free");
    expect((await parent.children()).map((child) => child.id)).toEqual([bound.id, free.id]);
  });

  it("stays busy while a permission waits for a person", async () => {
    const project = await rig.project({ config: { permission: { edit: "ask" } } });
    const session = await project.session();
    rig.script({ other: [fixSum, "Done."] });

    await session.promptAsync("Fix the sum.");
    const asked = await rig.waitForEvent("permission.asked");
    expect(await session.status()).toEqual({ type: "busy" });

    await rig.replyToPermission(asked, "once");
    await session.idle();
    expect(project.read("sum.js")).toContain("a + b");
  });
});
