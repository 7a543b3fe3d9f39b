import type { Merge } from "../../contract/workspace.ts";
import { exclusively } from "./exclusive.ts";
import { commitTree, isAncestor, mergeCommits, pathsBetween } from "./history.ts";
import { isIntact, type Lane, type MergePlan, removeStaleLocks, requireIntact, workTree } from "./lane.ts";
import { projectTree } from "./project-tree.ts";
import { branchRef, setRef, tipOf } from "./site.ts";

function answerTo(lane: Lane, key: string): Merge | undefined {
  return lane.state.answers.find((given) => given.key === key)?.answer;
}

async function answer(
  lane: Lane,
  key: string,
  merge: Merge,
  change: Partial<Lane["state"]> = {},
): Promise<Merge> {
  await lane.save({ ...change, answers: [...lane.state.answers, { key, answer: merge }] });
  return merge;
}

export async function mergeInPlace(lane: Lane, key: string): Promise<Merge> {
  const known = answerTo(lane, key);
  if (known) return known;
  const tree = await projectTree(lane.site);
  const files = await pathsBetween(lane.site.git, lane.state.start, tree);
  return answer(lane, key, files.length > 0 ? { status: "merged", files } : { status: "unchanged" }, {
    start: tree,
  });
}

/** Each step becomes one commit on the branch. The merge is decided and saved before anything is changed. */
export async function mergeLane(lane: Lane, key: string, message: string): Promise<Merge> {
  await finishPendingMerge(lane);
  const known = answerTo(lane, key);
  if (known) return known;
  await requireIntact(lane);

  const { git } = lane.site;
  const { start, conflicts } = lane.state;
  const work = await workTree(lane);
  const files = await pathsBetween(git, start, work);
  if (files.length === 0) {
    // Settling a conflict wholly in favour of the branch is work too.
    const merge: Merge = conflicts.length > 0 ? { status: "merged", files } : { status: "unchanged" };
    return answer(lane, key, merge, { conflicts: [] });
  }
  const unresolved = await withMarkers(lane, work);
  if (unresolved.length > 0) return answer(lane, key, { status: "conflict", files: unresolved });

  const step = await commitTree(git, work, [start], message);
  return withBranch(lane, async () => {
    const from = await tipOf(lane.site);
    const merged = from === start ? { tree: work, conflicts: [] } : await mergeCommits(git, step, from);
    const plan: MergePlan = {
      key,
      work,
      tree: merged.tree,
      from,
      to: step,
      answer: { status: "merged", files },
    };
    if (merged.conflicts.length > 0) {
      plan.to = from;
      plan.answer = { status: "conflict", files: merged.conflicts };
    } else if (from !== start) plan.to = await commitTree(git, merged.tree, [from], message);
    await lane.save({ pending: plan });
    return carryOut(lane, plan, from);
  });
}

/** Completes a merge that a crash interrupted, or drops it if the branch has moved on without it. */
export async function finishPendingMerge(lane: Lane): Promise<void> {
  const plan = lane.state.pending;
  if (!plan) return;
  await withBranch(lane, async () => {
    const tip = await tipOf(lane.site);
    if (tip === plan.from || (await isAncestor(lane.site.git, plan.to, tip))) await carryOut(lane, plan, tip);
    else await lane.save({ pending: undefined });
  });
}

function withBranch<Result>({ site }: Lane, work: () => Promise<Result>): Promise<Result> {
  return exclusively(`branch of ${site.paths.state}`, work);
}

async function carryOut(lane: Lane, plan: MergePlan, tip: string): Promise<Merge> {
  if (tip === plan.from && plan.to !== tip) await setRef(lane.site, branchRef(lane.site), plan.to);
  if (await isIntact(lane)) {
    await removeStaleLocks(lane);
    if (plan.tree !== plan.work) {
      // With the step's new files in the index, git also removes those that the merge moved.
      await lane.git.run(["read-tree", "--reset", plan.work]);
      await lane.git.run(["read-tree", "--reset", "-u", plan.tree]);
    }
    await lane.git.run(["update-ref", "--no-deref", "HEAD", plan.to]);
    await lane.git.run(["read-tree", "--reset", plan.to]);
  }
  const conflicts = plan.answer.status === "conflict" ? plan.answer.files : [];
  return answer(lane, plan.key, plan.answer, { start: plan.to, conflicts, pending: undefined });
}

/** Only added lines count, because a file may show conflict markers on purpose. */
async function withMarkers({ site, state }: Lane, work: string): Promise<string[]> {
  const files: string[] = [];
  for (const path of state.conflicts) {
    const diff = await site.git.run([
      "diff-tree",
      "-p",
      "--text",
      state.start,
      work,
      "--",
      `:(literal)${path}`,
    ]);
    if (/^\+(<{7,}|>{7,})(\s|$)/m.test(diff)) files.push(path);
  }
  return files;
}
