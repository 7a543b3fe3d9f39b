import { join } from "node:path";
import { expect, test } from "vitest";
import { makeAttempt } from "../../../src/cluster/worker/attempt.ts";
import { Clone } from "../../../src/cluster/worker/clone.ts";
import { branchOf } from "../../../src/cluster/worker/publication.ts";
import { sweep } from "../../../src/cluster/worker/sweep.ts";
import { status } from "../../cli/doubles.ts";
import { sandbox } from "../../host/workspace/sandbox.ts";

const runId = "run-0123456789ab";
const branch = branchOf(runId, "Fix it");

/** One job, a real remote and a real clone. The database is a row and a list. */
async function cluster() {
  const box = sandbox();
  const remote = join(box.top, "remote.git");
  box.git("clone", "--quiet", "--bare", ".", remote);
  const clone = new Clone(remote, { root: join(box.top, "clones"), cwd: box.top, env: box.env });
  await clone.open();
  const job = {
    ...{ repository: clone.name, commit: box.git("rev-parse", "HEAD"), task: "Fix it", land: "branch" },
    workflow: { name: "solo", text: "stages: {}" },
  };
  const entries = [];
  const log = {
    add: async (entry) => void entries.push(entry),
    read: async (kind) => entries.flatMap((entry) => entry[kind] ?? []),
  };
  const tip = () => box.git("-C", remote, "for-each-ref", "--format=%(subject)", `refs/heads/${branch}`);

  async function accept(worker, amendments) {
    const git = clone.gitOf(runId);
    const commit = await git.run(["commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", `By ${worker}`]);
    await git.run(["branch", worker, commit]);
    const landing = { status: "on_branch", branch: worker, command: "" };
    return status({ status: "completed", outcome: "on_branch", amendments, detail: { landing } });
  }

  return {
    ...{ job, log, tip, box, remote },
    attempt: (
      worker,
      { amendments = [], isCanceled = async () => false, signal = new AbortController().signal } = {},
    ) =>
      makeAttempt({
        ...{ runId, job, clone, worker, log, isCanceled },
        queued: { timestamp: 0, stalledCounter: 0, updateProgress: async () => {} },
        lock: { signal, whileHeld: (use) => use() },
        messages: { announce: async () => {} },
        runner: { carryOut: () => accept(worker, amendments) },
      }),
    sweep: (row) =>
      sweep(clone, {
        pool: { query: async () => ({ rows: [{ id: runId, data: job, addedAt: 0, ...row }] }) },
        runner: { cleanUp: async () => true },
        isHeld: () => false,
        resultsOf: () => log.read("result"),
        onError: (error) => expect.unreachable(error),
      }),
  };
}

test("a run that is canceled while its worker pushes stays canceled, and its branch is removed", async () => {
  const { job, attempt, sweep, tip } = await cluster();

  const result = await attempt("ada", { isCanceled: async () => tip() !== "" });
  await sweep({ state: "completed", result, data: { ...job, canceledAt: 1 } });

  expect([result, tip()]).toEqual([null, ""]);
});

test("a branch that arrives after its run has failed is removed, and that of an accepted run stays", async () => {
  const { attempt, sweep, tip } = await cluster();
  const result = await attempt("ada");

  await sweep({ state: "completed", result });
  expect(tip()).toBe("By ada");
  await sweep({ state: "failed", failure: "It lost its worker 4 times." });
  expect(tip()).toBe("");
});

test("a branch to which somebody has added stays, whatever became of its run", async () => {
  const { attempt, sweep, tip, box, remote } = await cluster();
  await attempt("ada");
  box.git("pull", "--quiet", remote, branch);
  box.git("commit", "--allow-empty", "-m", "Mine");
  box.git("push", "--quiet", remote, `HEAD:${branch}`);

  await sweep({ state: "failed", failure: "It lost its worker 4 times." });

  expect(tip()).toBe("Mine");
});

test("a lost worker's push is the run's result, unless the task was amended since", async () => {
  const { attempt, log, tip } = await cluster();
  await attempt("ada");
  expect((await attempt("bob")).remote.worker).toBe("ada");

  await log.add({ amendment: "Make it green." });
  const result = await attempt("cy", { amendments: ["Make it green."] });

  expect([result.remote.worker, tip()]).toEqual(["cy", "By cy"]);
});

test("a worker that gives a run up waits for the remote no longer, before or after it has a checkout", async () => {
  const { attempt, tip } = await cluster();
  const signal = AbortSignal.abort();

  await expect(attempt("one", { signal })).rejects.toThrow("aborted");
  expect(tip()).toBe("");
  await attempt("one");
  await expect(attempt("two", { signal })).rejects.toThrow("aborted");
});

test("the branch is named after the task's first paragraph", () => {
  expect(branchOf(runId, "> Sum is wrong\n> \n> It subtracts.")).toBe("team/sum-is-wrong-0123456789ab");
});
