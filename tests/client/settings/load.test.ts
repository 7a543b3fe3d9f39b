import { describe, expect, it } from "vitest";
import { loadHubSettings, loadSettings } from "../../../src/client/settings/load.ts";
import { folders, refusal } from "./folders.ts";

const user = "config/opencode/team-relay.json";
const projects = "app/.opencode/team-relay.json";

describe("loadSettings", () => {
  it("fills in every default when nothing is set", () => {
    const role = { fallback: [], escalate: [] };
    expect(loadSettings(folders())).toEqual({
      fromProject: { checks: false, setup: false },
      proposed: {},
      settings: {
        workflow: "team",
        roles: { planner: role, implementer: role, reviewer: role, tester: role, judge: role },
        checkTimeout: 600_000,
        isolation: "worktree",
        land: "apply",
        carry: [],
        env: {},
        sandbox: "auto",
        confirm: true,
        pullRequests: { followUps: 3, pollEvery: 60_000 },
        maxParallel: 4,
        maxRounds: 3,
        approvePlan: false,
        budget: { requests: 1000 },
        stallAfter: 300_000,
        resumeWithin: 3_600_000,
        onQuota: "wait",
        tools: "lean",
        toolNames: "bare",
        a2a: { enabled: true, host: "127.0.0.1", port: 7331, allowRemoteAccess: false, webhookAllow: [] },
        routing: { mode: "open", pairs: [] },
        cacheSize: 10,
      },
    });
  });

  it("lets later sources win, merging objects and replacing lists", () => {
    const { env, project } = folders({
      [user]: {
        maxRounds: 1,
        maxParallel: 1,
        land: "branch",
        roles: { planner: { model: "a/b", fallback: ["a/c"] } },
      },
      [projects]: { maxRounds: 7, roles: { planner: { fallback: ["x/y"] } }, budget: { usd: 2 } },
    });
    const options = { maxRounds: 2, maxParallel: 2, budget: { time: "1h" } };
    const { settings } = loadSettings({ env, project, options });
    expect(settings).toMatchObject({ maxRounds: 7, maxParallel: 2, land: "branch" });
    expect(settings.roles.planner).toEqual({ model: "a/b", fallback: ["x/y"], escalate: [] });
    expect(settings.budget).toEqual({ usd: 2, requests: 1000, time: 3_600_000 });
  });

  it("tells which commands came from the project's file, and keeps an empty list apart from an unset one", () => {
    const loaded = loadSettings(
      folders({ [user]: { checks: ["mine"], setup: [] }, [projects]: { checks: "theirs" } }),
    );
    expect(loaded.settings).toMatchObject({ checks: ["theirs"], setup: [] });
    expect(loaded.fromProject).toEqual({ checks: true, setup: false });
  });

  it("holds back a project's confirm: true only over the user's false", () => {
    const loaded = loadSettings(folders({ [user]: { confirm: false }, [projects]: { confirm: true } }));
    expect([loaded.settings.confirm, loaded.proposed]).toEqual([false, { confirm: true }]);
    expect(loadSettings(folders({ [projects]: { confirm: true } })).proposed).toEqual({});
    expect(loadSettings(folders({ [projects]: { confirm: false } })).settings.confirm).toBe(false);
  });

  it("holds back a project's env and sandbox: off, unless the user has set the same", () => {
    const own = { env: { A: "mine", B: "mine" } };
    const loaded = loadSettings(folders({ [user]: own, [projects]: { env: { B: 2 }, sandbox: "off" } }));
    expect(loaded.settings).toMatchObject({ ...own, sandbox: "auto" });
    expect(loaded.proposed).toEqual({ env: { A: "mine", B: "2" }, sandbox: "off" });

    const harmless = {
      [user]: { ...own, sandbox: "off" },
      [projects]: { env: { A: "mine" }, sandbox: "auto" },
    };
    expect(loadSettings(folders(harmless))).toMatchObject({ settings: { ...own, sandbox: "auto" } });
    expect(loadSettings(folders(harmless)).proposed).toEqual({});
  });

  it("holds back a project's isolation: none, and takes the user's own", () => {
    const inPlace = { isolation: "none" };
    expect(loadSettings(folders({ [projects]: inPlace }))).toMatchObject({
      settings: { isolation: "worktree" },
      proposed: inPlace,
    });
    const own = loadSettings(folders({ [user]: inPlace, [projects]: inPlace }));
    expect([own.settings.isolation, own.proposed]).toEqual(["none", {}]);
  });

  it.each([
    [["A=1"], 'env is ["A=1"], but must be an object such as {"NODE_ENV": "test"}.'],
    [{ "A=1": "x" }, 'env."A=1" is "x", but its name must have only letters'],
    [{ VERSION: 3.1 }, "env.VERSION is 3.1, but must be text in quotes."],
  ])("refuses the env %j", (env, issue) => {
    expect(() => loadSettings(folders({ [projects]: { env } }))).toThrow(issue);
  });

  it("reads only the nearest project file, looking up to the git root", () => {
    const { env, path } = folders({
      [projects]: { maxRounds: 5, maxParallel: 5 },
      "app/web/.opencode/team-relay.jsonc": { maxRounds: 6 },
    });
    expect(loadSettings({ env, project: path("app/lib/deep") }).settings.maxRounds).toBe(5);
    expect(loadSettings({ env, project: path("app/web/src") }).settings).toMatchObject({
      maxRounds: 6,
      maxParallel: 4,
    });
  });

  it.each(["app", "outside-git"])("ignores a file above the project %s", (name) => {
    const { env, path } = folders({ ".opencode/team-relay.json": { maxRounds: 9 } });
    expect(loadSettings({ env, project: path(name) }).settings.maxRounds).toBe(3);
  });

  it("reports the issues of all sources at once, even those that a later source replaces", () => {
    const { env, project, path } = folders({
      [user]: { maxRounds: 0, land: "brnch" },
      [projects]: { maxRounds: 2, check: [] },
    });
    const error = refusal(() => loadSettings({ env, project, options: { checkTimeout: 30 } }));
    expect(error.code).toBe("INVALID_SETTINGS");
    expect(error.message.split("\n")).toEqual([
      `Wrong settings in ${path(user)}:`,
      '- land is "brnch", but must be one of apply, branch, commit, pr. Did you mean "branch"?',
      "- maxRounds is 0, but must be a whole number of at least 1.",
      "Wrong settings in the plugin's options in OpenCode's config:",
      '- checkTimeout is 30, but needs a unit, such as "30s" or "30m".',
      `Wrong settings in ${path(projects)}:`,
      "- check is not a setting. Did you mean checks?",
    ]);
  });

  it.each([{ a2a: { port: 1 } }, { routing: { mode: "open" } }, { retention: "1d" }])(
    "sends %j from the project's file or the options to the user's file",
    (written) => {
      const { env, project, path } = folders({ [projects]: written });
      const advice = `${Object.keys(written)[0]} holds for all projects, so it is read only from ${path(user)}`;
      expect(() => loadSettings({ env, project })).toThrow(advice);
      expect(() => loadSettings({ env, options: written })).toThrow(advice);
    },
  );
});

