import { describe, expect, it } from "vitest";
import { reaches, startHub } from "../../a2a/hub.ts";
import { noteOf, stateOf } from "../../a2a/peer.ts";
import { eventually } from "../../rig/eventually.ts";

const to = (peer, metadata) => peer.start("Hi", { metadata });

/** Holds back the host's answer to an effect until the returned function is called. */
function holdBack(host, type) {
  let release = null;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  host.results[type] = async (input, usual) => ((await released) ?? usual)(input);
  return release;
}

describe("a context", () => {
  it("gets one session and keeps it, even for tasks that come while it is being opened", async () => {
    const hub = await startHub();
    const peer = hub.peer();
    const release = holdBack(hub.host, "session.open");
    const send = (text) => peer.start(text, { contextId: "ctx" });
    const [opener] = [await send("0"), await send("1"), await send("2")];
    await peer.call("CancelTask", opener);
    release();

    for (const text of "123") {
      if (text === "3") await send(text);
      const turn = await hub.host.nextTurn();
      expect(turn).toMatchObject({ sessionID: "ses_host-1_1", content: { parts: [{ text }] } });
      await turn.finish("OK");
    }
    expect(hub.host.count("session.open")).toBe(1);
  });

  it("fails all its tasks if the session cannot be opened, and tries again for the next", async () => {
    const hub = await startHub();
    const peer = hub.peer();
    const release = holdBack(hub.host, "session.open");
    const tasks = [await peer.start("1", { contextId: "ctx" }), await peer.start("2", { contextId: "ctx" })];
    release(() => Promise.reject(new Error("EACCES /home/me")));
    for (const task of tasks)
      expect(noteOf(await reaches(peer, task, "FAILED"))).toMatch(
        /^OpenCode could not open a session\. [^/]*$/,
      );

    hub.host.results = {};
    hub.host.answerAtOnce();
    expect(stateOf(await peer.send("3", { contextId: "ctx" }))).toBe("COMPLETED");
    expect(await peer.get(tasks[0])).not.toHaveProperty("metadata.sessionId");
  });

  it("is not shared between callers, and gets a new session when its own was deleted", async () => {
    const hub = await startHub();
    hub.host.answerAtOnce();
    const sessionOf = async (peer) => (await peer.send("Hi", { contextId: "ctx" })).metadata.sessionId;
    const ann = await hub.named("ann");
    const first = await sessionOf(ann);
    const bobs = await sessionOf(await hub.named("bob"));
    await hub.host.report({ type: "session.deleted", sessionID: first });
    expect(new Set([first, bobs, await sessionOf(ann)]).size).toBe(3);
  });
});

describe("what cannot be found", () => {
  it("is refused with the sessions that this caller may know of", async () => {
    const hub = await startHub();
    hub.host.answerAtOnce();
    await hub.host.userOpens("ses_private");
    const [ann, bob] = [await hub.named("ann"), await hub.named("bob")];
    const { sessionId } = (await ann.send()).metadata;

    await expect(to(hub.peer(), { sessionId: "ses_x" })).rejects.toThrow(
      /no session ses_x.*Available: .*ses_private/,
    );
    await expect(to(ann, { sessionId: "ses_x" })).rejects.toThrow(`Available: ${sessionId}.`);
    await expect(to(bob, { sessionId })).rejects.toThrow("Available: none yet.");
    expect(stateOf(await to(bob, { sessionId: "ses_private" }))).toBe("SUBMITTED");
  });

  it("includes a team's workers, and its manager for any other caller", async () => {
    const hub = await startHub();
    const { metadata } = await (await hub.named("ann")).send("Fix it", { metadata: { skill: "team" } });
    await expect(to(hub.peer(), { sessionId: "ses_host-1_worker_1" })).rejects.toThrow("no session");
    await expect(to(await hub.named("bob"), { sessionId: metadata.sessionId })).rejects.toThrow("no session");
  });

  it("is refused with the projects, by path for the owner and by name for others", async () => {
    const hub = await startHub();
    const blog = await hub.openProject("/code/blog");
    const ann = await hub.named("ann");
    await expect(to(hub.peer(), { project: "/code/x" })).rejects.toThrow(
      "Available: /code/shop, /code/blog.",
    );
    await expect(to(ann, { project: "x" })).rejects.toThrow("Available: shop, blog.");
    await expect(to(ann, {})).rejects.toThrow(/several projects.*Available: shop, blog\./);

    const { contextId } = await to(ann, { project: "blog" });
    await to(hub.peer(), { project: "/code/blog/" });
    await ann.start("Again", { contextId });
    await eventually(() => expect([blog.count("session.open"), hub.host.effects]).toEqual([2, []]));
  });

  it("is everything, before any project was opened", async () => {
    await expect((await startHub({ project: null })).peer().start()).rejects.toThrow(
      "Open one in OpenCode first",
    );
  });
});

describe.each([
  ["a new session", {}],
  ["a user's session", { sessionId: "ses_mine" }],
  ["a team", { skill: "team" }],
])("a task for %s", (_, metadata) => {
  it("waits while OpenCode is closed, says so, and runs when it opens, after a restart too", async () => {
    const hub = await startHub();
    await hub.host.userOpens("ses_mine");
    await hub.host.close();
    const task = await to(hub.peer(), metadata);
    expect([stateOf(task), noteOf(task)]).toEqual([
      "SUBMITTED",
      expect.stringContaining("OpenCode is closed"),
    ]);
    await hub.restart();
    const elsewhere = await hub.openProject("/code/blog");
    (await hub.openProject()).answerAtOnce();
    await reaches(hub.peer(), task, "COMPLETED");
    expect(elsewhere.effects).toEqual([]);
  });

  it("says when OpenCode closes under it, and goes on in the next", async () => {
    const hub = await startHub();
    await hub.host.userOpens("ses_mine");
    hub.host.holds = () => true;
    const task = await to(hub.peer(), metadata);
    await (await hub.host.nextTurn()).start();
    await hub.host.close();
    expect(noteOf(await reaches(hub.peer(), task, "WORKING"))).toContain("OpenCode is closed");
    (await hub.openProject()).answerAtOnce();
    await reaches(hub.peer(), task, "COMPLETED");
  });
});
