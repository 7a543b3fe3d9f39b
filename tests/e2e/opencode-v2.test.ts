import { describe, expect, it } from "vitest";
import { eventually, fixSum, gate, httpError, shell, usageLimit, useRig } from "../rig/index.ts";

describe("OpenCode 2", () => {
  const rig = useRig({ opencode: 2, plugin: false });

  const endingsOf = ({ id }) =>
    rig.events
      .filter(
        ({ type, properties }) =>
          /^session\.execution\.(?!started)/.test(type) && properties.sessionID === id,
      )
      .map(({ type, properties }) => ({ ending: type.split(".")[2], ...properties }));
  const ended = (session, count = 1) =>
    eventually(() => endingsOf(session).length >= count && endingsOf(session));
  const post = ({ id }, path, body) => rig.request("POST", `/api/session/${id}/${path}`, { body });

  it("ends a turn with one event, and runs a prompt that is sent on a failure", async () => {
    const session = await (await rig.project()).session();
    rig.script({ other: [httpError(401), fixSum, "Done."] });

    await session.promptAsync("Hello.", { wait: false });
    await ended(session);
    await session.prompt("Again.");

    expect(await ended(session, 2)).toMatchObject([
      { ending: "failed", error: { type: "provider.auth", status: 401 } },
      { ending: "succeeded" },
    ]);
  });

  it("fails a turn at once on a usage limit, and gives the whole wait", async () => {
    const session = await (await rig.project()).session();
    rig.script({ other: [usageLimit(14_400)] });

    await session.promptAsync("Hello.", { wait: false });

    expect(await ended(session)).toMatchObject([
      { ending: "failed", error: { type: "provider.go-limit", retryAfterMs: 14_400_000 } },
    ]);
  });

  it("calls a rejected permission a shutdown, and an abort the user's", async () => {
    const session = await (await rig.project({ config: { permission: { edit: "ask" } } })).session();
    rig.script({ other: [fixSum, fixSum] });

    await session.promptAsync("Fix it.");
    await rig.replyToPermission(await rig.waitForPermission(), "reject");
    await ended(session);
    await session.promptAsync("Fix it.");
    await rig.waitForPermission(1);
    await session.abort();

    expect(await ended(session, 2)).toMatchObject([
      { ending: "interrupted", reason: "shutdown" },
      { ending: "interrupted", reason: "user" },
    ]);
    expect(await rig.pendingPermissions(session.directory)).toEqual([]);
  });

  it("makes no request for a prompt's id that it has seen, even if that turn failed", async () => {
    const session = await (await rig.project()).session();
    rig.script({ other: [httpError(401)] });

    for (const _ of [1, 2]) await session.prompt("Hello.", { messageID: "msg_twice" });

    expect(rig.requests).toHaveLength(1);
    expect((await session.messages()).filter(({ role }) => role === "user")).toHaveLength(1);
  });

  it("keeps a notice for the next turn of an idle session, but asks the model about one in a busy session", async () => {
    const session = await (await rig.project()).session();
    const notify = (text) => post(session, "synthetic", { text, description: "Shown.", resume: false });
    const working = gate();
    rig.script({ other: [working, "Noted."] });

    await notify("Early.");
    expect(await session.messages()).toMatchObject([{ role: "notice", text: "Early.", shown: "Shown." }]);
    await session.promptAsync("Work.");
    expect((await working.reached()).messages).toMatchObject([{ content: "Early." }, { content: "Work." }]);
    await notify("Late.");
    working.open();
    await session.idle();

    expect(rig.requests.map(({ text }) => text)).toEqual(["Work.", "Late."]);
  });

  it("has loaded a project's plugins by the time that the project is open", async () => {
    const slowPlugin = `export default { id: "slow", async setup(ctx) {
      await new Promise((resolve) => setTimeout(resolve, 300));
      await ctx.command.transform((commands) => commands.add({ name: "late", execute() {} }));
    } };`;
    const project = await rig.project({ files: { ".opencode/plugins/slow.js": slowPlugin } });

    expect(await project.commands()).toContain("late");
  });

  it("starts a child in its parent's directory, with its parent's rules, and moves it with no request", async () => {
    const [project, elsewhere] = [await rig.project(), await rig.project()];
    const parent = await project.session({
      permission: [{ permission: "bash", pattern: "git tag*", action: "deny" }],
    });
    const child = await project.session({ parentID: parent.id, directory: elsewhere.dir });
    expect(child.directory).toBe(project.dir);
    rig.script({ other: [shell("git tag bound"), fixSum, "Done."] });

    await post(child, "move", { directory: elsewhere.dir });
    expect([await ended(child), rig.requests]).toMatchObject([[{ ending: "succeeded" }], []]);
    await child.prompt("Fix it.");

    expect([project, elsewhere].map(({ git }) => git("status", "--short"))).toEqual(["", " M sum.js"]);
    expect(elsewhere.git("tag")).toBe("");
  });
});

describe("OpenCode 2's background service", () => {
  const rig = useRig({ service: true, plugin: false });

  it("resumes a top-level session after kill -9, but not its child", async () => {
    const project = await rig.project();
    const parent = await project.session();
    const child = await project.session({ parentID: parent.id });
    rig.script({ other: gate() });
    for (const session of [parent, child]) await session.promptAsync("Work.");
    await eventually(() => rig.requests.length === 2);
    rig.script({ other: "Resumed." });

    await rig.killOpenCode();
    await eventually(async () => (await parent.messages()).at(-1).text === "Resumed.");

    expect(rig.requests.slice(2).map(({ sessionID }) => sessionID)).toEqual([parent.id]);
    expect((await child.info()).time.busy).toEqual(expect.any(Number));
    expect(await child.status()).toEqual({ type: "idle" });
  });
});
