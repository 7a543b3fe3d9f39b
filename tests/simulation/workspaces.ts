import { judge, runTwice } from "../../src/host/checks/comparison.ts";
import type { Workspaces } from "../../src/host/workspace/workspaces.ts";
import { runOnce, writtenBy } from "./commands.ts";
import { changeBetween, type Files, namesChanged, treeOf, withChange } from "./files.ts";
import { confirm, land } from "./landing.ts";
import { MARKERS, type Repository, worktreeAt, worktreeDirectory } from "./repository.ts";
import type { World } from "./world.ts";

/** Git and the commands, as far as `Workspaces` promises them. The real host's code compares the tests' results. */
export function fakeWorkspaces(world: World, slowly): Workspaces {
  const { disk, referee, acceptance } = world;

  function at({ runId }): Repository {
    const repository = disk.repositories[runId];
    if (repository.isDiscarded) throw new Error(`The repository of ${runId} is gone.`);
    return repository;
  }

  async function check(command: string, files: Files, base = files) {
    const runOn = (tree: Files) => runTwice(async () => runOnce(world, command, tree));
    const now = await runOn(files);
    const result = judge(now, files === base ? now : await runOn(base));
    for (const kind of ["newFailures", "oldFailures", "fixed", "missing", "flaky"])
      if (result.comparison?.[kind].length > 0) world.reached.add(`tests: ${kind}`);
    return result;
  }

  async function checkAll(commands: string[], files: Files, base = files) {
    const checks = [];
    for (const command of commands) checks.push(await check(command, files, base));
    return checks;
  }

  function describe(base: Files, files: Files) {
    const change = changeBetween(base, files);
    const fileCount = Object.keys(change).length;
    return { files: [], fileCount, affectChecks: [], diff: treeOf(change), patchFile: "/patch" };
  }

  function checkOut({ runId }, lane: number) {
    const { worktrees, files } = at({ runId });
    const directory = worktreeDirectory(runId, lane);
    worktrees[directory] = { files, edits: {} };
    return directory;
  }

  const calls = {
    locate: (project) => ({ root: project }),
    open({ runId, project, parent }) {
      if (!disk.repositories[runId] || disk.repositories[runId].isDiscarded) {
        const snapshot = { ...disk.checkout.files };
        const { base, files, update } = parent ? at(parent) : { base: snapshot, files: snapshot };
        disk.repositories[runId] = {
          base,
          files,
          update,
          startedOn: disk.checkout.branch,
          worktrees: {},
          answers: {},
        };
        if (parent) at(parent).successor = runId;
        acceptance.opened(runId, parent?.runId);
      }
      const plannerDirectory = worktreeDirectory(runId, "plan");
      const isolated = { branch: `team/${runId}`, plannerDirectory, takeCommand: "take" };
      return { runId, project, mode: "worktree", base: "base", ...isolated };
    },
    openWorktree({ workspace, lane }) {
      const { update, worktrees } = at(workspace);
      const directory = checkOut(workspace, lane);
      if (lane === 1 && update?.status === "conflict")
        for (const name of update.files) worktrees[directory].edits[name] = MARKERS;
      return { status: "open", directory };
    },
    merge({ workspace, lane, key, locked = [], asCandidate }) {
      const repository = at(workspace);
      const { answers, update } = repository;
      if (answers[key]) return answers[key];
      const directory = worktreeDirectory(workspace.runId, lane);
      referee.merging(directory);
      const { edits } = repository.worktrees[directory];
      for (const name of locked) delete edits[name];
      const marked = Object.keys(edits).filter((name) => edits[name] === MARKERS);
      const merged = withChange(repository.files, edits);
      const files = namesChanged(repository.files, merged);
      answers[key] = files.length > 0 ? { status: "merged", files } : { status: "unchanged" };
      if (marked.length > 0) answers[key] = { status: "conflict", files: marked };
      else if (asCandidate) repository.candidates = { ...repository.candidates, [lane]: merged };
      else {
        acceptance.edited(workspace.runId, files.length > 0);
        repository.files = merged;
        checkOut(workspace, lane);
        if (lane === 1 && update?.status === "conflict")
          repository.update = { status: "moved", base: update.base, files: update.files };
      }
      return answers[key];
    },
    runCommand({ workspace, command, key }) {
      const repository = at(workspace);
      const { base, files, answers } = repository;
      if (answers[key]) return answers[key];
      const { result } = runOnce(world, command, files);
      if (result.status === "passed") repository.files = withChange(files, writtenBy(command, base, files));
      acceptance.edited(workspace.runId, treeOf(files) !== treeOf(repository.files));
      answers[key] = { tree: treeOf(repository.files), result };
      return answers[key];
    },
    async runChecks({ workspace, checks: commands }) {
      const repository = at(workspace);
      const { base, files: tip } = repository;
      const written = (command) => writtenBy(command, base, tip);
      if (treeOf(base) !== treeOf(tip))
        repository.files = withChange(tip, Object.assign({}, ...commands.map(written)));
      const { files } = repository;
      const checks = [];
      for (const command of commands)
        checks.push({ ...(await check(command, files, base)), rewrote: Object.keys(written(command)) });
      acceptance.checked(workspace.runId, commands);
      if (repository.update?.status === "moved") repository.update = undefined;
      if (worktreeDirectory(workspace.runId, 1) in repository.worktrees) checkOut(workspace, 1);

      return { tree: treeOf(files), checks, changes: describe(base, files) };
    },
    async reproduce({ workspace, files: names, checks: commands }) {
      const { base, files } = at(workspace);
      const withTests = withChange(
        base,
        Object.fromEntries(names.map((name) => [name, files[name] ?? null])),
      );
      const checks = await checkAll(commands, withTests, base);
      const failures = checks.flatMap(({ comparison }) => comparison?.newFailures ?? []);
      return {
        files: names,
        failures: failures.map((each) => ({ ...each, weak: false })),
        notTests: [],
        checks,
      };
    },
    async checkCandidates({ workspace, lanes, checks: commands }) {
      const { base, files: tip, candidates = {} } = at(workspace);
      const reports = [];
      for (const lane of lanes) {
        const files = candidates[lane] ?? tip;
        const checks = await checkAll(commands, files, base);
        reports.push({
          lane,
          tree: treeOf(files),
          checks,
          changes: describe(base, files),
          inOthersTests: [],
        });
      }
      return reports;
    },
    adoptCandidate({ workspace, lane }) {
      const repository = at(workspace);
      repository.files = repository.candidates?.[lane] ?? repository.files;
      repository.candidates = {};
      acceptance.edited(workspace.runId, true);
    },
    compare({ workspace, tree }) {
      const directory = worktreeDirectory(workspace.runId, 1);
      const repository = at(workspace);
      const { files } = directory in repository.worktrees ? worktreeAt(world, directory) : repository;
      return { tree: treeOf(files), changedFiles: namesChanged(Object.fromEntries(JSON.parse(tree)), files) };
    },
    checkProject: ({ checks }) => checkAll(checks, { ...disk.checkout.files, ...disk.checkout.ignored }),
    land: ({ workspace, ...request }) => land(world, workspace.runId, at(workspace), request),
    confirm: ({ workspace, ...plan }) => confirm(world, workspace.runId, at(workspace), plan),
    workerDirectories: ({ runId }) => Object.keys(disk.repositories[runId].worktrees),
    remove({ workspace: { runId }, force }) {
      const repository = disk.repositories[runId];
      const worktrees = Object.keys(repository.worktrees).length;
      repository.worktrees = {};
      repository.isDiscarded ||= force;
      return { worktrees };
    },
  };
  const slow = slowly(calls, 600);
  // A confirmation that is halted still gives the answer that it had come to.
  return { ...slow, confirm: (request, signal) => slow.confirm({ ...request, signal }) };
}
