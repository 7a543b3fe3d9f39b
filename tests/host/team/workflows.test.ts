import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { surveyProject } from "../../../src/host/environment/survey.ts";
import { prepareRun } from "../../../src/host/team/prepare-run.ts";
import { readWorkflow } from "../../../src/machines/workflow/read.ts";
import { folders } from "../../client/settings/folders.ts";

const projects = "app/.opencode/team-relay/mine.yaml";
const users = "config/opencode/team-relay/mine.yaml";
const settingsFile = "app/.opencode/team-relay.json";

/** Under a manager that must ask before any command, in a project whose check and setup were detected. */
async function prepare(files, start = {}) {
  const { env, project } = folders(files);
  execFileSync("git", ["init", "--quiet"], { cwd: project, env: { ...process.env, ...env } });
  const rules = ["edit allow", "bash ask"]
    .map((rule) => rule.split(" "))
    .map(([permission, action]) => ({ permission, pattern: "*", action }));
  const agents = { build: { rules }, audit: { model: "a/agent", variant: "deep" } };
  const context = {
    env,
    project,
    hub: { call: async (_, file) => readWorkflow(file) },
    workspaces: { locate: async () => ({ root: project }) },
    runtime: {
      agent: async (name = "build") =>
        agents[name] ? { name, ...agents[name] } : Promise.reject(new Error("It has none.")),
      models: async () => ({ all: ["a/manager", "a/agent", "a/file", "a/settings"], preferred: "a/manager" }),
    },
    environments: { survey: surveyProject, record: async () => undefined },
  };
  const { request } = await prepareRun(context, {
    task: "Do it.",
    sessionRules: [],
    workflow: "mine",
    ...start,
  });
  return request;
}

const asking = (role) => ({
  [projects]: { roles: { expert: role }, stages: { asking: { kind: "ask", role: "expert" } } },
});

describe("a role", () => {
  const agent = { prompt: { agent: "audit" } };

  it.each([
    [{}, {}, { models: ["a/manager"], variant: "low" }],
    [agent, {}, { models: ["a/agent"], variant: "deep", agent: "audit" }],
    [
      { ...agent, model: "a/file", fallback: "a/agent" },
      {},
      { models: ["a/file", "a/agent"], agent: "audit" },
    ],
    [
      { model: "a/file", variant: "deep", fallback: "a/agent" },
      { model: "a/settings", fallback: "a/file" },
      { models: ["a/settings", "a/file"] },
    ],
    [
      { prompt: "Be exact." },
      { instructions: "Be brief.", variant: "high" },
      { models: ["a/manager"], variant: "high", instructions: "Be exact.\n\nBe brief." },
    ],
  ])("defined as %j, with the settings %j, is frozen as %j", async (role, expert, frozen) => {
    const { settings } = await prepare(
      { ...asking(role), [settingsFile]: { roles: { expert } } },
      { variant: "low" },
    );
    expect(settings.roles).toEqual({ expert: frozen });
  });

  it.each([
    [{ model: "a/fiel" }, /no model a\/fiel \(the role expert in .*mine\.yaml\)/],
    [{ fallback: ["a/gone"] }, /no model a\/gone/],
    [{ prompt: { agent: "nobody" } }, /line 1: The role expert cannot run on the agent "nobody"/],
    [{ prompt: "{file:./lost.md}" }, /line 1: The prompt file \.\/lost\.md cannot be used/],
  ])("defined as %j is refused", async (role, cause) => {
    await expect(prepare(asking(role))).rejects.toThrow(cause);
  });

  it("that is misspelt in the settings is refused, unless a workflow has that name", async () => {
    const settings = { [settingsFile]: { roles: { reviewer2: {} } } };
    await expect(prepare({ ...asking({}), ...settings })).rejects.toThrow("Did you mean reviewer?");
    const other = { "app/.opencode/team-relay/other.yaml": "roles:\n  reviewer2: {}\n" };
    await expect(prepare({ ...asking({}), ...settings, ...other })).resolves.toBeDefined();
  });
});

describe("approval", () => {
  const detected = { "app/package.json": { scripts: { test: "node test.js" } } };
  const stages = {
    tidying: { kind: "run", command: "tidy" },
    testing: { kind: "check", commands: ["lint"] },
  };

  it("is needed for the commands of a project's workflow, and not for the user's own", async () => {
    expect((await prepare({ ...detected, [projects]: { stages } })).unapproved).toEqual(["tidy", "lint"]);
    expect((await prepare({ ...detected, [users]: { stages } })).unapproved).toEqual([]);
  });

  it("is needed for the project's checks only if the workflow can run them", async () => {
    expect((await prepare(detected, { workflow: "solo" })).unapproved).toEqual(["npm test"]);
    expect((await prepare(detected, { workflow: "ask" })).unapproved).toEqual([]);
  });
});

it("a broken default workflow does not stop a later landing", async () => {
  const broken = { "app/.opencode/team-relay/team.yaml": "stages: [" };
  await expect(prepare(broken, { workflow: undefined })).rejects.toMatchObject({ code: "INVALID_WORKFLOW" });
  const landing = { parentRunId: "run-1" };
  expect(await prepare(broken, { workflow: undefined, landing })).toMatchObject({ landing });
});
