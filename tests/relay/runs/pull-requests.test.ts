import { describe, expect, test, vi } from "vitest";
import { loadSettings } from "../../../src/client/settings/load.ts";
import { BACKGROUND_TICKET } from "../../../src/contract/host-events.ts";
import { folders } from "../../client/settings/folders.ts";
import { ACCEPT, DONE, HOUR, MINUTE, PLAN, runRequest } from "../../machines/samples.ts";
import { expectRefusal, startHub } from "./team.ts";

const url = "https://forge.example/acme/app/pull/1";
const pushed = {
  remote: "origin",
  branch: "team/fix",
  base: { remote: "origin", branch: "main" },
  pullRequest: { url, number: 1 },
};
const PUSHED = { status: "on_branch", branch: "team/fix", command: "git switch team/fix", pushed };
/** No other timer of the hub has this length. */
const INTERVAL = MINUTE + 1;
const asPullRequest = { land: "pr", pullRequests: { followUps: 2, pollEvery: INTERVAL } };

const inputsOf = (hub, type) =>
  hub.effects.filter((effect) => effect.type === type).map(({ input }) => input);
const statusOf = (hub, runId = "run-1") => hub.user("team_status", { runId, detail: true });

async function finish(hub, runId = "run-1") {
  await hub.says("planner", PLAN, runId);
  await hub.says("implementer", DONE, runId);
  await hub.says("reviewer", ACCEPT, runId);
}

async function proposed() {
  const hub = await startHub();
  hub.results["workspace.land"] = PUSHED;
  await hub.create(asPullRequest);
  await finish(hub);
  return hub;
}

describe("consent to a push", () => {
  test.each(["tool", "mcp", "a2a"])(
    "a start by %s waits for the user, and keeps its branch if they say no",
    async (origin) => {
      const hub = await startHub();
      await hub.create(asPullRequest, { origin });

      expect((await statusOf(hub)).attentionItems[0].reason).toContain("only you can allow");
      await expectRefusal(hub.manager("team_intervene", { action: "approve" }), "NEEDS_PERSON", /user/);
      await hub.user("team_intervene", { action: "waive" });
      await finish(hub);

      const [{ mode, pullRequest }] = inputsOf(hub, "workspace.land");
      expect([mode, pullRequest]).toEqual(["branch", undefined]);
    },
  );

  test.each([
    ["flag", { origin: "cli" }],
    ["own setting", { origin: "a2a", pushesByDefault: true }],
    ["approval", { origin: "tool" }, "approve"],
  ])("the user's %s allows it", async (_, request, action) => {
    const hub = await startHub();
    await hub.create(asPullRequest, request);
    if (action) await hub.user("team_intervene", { action });
    await finish(hub);

    expect(inputsOf(hub, "workspace.land")).toMatchObject([
      {
        mode: "pr",
        pullRequest: { proposal: { task: "Fix the failing test", checks: [{ status: "passed" }] } },
      },
    ]);
  });

  test("it covers a model's follow-up on the same branch, and no other run of the model's", async () => {
    const hub = await proposed();

    await hub.create(asPullRequest, { runId: "run-2", origin: "tool", follows: "run-1" });
    await finish(hub, "run-2");
    await hub.create(asPullRequest, { runId: "run-3", origin: "tool" });

    const { continues, parent } = inputsOf(hub, "workspace.open")[1];
    expect([continues, parent]).toEqual([pushed, undefined]);
    expect((await statusOf(hub, "run-2")).detail.report).toContain(`It is part of the pull request ${url}`);
    expect(await statusOf(hub, "run-3")).toMatchObject({ state: { blocker: "commands" } });
  });

  test("a follow-up of a canceled follow-up keeps that one's work and the branch", async () => {
    const hub = await proposed();
    await hub.create(asPullRequest, { runId: "run-2", follows: "run-1" });
    await hub.says("planner", PLAN, "run-2");
    await hub.user("team_intervene", { runId: "run-2", action: "cancel" });

    await hub.create(asPullRequest, { runId: "run-3", follows: "run-2" });

    expect(inputsOf(hub, "workspace.open")[2]).toMatchObject({
      continues: pushed,
      parent: { runId: "run-2" },
    });
  });

  test("`land --as pr` pushes a branch once, and follow-ups of its parent then go there", async () => {
    const hub = await startHub();
    hub.results["workspace.land"] = { ...PUSHED, pushed: undefined };
    await hub.create({ land: "branch" });
    await finish(hub);
    hub.results["workspace.land"] = PUSHED;

    await hub.create({}, { runId: "run-2", landing: { parentRunId: "run-1", as: "pr" } });

    expect(await hub.user("run_find_followed", { runId: "run-1" })).toMatchObject({ land: "pr" });
    await expectRefusal(
      hub.user("run_find_change", { runId: "run-2", as: "pr" }),
      "CONFLICT",
      /pushed already/,
    );
    await expectRefusal(hub.user("run_find_change", { runId: "run-1", as: "pr" }), "CONFLICT", /run-2/);
  });

  test.each([
    ["the run itself", "run-1"],
    ["a later landing", "run-2"],
  ])("CI is fixed on the branch that %s pushed, also once the user has applied that", async (_, pusher) => {
    const hub = await startHub();
    hub.results["workspace.land"] = pusher === "run-1" ? PUSHED : { ...PUSHED, pushed: undefined };
    await hub.create(asPullRequest);
    await finish(hub);
    hub.results["workspace.land"] = PUSHED;
    if (pusher === "run-2")
      await hub.create({}, { runId: pusher, landing: { parentRunId: "run-1", as: "pr" } });
    delete hub.results["workspace.land"];
    await hub.create({}, { runId: "run-3", landing: { parentRunId: pusher } });
    expect((await statusOf(hub)).outcome).toBe("applied");

    await hub.create(asPullRequest, { runId: "run-4", origin: "forge", follows: pusher });

    const { runId, continues, parent } = inputsOf(hub, "workspace.open").at(-1);
    expect([runId, continues, parent]).toEqual(["run-4", pushed, undefined]);
  });

  test("a project's file can only propose it, and can only lower the number of follow-ups", () => {
    const load = (followUps) =>
      loadSettings(folders({ "app/.opencode/team-relay.json": { land: "pr", pullRequests: { followUps } } }));

    expect(load(9)).toMatchObject({
      settings: { land: "apply", pullRequests: { followUps: 3 } },
      proposed: { land: "pr" },
    });
    expect(load(1).settings.pullRequests.followUps).toBe(1);
  });
});

