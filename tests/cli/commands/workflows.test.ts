import { describe, expect, it } from "vitest";
import { checkSettings, checkWorkflows } from "../../../src/cli/doctor/files.ts";
import { runProgram } from "../../../src/cli/program.ts";
import { folders } from "../../client/settings/folders.ts";
import { recorder } from "../doubles.ts";

const mine = {
  "app/.opencode/team-relay/mine.yaml":
    'description: "Mine \\e[31m"\nroles:\n  security: { access: read }\nstages:\n  building: { kind: implement }\n  auditing: { kind: review, roles: [reviewer, security], quorum: 1 }\n',
};
const broken = { "config/opencode/team-relay/broken.yaml": "stages:\n  building: { kind: implment }\n" };

function contextWith(files) {
  const { env, project, path } = folders(files);
  return { env: { ...env, PATH: "" }, cwd: project, out: recorder(), err: recorder(), path };
}

async function cli(files, ...args) {
  const context = contextWith(files);
  const code = await runProgram(args, context);
  return { code, stdout: context.out.written(), stderr: context.err.written() };
}

describe("team-relay workflows", () => {
  it("lists each with its source, and a broken one with its error", async () => {
    const { code, stdout, stderr } = await cli({ ...mine, ...broken }, "workflows");

    expect(stdout).toMatch(/mine +Mine .*mine\.yaml\nbroken +It has errors .*\nteam +Planned.* built-in\n/s);
    expect(stdout).not.toContain("\u001b");
    expect([code, stderr]).toEqual([2, expect.stringMatching(/line 2: .* Did you mean implement\?/)]);
  });

  it("prints one with every edge of its chart", async () => {
    const { code, stdout } = await cli({ ...mine, ...broken }, "workflows", "mine");

    expect(code).toBe(0);
    expect(stdout).toMatch(
      /auditing +review: 1 of reviewer, security +accepted +→ verifying\n +rejected +→ building \(spends a round\)/,
    );
    expect(stdout).toMatch(/confirming +confirm +passed +→ committing/);
  });
});

it.each([
  [["--workflow", "broken"], "line 2:"],
  [["--workflow", "sollo"], "Did you mean solo?"],
  [["--land", "sea"], "apply, branch"],
])("team-relay run %j is refused before OpenCode is looked for", async (flags, cause) => {
  expect(await cli(broken, "run", ...flags, "Fix it")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cause),
  });
});

it("team-relay run says that a project's file replaces the usual workflow, and what that runs", async () => {
  const text = "stages:\n  tidying: { kind: run, command: make tidy }\n";
  const { stderr } = await cli({ "app/.opencode/team-relay/team.yaml": text }, "run", "Fix it");
  expect(stderr).toMatch(/^Workflow: team, from .*app.*team\.yaml\.\nIt runs `make tidy`\./);
});

describe("doctor", () => {
  it("fails on a broken workflow, or one whose prompt file is missing", () => {
    const lost = "roles:\n  planner: { prompt: { file: lost.md } }\nstages:\n  asking: { kind: ask }\n";
    expect(checkWorkflows(contextWith(mine)).status).toBe("ok");
    expect(checkWorkflows(contextWith({ ...broken, "app/.opencode/team-relay/lost.yaml": lost }))).toEqual({
      status: "failed",
      message: expect.stringMatching(/line 2: The prompt file lost\.md .*broken\.yaml/s),
    });
  });

  it.each([
    "app/team-relay.json",
    "app/.opencode/team-relay/team-relay.json",
    "config/team-relay.jsonc",
    "config/opencode/team-relay/team-relay.json",
    "home/.opencode/team-relay.json",
  ])("points out the settings in %s", (file) => {
    const context = contextWith({
      [file]: {},
      "app/.opencode/team-relay.json": {},
      "config/opencode/team-relay.json": {},
    });
    expect(checkSettings(context)).toEqual({
      status: "warning",
      message: expect.stringContaining(`Not read: ${context.path(file)}. `),
    });
  });

  it.each([
    [{ workflow: "mnie" }, "Did you mean mine?"],
    [{ roles: { reviwer: {} } }, "Did you mean reviewer?"],
    [{ roles: { securty: {} } }, "Did you mean security?"],
  ])("fails on the settings %j", (settings, cause) => {
    expect(() => checkSettings(contextWith({ ...mine, "app/.opencode/team-relay.json": settings }))).toThrow(
      cause,
    );
  });

  it("takes the settings of a role that only another project may have", () => {
    const settings = { roles: { translator: {}, security: {} } };
    expect(checkSettings(contextWith({ "config/opencode/team-relay.json": settings })).status).toBe("ok");
  });
});
