import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { outcomeOf } from "../../src/host/sessions/outcome.ts";
import { checkout } from "../rig/drivers/index.ts";
import { ask, eventually, fixSum, gate, httpError, read, say, shell, useRig } from "../rig/index.ts";

// The obligations that src/host/runtime.ts states, held against each implementation in its real OpenCode.

const allow = { permission: "*", pattern: "*", action: "allow" };
const requestCost = 0.0045;

describe.each([2, 1])("the runtime of OpenCode %i", (opencode) => {
  const rig = useRig({ opencode, plugin: [checkout, join(checkout, "tests", "rig", "runtime-probe")] });

  /** The runtime's methods, and the probe's own: `listen`, `heard` and `isSettled`. */
  function runtimeOf({ dir: directory }) {
    const send = async (method, args) => {
      const port = await eventually(() => readFileSync(join(rig.env.HOME, "runtime-probe.port"), "utf8"));
      const body = JSON.stringify({ directory, method, args });
      const { result, error } = await (
        await fetch(`http://127.0.0.1:${port}`, { method: "POST", body })
      ).json();
      if (error) throw Object.assign(new Error(error.message), error);
      return result;
    };
    return new Proxy(
      {},
      { get: (_, method) => (method === "then" ? undefined : (...args) => send(method, args)) },
    );
  }

  async function open(options = {}) {
    const project = await rig.project(options);
    const user = await project.session();
    const runtime = runtimeOf(project);
    const session = await eventually(() => runtime.session(user.id));
    await runtime.listen(session.id);
    const heard = async (type, of = session) =>
      (await runtime.heard(of.id)).filter((event) => event.type === type);
    const hears = (type, of = session) => eventually(async () => (await heard(type, of))[0], { what: type });
    async function prompt(fields = {}, to = session) {
      const key = randomUUID();
      await runtime.prompt(to, { key, text: "Do it.", ...fields });
      return key;
    }
    return { project, user, runtime, session, heard, hears, prompt };
  }

  it("opens one session for a key, as a child in another directory with rules that bind it", async () => {
    const { runtime, session, user, prompt, hears } = await open();
    const elsewhere = await rig.project();
    const rules = [allow, { permission: "bash", pattern: "git tag*", action: "deny" }];
    const wanted = {
      directory: elsewhere.dir,
      title: "Child",
      parentID: session.id,
      agent: "team-planner",
      rules,
    };
    rig.script({ planner: [shell("echo hi && git tag made"), fixSum, "Done."] });

    const child = await runtime.openSession(wanted, { key: "one", again: false });
    const again = await runtime.openSession(wanted, { key: "one", again: true });
    await runtime.listen(child.id);
    await prompt({ as: { agent: "team-planner", model: "scripted/main" } }, child);
    await hears("settled", child);

    expect(again).toEqual(child);
    expect(child).toMatchObject({ directory: elsewhere.dir, parentID: session.id, rules });
    expect(await user.children()).toHaveLength(1);
    expect([elsewhere.git("tag"), elsewhere.git("status", "--short")]).toEqual(["", " M sum.js"]);
  });

  it("runs a prompt once, tells how its turn goes, and reads back its answer and cost", async () => {
    const { runtime, session, user, prompt, heard, hears } = await open();
    const answering = gate(say(["It ", "subtracts."]));
    rig.script({ other: [{ ...read("sum.js"), text: "Looking." }, answering] });

    const key = await prompt();
    await answering.reached();
    await runtime.prompt(session, { key });
    expect([await runtime.isBusy(session), await runtime.isSettled(session.id)]).toEqual([true, false]);
    expect(outcomeOf(await runtime.readBack(session, key))).toBeUndefined();
    answering.open();
    await hears("settled");

    const record = await runtime.readBack(session, key);
    expect(outcomeOf(record)).toEqual({ kind: "finished", text: "It subtracts." });
    expect(record.usage).toEqual({ cost: 2 * requestCost, tokens: 2200, requests: 2 });
    expect([...new Set((await heard("reply.ended")).map(({ end }) => end))]).toEqual(["continues", "answer"]);
    expect((await heard("text")).map(({ delta }) => delta).join("")).toBe("Looking.It subtracts.");
    expect(await hears("tool.started")).toMatchObject({ name: "read" });
    expect(await heard("prompted")).toEqual([]);
    expect((await user.messages()).filter(({ role }) => role === "user")).toHaveLength(1);
    expect(await runtime.readBack(session, "never sent")).toBeUndefined();
  });

  it("keeps a session's own agent, model and variant, unless the prompt names others", async () => {
    const { runtime, user, prompt, heard } = await open();
    rig.script({ reviewer: "OK" });
    await user.prompt("Hello.", { agent: "plan", model: "scripted/spare", variant: "high" });
    const session = await runtime.session(user.id);
    const settles = (count) => eventually(async () => (await heard("settled")).length === count);
    await settles(1);

    await prompt({}, session);
    await settles(2);
    expect(await runtime.session(user.id)).toMatchObject({
      agent: "plan",
      model: "scripted/spare",
      variant: "high",
    });
    await prompt({ as: { agent: "team-reviewer", model: "scripted/third", variant: "unheard-of" } }, session);
    await settles(3);

    expect(
      rig.requests.map(({ role, model, raw }) => [role, model, JSON.parse(raw).reasoning_effort]),
    ).toEqual([
      ["other", "spare", "high"],
      ["other", "spare", "high"],
      ["reviewer", "third", undefined],
    ]);
  });

  it("posts a notice without a turn, and tells it from the user's words", async () => {
    const { runtime, session, user, heard } = await open();
    const notice = { key: "notice", text: "The run has ended." };

    await runtime.postNotice(session, notice);
    const found = await runtime.readBack(session, notice.key);
    expect(found).toBeDefined();
    if (found === "waiting") await runtime.postNotice(session, notice);
    expect((await user.messages()).map(({ shown }) => shown)).toEqual([notice.text]);
    expect([rig.requests, await heard("busy")]).toEqual([[], []]);
    await user.prompt("Hello.");

    expect(await runtime.conversation(session, 10)).toEqual([
      { from: "relay", text: notice.text },
      { from: "user", text: "Hello." },
      { from: "assistant", text: "OK" },
    ]);
    expect(await heard("prompted")).toContainEqual({ type: "prompted", byUser: true });
  });

  it("reads back a turn that was compacted, and never a later answer to the user", async () => {
    const { runtime, session, user, prompt, hears } = await open();
    const overflowing = { ...read("sum.js"), usage: { input: 199_000, output: 0 } };
    rig.script({ other: [overflowing, "Still here.", overflowing, "Private."] });

    const key = await prompt();
    await hears("settled");
    const record = await runtime.readBack(session, key);
    await user.prompt("A private word.");

    expect(outcomeOf(record)).toEqual({ kind: "finished", text: "Still here." });
    expect(record.usage.cost).toBeCloseTo(0.597 + 2 * requestCost, 6);
    expect(rig.requests.filter(({ role }) => role === "compaction")).toHaveLength(2);
    const later = await runtime.readBack(session, key);
    expect(later.isLatest).toBe(false);
    expect(JSON.stringify(later)).not.toContain("Private.");
  });

  it("reads back a turn that kill -9 cut short", async () => {
    const { project, runtime, session, prompt } = await open();
    const held = gate();
    rig.script({ other: [fixSum, held] });
    const key = await prompt();
    await held.reached();

    await rig.killOpenCode();
    await project.open();

    const record = await eventually(() => runtime.readBack(session, key));
    expect([outcomeOf(record), record.isLatest, record.usage.cost]).toEqual([undefined, true, requestCost]);
    await eventually(async () => !(await runtime.isBusy(session)));
  });

  it("gives a failure as a record without the provider's secrets, and runs the next prompt", async () => {
    const { runtime, session, prompt, hears, heard } = await open();
    const secret = "sk-scripted0secret0key0123456789abcdef";
    rig.script({ other: [httpError(401, { body: { error: { message: `Bad key ${secret}` } } }), "Back."] });

    const failed = await prompt();
    await hears("settled");
    const next = await prompt();
    await eventually(async () => (await heard("settled")).length === 2);

    const record = await runtime.readBack(session, failed);
    expect(outcomeOf(record)).toMatchObject({ kind: "failed", failure: { kind: "auth" } });
    expect(JSON.stringify([record, await runtime.heard(session.id)])).not.toContain(secret);
    expect(outcomeOf(await runtime.readBack(session, next))).toEqual({ kind: "finished", text: "Back." });
  });

  it("tells the whole wait that a provider asks for, and aborts a turn in it", async () => {
    const { runtime, session, prompt, hears } = await open();
    rig.script({ other: [httpError(429, { headers: { "retry-after": "7200" } })] });

    const key = await prompt();
    const { failure, waitMs } = await hears("retrying");
    await runtime.abort(session);
    await hears("settled");

    expect(failure.kind).toBe("quota_limited");
    expect(waitMs).toBeGreaterThan(7_100_000);
    expect(outcomeOf(await runtime.readBack(session, key))).toBeUndefined();
    expect(await runtime.isBusy(session)).toBe(false);
  });

  it("tells of a permission request, and takes it off the screen with an abort", async () => {
    const { project, runtime, session, prompt, hears } = await open({
      config: { permission: { edit: "ask" } },
    });
    rig.script({ other: [fixSum] });

    await prompt();
    expect(await hears("asked")).toMatchObject({ on: "permission", what: "edit: sum.js" });
    await runtime.abort(session);
    await hears("settled");

    expect(await rig.pendingPermissions(project.dir)).toEqual([]);
  });

  it("tells of a question, and that the user dismissed it", async () => {
    const { runtime, session, prompt, hears } = await open();
    rig.script({ other: [ask("Add or multiply?", "Add")] });

    const key = await prompt();
    const { requestId, ...asked } = await hears("asked");
    await rig.rejectQuestion(await rig.waitForQuestion());
    await hears("settled");

    expect(asked).toMatchObject({ on: "question", what: "Add or multiply?" });
    expect(await hears("answered")).toMatchObject({ requestId, refused: true });
    expect(outcomeOf(await runtime.readBack(session, key))).toBeUndefined();
  });

  it("tells that a user stopped a turn, and that they deleted the session", async () => {
    const { runtime, session, user, prompt, hears } = await open();
    const held = gate();
    rig.script({ other: [held] });
    await prompt();
    await held.reached();

    await user.abort();
    expect(await hears("settled")).toMatchObject({ stoppedByUser: true });
    await user.delete();
    await hears("deleted");

    expect(await runtime.session(session.id)).toBeUndefined();
  });

  it("gives an agent's rules, with those that the user set on it alone, and the models", async () => {
    const reviewer = { model: "scripted/third", permission: { bash: "ask" } };
    const agent = { "team-reviewer": reviewer, careful: { mode: "primary" } };
    const { runtime } = await open({
      config: { permission: { bash: "ask" }, agent, default_agent: "careful" },
    });
    const asks = { permission: "bash", pattern: "*", action: "ask" };

    expect(await runtime.agent("team-reviewer")).toMatchObject({ model: "scripted/third", ownRules: [asks] });
    expect(await runtime.agent("team-planner")).toMatchObject({
      ownRules: [],
      rules: expect.arrayContaining([asks]),
    });
    expect((await runtime.agent()).name).toBe("careful");
    await expect(runtime.agent("nobody")).rejects.toMatchObject({ code: "OPENCODE_FAILED" });
    expect(await runtime.models()).toMatchObject({
      all: expect.arrayContaining(["scripted/main", "scripted/spare", "scripted/third"]),
      preferred: "scripted/main",
      unpriced: [],
    });
  });

  it("names a session, shows it the other tools, and sends a toast", async () => {
    const { project, runtime } = await open();
    const user = await project.session({ title: undefined });
    const session = await runtime.session(user.id);

    await runtime.rename(session, "Named");
    await user.prompt("Before.");
    await runtime.revealTools(session);
    await user.prompt("After.");
    await runtime.toast({ message: "Hello.", variant: "info" });

    expect([session.title, (await runtime.session(user.id)).title]).toEqual([undefined, "Named"]);
    expect(rig.requests.map(({ tools }) => tools.includes("relay_room_status"))).toEqual([false, true]);
    await eventually(() => expect(rig.toasts).toMatchObject([{ message: "Hello.", variant: "info" }]));
  });
});