test.each(["at once", "later"])(
  "a follow-up that is proposed %s names the tasks whose work it has, and no other",
  async (when) => {
    const hub = await startHub();
    await hub.create({}, { task: "A private experiment" });
    await finish(hub);
    await hub.create({}, { runId: "run-2", task: "Handle Escape", follows: "run-1" });
    await hub.says("planner", PLAN, "run-2");
    await hub.user("team_intervene", { action: "amend", note: "Only in the menu" });
    await hub.user("team_intervene", { action: "cancel" });
    hub.results["workspace.land"] = { ...PUSHED, pushed: undefined };
    hub.results["workspace.open"] = ({ runId, project }) => ({
      ...{ runId, project, base: "base", mode: "worktree", branch: "team/fix", plannerDirectory: "/plan" },
      carried: { files: [], fileCount: 1, affectChecks: [], patchFile: "/changes.patch" },
    });

    const land = when === "later" ? "branch" : "pr";
    await hub.create({ land }, { runId: "run-3", task: "Go on", follows: "run-2" });
    await finish(hub, "run-3");
    if (when === "later")
      await hub.create({}, { runId: "run-4", landing: { parentRunId: "run-3", as: "pr" } });

    expect(inputsOf(hub, "workspace.land").at(-1)).toMatchObject({
      message: "Handle Escape",
      pullRequest: { proposal: { task: "Handle Escape\n\nAmended: Only in the menu\n\nGo on" } },
    });
  },
);

