import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findHome } from "../../src/contract/home.ts";
import { call, fixSum, gate, usageLimit, useRig } from "../rig/index.ts";
import { processesOf } from "../rig/processes.ts";
import { hasTmux, openTerminal } from "../rig/tui.ts";

// OpenCode's config does not name the plugin: the command brings it along.
const rig = useRig({ plugin: false });

const settings = { checks: ["node check.js"] };
const handIn = "[TEAM_DONE] It adds now.";
const team = {
  planner: '[TEAM_DONE] {"note": "Make sum add.", "fixes": ["node check.js"]}',
  implementer: [fixSum, handIn],
  reviewer: '[TEAM_DONE] {"phase": "final-acceptance-pass"}',
};

const read = async (...args) => JSON.parse((await rig.cli([...args, "--json"])).stdout);

/** Holds the hub's default port, unless something else already does. */
async function takeDefaultPort() {
  const server = createServer().listen(7331, "127.0.0.1");
  await once(server, "listening").catch(() => {});
  onTestFinished(() => void server.close());
}

/** A proxy at which nothing listens. */
async function deadProxy() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const proxy = `http://127.0.0.1:${server.address().port}`;
  await once(server.close(), "close");
  return { HTTP_PROXY: proxy };
}

test("a run is accepted outside git, in a path with spaces, behind a dead proxy and with the default port taken", async () => {
  await rig.killHub();
  await takeDefaultPort();
  const project = await rig.project({ git: false, name: "my project", settings });
  rig.script(team);
  const env = { ...(await deadProxy()), TEAM_RELAY_PORT: undefined };

  const { code, stdout, stderr } = await rig.cli(["run", "Fix the sum", "--dir", "my project", "--json"], {
    cwd: dirname(project.dir),
    env,
  });

  expect(code, stderr).toBe(0);
  const { runId, ...run } = JSON.parse(stdout);
  expect(run).toMatchObject({ status: "completed", checks: [{ status: "passed" }] });
  expect(project.read("sum.js")).toContain("a + b");
  expect(new URL(rig.hub().url).port).not.toBe("7331");
  expect(rig.requests.filter(({ role }) => role === "other")).toEqual([]);
  expect(processesOf(rig.env, "--hostname")).toEqual([]);
  expect(processesOf(rig.env, "--service")).toEqual([]);

  const [watched, journal, first] = await Promise.all([
    rig.cli(["watch"], { cwd: project.dir }),
    read("events", runId),
    read("inspect", runId, "--at", "1"),
  ]);
  expect(watched).toMatchObject({ code: 0, stdout: expect.stringContaining(run.detail.report) });
  expect(journal.events).toHaveLength(journal.latestSeq);
  expect(first).toMatchObject({ id: runId, value: "ready" });
});

test("a run shows its workflow's stages, and exits with 5 when its change collides with the user's edit", async () => {
  const project = await rig.project({ settings: { checks: [], workflow: "audited" } });
  project.write(
    ".opencode/team-relay/audited.yaml",
    "stages:\n  building: { kind: implement }\n  auditing: { kind: review }\n",
  );
  const review = gate(team.reviewer);
  rig.script({ ...team, reviewer: review });

  const running = rig.cli(["run", "Fix the sum"], { cwd: project.dir });
  await review.reached();
  project.write("sum.js", "export const sum = (a, b) => b + a;\n");
  const during = await rig.cli(["status"], { cwd: project.dir });
  review.open();
  const { code, stdout, stderr } = await running;

  expect(during.stdout).toContain("✓ building ─ ● auditing ─ ○ landing");
  expect(code, stderr).toBe(5);
  expect(stdout).toMatch(/^Stage: not applied\n\nNot applied: /m);
  expect(stdout).not.toMatch(/accepted|completed/);
  const [watched, listed] = await Promise.all(
    [["watch"], ["runs", "--limit", "1"]].map((args) => rig.cli(args, { cwd: project.dir })),
  );
  expect([watched.code, listed.stdout]).toEqual([5, expect.stringContaining("! not applied")]);
});

test("an unknown model is refused, and no run is made", async () => {
  const project = await rig.project();
  const { code, stderr } = await rig.cli(["run", "Fix the sum", "--model", "scripted/mian"], {
    cwd: project.dir,
  });
  expect(code).toBe(2);
  expect(stderr).toContain("scripted/mian");
  expect(await read("runs", "--open")).toEqual({ runs: [], setAside: [], total: 0 });
});

test("a broken OpenCode config is named, and not quoted", async () => {
  const project = await rig.project({ files: { "opencode.json": '{"apiKey": "sk-private" oops' } });
  const { code, stderr } = await rig.cli(["run", "Fix the sum"], { cwd: project.dir });
  expect(code).toBe(2);
  expect(stderr).toContain(`cannot load its config in ${join(project.dir, "opencode.json")}.`);
  expect(stderr).not.toContain("sk-private");
});

