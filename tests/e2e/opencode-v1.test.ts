import { describe, expect, it } from "vitest";
import { eventually, fixSum, httpError, shell, usageLimit, useRig, workspaceId } from "../rig/index.ts";

const rig = useRig({ opencode: 1, plugin: false });

const eventsOf = (session, type) =>
  rig.events.filter((event) => event.type === type && event.properties.sessionID === session.id);

describe("OpenCode 1", () => {
  it("idles once after a turn of several requests", async () => {
    const session = await (await rig.project()).session();
    rig.script({ other: [fixSum, "Done."] });

    await session.prompt("Fix the sum.");
    await rig.waitForEvent("session.idle");

    expect(eventsOf(session, "session.idle")).toHaveLength(1);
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
      { type: "text", text: "For the user.", ignored: true },
    ];

    await session.prompt("", { body: { parts } });

    expect((await session.messages())[0].parts).toMatchObject(parts);
    expect(rig.requests.map((request) => request.text)).toEqual(["For the model."]);
  });

  it("gives up on a failing provider after six requests", async () => {
    const session = await (await rig.project()).session();
    rig.script({ other: httpError(500, { headers: { "retry-after-ms": "10" } }) });

    await session.prompt("Hello.");

    expect(rig.requests).toHaveLength(6);
  });

  it("does not bind a child by its parent's rules", async () => {
    const project = await rig.project();
    const parent = await project.session({
      permission: [{ permission: "bash", pattern: "git tag*", action: "deny" }],
    });
    rig.script({ other: [shell("git tag free"), "Done."] });

    await (await project.session({ parentID: parent.id })).prompt("Tag it.");

    expect(project.git("tag")).toBe("free");
  });
});