describe("the watch", () => {
  /** A forge on which these keys have failed, and a host that starts each follow-up that it is asked for. */
  async function watched() {
    const hub = await proposed();
    const forge = { failed: [], news: {}, started: [] };
    hub.results["pull_request.read"] = ({ answered }) => {
      const keys = forge.failed.filter((key) => !answered.includes(key));
      const feedback = keys.length > 0 ? { keys, summary: "CI failed", task: "Fix CI" } : undefined;
      return { isOver: false, waitMs: 0, feedback, ...forge.news };
    };
    const create = ({ sessionID: _, ...start }) =>
      hub.relay.call("run_create", runRequest(asPullRequest, { ...start, origin: "forge" }), {
        as: "host",
        hostId: "host",
      });
    hub.results["pull_request.answer"] = async (start) => {
      await create(start);
      forge.started.push(start);
      return forge.answer ?? {};
    };
    /** Lets that time pass, and waits until the poll that was due has set the next one or has ended the watch. */
    async function pass(ms = INTERVAL) {
      const timers = vi.spyOn(hub.clock, "after");
      hub.clock.advance(ms);
      await vi.waitUntil(async () => {
        await hub.user("run_list");
        const isWatched = (await hub.db.pullRequest.count({ where: { watched: true } })) > 0;
        return !isWatched || timers.mock.calls.some(([after]) => after % INTERVAL === 0 && after > 0);
      }, 30_000);
      timers.mockRestore();
      await hub.user("run_list");
    }
    return { hub, forge, create, pass };
  }
  const notices = (hub) =>
    inputsOf(hub, "session.prompt").flatMap(({ letter: { content } }) => content.text ?? []);

  test("each failure starts one follow-up, up to the limit, and the count outlasts a restart", async () => {
    const { hub, forge, pass } = await watched();

    for (const key of ["commit a", "commit b"]) {
      forge.failed.push(key);
      await pass();
      await pass();
      await finish(hub, forge.started.at(-1).runId);
      await hub.restart();
      await pass();
    }
    forge.failed.push("commit c");
    await pass();

    expect(forge.started).toMatchObject([
      { follows: "run-1", answers: { keys: ["commit a"] } },
      { follows: forge.started[0].runId, answers: { keys: ["commit b"] } },
    ]);
    expect(notices(hub).at(-1)).toContain("2 automatic follow-ups, which is the limit");
  });

  test("a start whose answer was lost is not repeated, and a second host's start is refused", async () => {
    const { hub, forge, create, pass } = await watched();
    forge.failed.push("commit a");
    forge.answer = new Error("OpenCode closed before it had answered.");
    await pass();
    await hub.user("team_intervene", { runId: forge.started[0].runId, action: "cancel" });

    await pass();

    expect(forge.started).toHaveLength(1);
    await expectRefusal(
      create({ ...forge.started[0], runId: "run-9" }),
      "CONFLICT",
      /has a follow-up already/,
    );
    expect(await hub.db.pullRequest.findMany()).toMatchObject([{ followUps: 1 }]);
  });

  test("no poll is made during the user's own follow-up, during a rate limit, or after the merge", async () => {
    const { hub, forge, pass } = await watched();
    const polls = () => inputsOf(hub, "pull_request.read").length;
    await hub.create(asPullRequest, { runId: "run-2", follows: "run-1" });
    await pass();
    await finish(hub, "run-2");
    expect(polls()).toBe(0);

    forge.news = { waitMs: 10 * INTERVAL };
    await pass();
    hub.clock.advance(9 * INTERVAL);
    await hub.user("run_list");
    expect(polls()).toBe(1);

    forge.news = { isOver: true };
    await pass();
    await hub.restart();
    await pass();
    expect(polls()).toBe(2);
  });

  test("a background host polls for an hour after its push, unless the user has OpenCode open", async () => {
    const { hub, forge, pass } = await watched();
    const ticket = `${BACKGROUND_TICKET}1`;
    const isNeeded = async () => (await hub.user("pull_request_polls", { ticket })).isNeeded;
    await hub.connect({ id: "host", adopts: false, ticket });

    forge.failed.push("commit a");
    await pass();
    await finish(hub, forge.started[0].runId);
    expect(await isNeeded()).toBe(true);

    const close = await hub.relay.hosts.connect(
      { id: "tui", project: "/project", pid: 2, adopts: true },
      () => {},
    );
    expect(await isNeeded()).toBe(false);
    close();
    expect(await isNeeded()).toBe(true);

    await pass(HOUR);
    expect(await isNeeded()).toBe(false);
  });

  test("a background host also polls for a command whose own OpenCode has ended", async () => {
    const { hub } = await watched();
    const ticket = `${BACKGROUND_TICKET}1`;
    await hub.connect({ id: "host", adopts: false, ticket: "of the command" });
    await hub.relay.hosts.connect(
      { id: "later", project: "/project", pid: 2, adopts: false, ticket },
      () => {},
    );

    expect(await hub.user("pull_request_polls", { ticket })).toEqual({ isNeeded: true });
  });

  test("a forge that keeps failing is reported once", async () => {
    const { hub, pass } = await watched();
    hub.results["pull_request.read"] = new Error("It answered 401.");

    for (let poll = 0; poll < 5; poll += 1) await pass();

    expect(notices(hub).filter((text) => text.includes("It answered 401."))).toHaveLength(1);
  });
});