test("an OpenCode that allows no plugins is reported at once", async () => {
  const policies = [{ action: "plugin.use", resource: "*", effect: "deny" }];
  const project = await rig.project(rig.version === 2 ? { config: { policies } } : {});
  const { code, stderr } = await rig.cli(["run", "Fix the sum"], {
    cwd: project.dir,
    env: { OPENCODE_PURE: "1" },
  });
  expect(code).toBe(1);
  expect(stderr).toMatch(/OpenCode [\d.]+ did not load the plugin/);
});

test("the options of the user's own entry hold, in the form that this OpenCode writes", async () => {
  const config = rig.driver.pluginConfig([[rig.checkout, { approvePlan: true }]]);
  const project = await rig.project({ settings, config });
  rig.script(team);
  const { code, stdout } = await rig.cli(["run", "Fix the sum", "--json"], { cwd: project.dir });
  const { runId, attentionItems } = JSON.parse(stdout);
  expect([code, attentionItems[0].suggestedAction]).toEqual([3, "approve"]);
  await rig.cli(["intervene", runId, "cancel"]);
});

test("a permission request exits with 3 by name, and resume --auto finishes the run", async () => {
  const project = await rig.project({ settings, config: { permission: { edit: "ask" } } });
  rig.script({ ...team, implementer: ({ step }) => (step === 0 ? fixSum : handIn) });

  const stopped = await rig.cli(["run", "Fix the sum"], { cwd: project.dir });
  expect(stopped.code, stopped.stderr).toBe(3);
  expect(stopped.stderr).toMatch(/implementer waits .* permission request:\n> .*sum\.js/);
  expect(project.read("sum.js")).toContain("a - b");

  const [, command] = /team-relay (resume .*)/.exec(stopped.stderr);
  const resumed = await rig.cli(command.split(" "));
  expect(resumed.code, resumed.stderr).toBe(0);
  expect(resumed.stdout).toContain("was accepted");
  expect(project.git("status", "--short")).toBe(" M sum.js");
  expect(existsSync(join(findHome(rig.env).worktrees, command.split(" ")[1]))).toBe(false);
});

test("Ctrl-C pauses a run, a quota ends its resumption with 4, and cleanup needs no open OpenCode", async () => {
  const project = await rig.project({ settings });
  const atWork = gate();
  rig.script({ ...team, implementer: [atWork, usageLimit(4 * 3600)] });

  const running = rig.cli(["run", "Fix the sum"], { cwd: project.dir });
  await atWork.reached();
  running.child.kill("SIGINT");
  const { code, stderr } = await running;
  const { runId, status } = (await read("runs", "--open")).runs[0];
  expect([code, status]).toEqual([130, "paused"]);
  expect(stderr).toContain(`team-relay resume ${runId}\n`);

  const resumed = await rig.cli(["resume", runId]);
  expect(resumed).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("usage limit (scripted/main). It resets at"),
  });

  const worktrees = join(findHome(rig.env).worktrees, runId);
  expect(existsSync(worktrees)).toBe(true);
  expect(await rig.cli(["cleanup", runId, "--force"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("worktree"),
  });
  expect(existsSync(worktrees)).toBe(false);
  expect(project.git("branch", "--list", "team/*")).toBe("");
});

test.skipIf(!hasTmux())(
  "on a terminal a user approves the plan, answers a question and allows an edit",
  async () => {
    const project = await rig.project({
      settings: { ...settings, approvePlan: true },
      config: { permission: { edit: "ask", question: "allow" } },
    });
    const options = ["Plus", "Times"].map((label) => ({ label, description: label }));
    const question = call("question", {
      questions: [{ question: "Which operator?", header: "Operator", options }],
    });
    rig.script({ ...team, implementer: [question, fixSum, handIn] });

    const command = [
      process.execPath,
      join(rig.checkout, "bin", "team-relay.js"),
      "run",
      "Fix \x1b[2Jthe sum",
    ];
    const sandbox = { root: dirname(project.dir), env: rig.env };
    const terminal = openTerminal(sandbox, project.dir, [
      "sh",
      "-c",
      '"$@"; echo "exit $?"; read _',
      "sh",
      ...command,
    ]);
    onTestFinished(terminal.stop);

    for (const [prompt, answer] of [
      ["1) approve", "1"],
      ["Which operator?", "1"],
      ["Allow it once?", "y"],
    ]) {
      await terminal.waitFor(prompt);
      terminal.press(answer, "Enter");
    }
    const screen = await terminal.waitFor(/exit \d/);
    expect(screen).toContain("exit 0");
    expect(screen).toContain("Fix \\x1b[2Jthe sum");
    expect(screen.match(/^Workers$/gm)).toHaveLength(1);
    expect(rig.requests.findLast(({ role }) => role === "implementer").toolResults[0]).toContain("Plus");
  },
);
