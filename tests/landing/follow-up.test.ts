import { expect, test, vi } from "vitest";
import { describeBrief } from "../../src/host/prompts/briefs.ts";
import { read, sandbox, write } from "../host/workspace/sandbox.ts";
import { startHub } from "./hub.ts";
import { files } from "./project.ts";

/** The first run defines a name, and its follow-up uses it. So the checks pass only if both changes are there. */
async function day({
  firstWrites = { "first.txt": "def escape\n" },
  secondWrites = { "second.txt": "use escape\ndef more\n" },
  duringFirst,
  beforeConfirming,
} = {}) {
  const box = sandbox(files);
  const briefs = {};
  const errors = [];
  const hub = await startHub(box, {
    async work({ role, brief }, { directory, runId }) {
      if (brief)
        briefs[`${runId} ${role}`] = { text: describeBrief(brief), sees: read(directory, "first.txt") };
      if (role !== "implementer") return;
      write(directory, runId === "run-1" ? firstWrites : secondWrites);
      if (runId === "run-1") await duringFirst?.(hub, box);
    },
    async landing(type, input) {
      if (type === "confirm" && input.workspace.runId === "run-1") await beforeConfirming?.();
      return box.workspaces[type](input);
    },
    onError: (_, error) => errors.push(error),
  });
  return {
    box,
    briefs,
    hub,
    async first(request) {
      await hub.create("run-1", { task: "Handle the space key", ...request });
      return hub.stopped("run-1");
    },
    async followUp(request) {
      errors.length = 0;
      await hub.create("run-2", { task: "Also handle Escape", follows: "run-1", ...request });
      const status = await hub.stopped("run-2");
      expect(errors).toEqual([]);
      return status;
    },
  };
}

const changed = ({ detail }) => detail.changes.files.map(({ path }) => path);
const cancel = (hub) => hub.intervene("run-1", "cancel");

test("after a landed run, its planner gets the task, plan and diff, and its change is only the new one", async () => {
  const { first, followUp, briefs } = await day();
  await first();
  const run = await followUp();

  expect([run.outcome, run.follows, changed(run)]).toEqual(["applied", "run-1", ["second.txt"]]);
  expect(briefs["run-2 planner"].text).toMatch(
    /follows up.*Handle the space key.*Fix the sum.*\+def escape/s,
  );
  expect(briefs["run-2 reviewer"].text).toContain("Handle the space key");
  expect(briefs["run-2 implementer"].text).not.toContain("+def escape");
});

test("after a canceled run, it has the work that was never handed in, on the user's newer files", async () => {
  const { first, followUp, briefs, box, hub } = await day({
    firstWrites: { "first.txt": "def escape\nuse more\n" },
    duringFirst: cancel,
  });
  expect((await first()).outcome).toBe("canceled");
  write(box.root, { "mine.txt": "typed later\n" });
  const run = await followUp();

  expect([run.outcome, changed(run)]).toEqual(["applied", ["first.txt", "second.txt"]]);
  expect(briefs["run-2 planner"]).toMatchObject({
    sees: "def escape\nuse more\n",
    text: expect.stringContaining("has not landed"),
  });
  // The unfinished work fails the check, which must not pass for a failure that the project always had.
  expect(briefs["run-2 implementer"].text).not.toContain("fail before any change");
  expect(run.detail.report).not.toContain("merged with what had changed");
  expect((await hub.stopped("run-1")).nextStep).toBe("run-2 has since applied its change to your files.");
});

test("after a run that went to a branch, it makes a branch with both changes", async () => {
  const { first, followUp, box } = await day();
  const settings = { land: "branch" };
  await first({ settings });
  const { detail } = await followUp({ settings });

  expect(box.git("diff", "--name-only", "HEAD", detail.landing.branch).split("\n")).toEqual([
    "first.txt",
    "second.txt",
  ]);
  expect(read(box.root, "first.txt")).toBeUndefined();
});

test("any later run of the same chat tells only its planner of the last one, and takes none of its work", async () => {
  const { first, hub, briefs } = await day({ duringFirst: cancel });
  await first();
  await hub.create("run-2", { managerSessionID: "ses_run-1" });
  await vi.waitUntil(() => briefs["run-2 implementer"], { timeout: 50_000 });
  await hub.intervene("run-2", "cancel");

  expect(briefs["run-2 planner"].sees).toBeUndefined();
  expect(briefs["run-2 planner"].text).toMatch(/as background.*Handle the space key/s);
  expect(briefs["run-2 implementer"].text).not.toContain("Handle the space key");
});

test("after a run that was canceled with its change in the files, it keeps what the user has typed since", async () => {
  const { first, followUp, box, hub } = await day({
    beforeConfirming: () => Promise.reject(new Error("The checks cannot start.")),
  });
  expect((await first()).status).toBe("blocked");
  await cancel(hub);
  expect((await hub.stopped("run-1")).outcome).toBe("canceled");
  write(box.root, { "mine.txt": "typed later\n", "list.txt": "edited later\n" });
  const run = await followUp();

  expect([run.outcome, changed(run)]).toEqual(["applied", ["second.txt"]]);
  expect(["mine.txt", "list.txt"].map((name) => read(box.root, name))).toEqual([
    "typed later\n",
    "edited later\n",
  ]);
});

test.each(["--no-ff", "--squash"])(
  "after the user has merged the branch with %s, its own goes on top",
  async (how) => {
    const { first, followUp, box } = await day({ secondWrites: { "first.txt": "def escape\ndef more\n" } });
    const settings = { land: "branch" };
    box.git("merge", how, "--no-commit", (await first({ settings })).detail.landing.branch);
    box.git("commit", "--message=Take it");
    const { outcome, detail } = await followUp({ settings });

    expect(outcome).toBe("on_branch");
    expect(box.git("rev-parse", `${detail.landing.branch}^`)).toBe(box.git("rev-parse", "HEAD"));
    expect(box.git("show", `${detail.landing.branch}:first.txt`)).toBe("def escape\ndef more");
  },
);
