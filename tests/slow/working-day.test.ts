import { expect, test } from "vitest";
import { eventually } from "../rig/eventually.ts";
import { useGitea } from "../rig/gitea.ts";
import { gate, shell, usageLimit, useRig } from "../rig/index.ts";
import { callHub, commandResult, done, openRun, requestsOf } from "../rig/team.ts";

const gitea = useGitea();
const rig = useRig({
  env: gitea.env,
  pluginOptions: { checks: ["sh check.sh"], pullRequests: { pollEvery: "1s" } },
});

const files = {
  "check.sh": "! grep -l broken *.txt\n",
  ...Object.fromEntries(
    ["keys", "changeset", "escape", "one", "two", "three", "menu", "help"].map((name) => [`${name}.txt`, ""]),
  ),
};

/** The task's words say what to do: "write a to b" appends the line `a` to `b.txt`. */
function taskOf({ messages }) {
  const [, line, file] = /write (\w+) to (\w+)/.exec(
    messages.find(({ content }) => content.includes("task:")).content,
  );
  return { line, file };
}

function implementing(request) {
  const { line, file } = taskOf(request);
  return request.step === 0 ? shell(`echo ${line} >> ${file}.txt`) : "[TEAM_DONE] Wrote it.";
}

function scriptTeam(implementer = implementing) {
  rig.script({
    planner: done({ note: "Write the line." }),
    implementer,
    reviewer: done({ phase: "final-acceptance-pass", note: "Good.", commit: "Add a line" }),
  });
}

test("a working day: a run, an amendment, a follow-up, an undo, a queue, a commit and a pull request", {
  timeout: 420_000,
}, async () => {
  const project = await rig.project({ files });
  const remote = await gitea.host(project);
  const manager = await project.session();
  const type = async (command: string, text = "") => {
    await manager.command(command, text);
    return openRun(rig, manager, /run-\w+/.exec(await commandResult(manager))[0]);
  };
  const contents = (...names: string[]) => names.map((name) => project.read(`${name}.txt`));

  // A run, which is amended while its implementer is in the middle of a request.
  const midTurn = gate();
  scriptTeam([
    shell("echo space >> keys.txt; echo patch >> changeset.txt"),
    midTurn,
    shell(": > changeset.txt"),
    "[TEAM_DONE] Took the changeset out.",
  ]);
  const first = await type("team", "write space to keys, with a changeset");
  await midTurn.reached();
  await first.notice("has a plan:\n> Write the line.");
  await type("team-amend", "no changeset, only fix the space bug");
  expect(await first.ended()).toMatchObject({ outcome: "applied", round: 0 });
  expect(contents("keys", "changeset")).toEqual(["space\n", ""]);
  expect(requestsOf(rig, "reviewer")[0].text).toContain("no changeset, only fix the space bug");
  expect(await first.report()).toContain("no changeset, only fix the space bug");

  // A follow-up, which is undone after the user has gone on working.
  scriptTeam();
  const followUp = await type("team-follow", "write close to escape");
  expect(await followUp.ended()).toMatchObject({ outcome: "applied", follows: first.runId });
  expect(requestsOf(rig, "planner").at(-1).text).toMatch(/write space to keys.*Write the line.*\+space/s);
  project.write("notes.md", "Mine.\n");
  await (await type("team-undo")).ended();
  expect(await followUp.status()).toMatchObject({ outcome: "undone" });
  expect([...contents("keys", "escape"), project.read("notes.md")]).toEqual(["space\n", "", "Mine.\n"]);

  // Three queued tasks. OpenCode and the hub are killed in the first, and the second meets a usage limit.
  const beforeCrash = gate();
  const setbacks = { one: [beforeCrash], two: [usageLimit(3)] };
  scriptTeam((request) => setbacks[taskOf(request).file]?.shift() ?? implementing(request));
  const queued = [];
  for (const name of ["one", "two", "three"])
    queued.push(await type("team-queue", `--workflow solo write done to ${name}`));
  await beforeCrash.reached();
  await rig.killOpenCode();
  await rig.killHub();
  await project.open();
  expect(await queued[2].notice("The queue is done")).toMatch(/3 tasks \(landed: 3\).*\$0\.\d+/s);
  expect(contents("one", "two", "three")).toEqual(["done\n", "done\n", "done\n"]);
  expect((await queued[1].journal()).filter(({ type }) => type === "agent.failed")).toHaveLength(1);

  // A commit of the team's change alone, beside the user's staged work and the day's uncommitted results.
  scriptTeam();
  project.git("add", "notes.md");
  const uncommitted = project.git("status", "--porcelain");
  expect(await (await type("team", "--land commit write open to menu")).ended()).toMatchObject({
    outcome: "committed",
  });
  expect(project.git("show", "--format=%an: %s", "--name-only")).toBe("Sandbox: Add a line\n\nmenu.txt");
  expect(project.git("status", "--porcelain")).toBe(uncommitted);

  // A pull request, whose failed status a follow-up fixes on the same branch.
  remote.git("push", "--quiet");
  const proposal = await type("team", "--land pr write keys to help");
  const { branch } = (await proposal.ended()).detail.landing.pushed;
  const failing = remote.tipOf(branch);
  rig.script({
    planner: ({ text }) => done({ note: /lint wants a period/.exec(text)[0] }),
    implementer: [shell("echo period >> help.txt"), "[TEAM_DONE] Added it."],
    reviewer: done({ phase: "final-acceptance-pass", note: "Good." }),
  });
  await remote.setStatus(failing, "failure", "lint wants a period");
  const { runId } = await eventually(
    async () => (await callHub(rig, "run_list")).runs.find(({ follows }) => follows === proposal.runId),
    { what: "the follow-up of the failed status" },
  );
  await openRun(rig, manager, runId).ended();

  remote.git("fetch", "--quiet");
  expect(project.git("rev-parse", `origin/${branch}^`)).toBe(failing);
  expect(project.git("show", `origin/${branch}:help.txt`)).toBe("keys\nperiod");
  expect(await remote.pullRequests()).toMatchObject([{ state: "open", head: { ref: branch } }]);
  expect(project.git("status", "--porcelain")).toBe(uncommitted);
  expect(requestsOf(rig, "other")).toEqual([]);
  expect((await callHub(rig, "journal_verify")).faults).toEqual([]);
});