describe("loadHubSettings", () => {
  it.each([
    [{}, undefined, 7331, false],
    [{ a2a: { enabled: false } }, "", 7331, false],
    [{ a2a: { port: 7331 } }, undefined, 7331, true],
    [{ a2a: { port: 8000 } }, "0", 0, true],
    [{}, "9000", 9000, true],
  ])("with %j and TEAM_RELAY_PORT=%s takes port %i, chosen: %s", (written, variable, port, portChosen) => {
    const { env } = folders({ [user]: written });
    expect(loadHubSettings({ ...env, TEAM_RELAY_PORT: variable })).toMatchObject({
      a2a: { port },
      portChosen,
    });
  });

  it("names TEAM_RELAY_PORT when that is wrong", () => {
    expect(() => loadHubSettings({ ...folders().env, TEAM_RELAY_PORT: "70000" })).toThrow(
      /TEAM_RELAY_PORT:\n.*from 0 to 65535/,
    );
  });

  it("starts despite a wrong team setting", () => {
    const pair = { sourceSessionID: "a", targetSessionID: "b" };
    const { env } = folders({
      [user]: { maxRounds: "many", retention: "30d", routing: { mode: "pair", pairs: pair } },
    });
    expect(loadHubSettings(env)).toMatchObject({
      retention: 2_592_000_000,
      routing: { mode: "pair", pairs: [{ ...pair, bidirectional: false }] },
    });
  });

  it("does not start with open routing because of a misspelt key", () => {
    const { env } = folders({ [user]: { routng: { mode: "pair" } } });
    expect(() => loadHubSettings(env)).toThrow("Did you mean routing?");
  });
});
