import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { homeAt } from "../../../src/contract/home.ts";
import { createEnvironments } from "../../../src/host/environment/environments.ts";
import { EnvironmentRecord } from "../../../src/host/environment/record.ts";
import { runPaths } from "../../../src/host/workspace/record.ts";
import { createWorkspaces } from "../../../src/host/workspace/workspaces.ts";
import { temporaryFolder, write } from "../../rig/files.ts";

export { temporaryFolder, write };

const identity = { GIT_AUTHOR_NAME: "U", GIT_COMMITTER_NAME: "U", EMAIL: "u@localhost" };

export const timeoutMs = 30_000;
export const lines = (changes = {}) =>
  Array.from({ length: 12 }, (_, n) => `${changes[n] ?? `line ${n}`}\n`).join("");

export function read(folder, path) {
  return fs.existsSync(join(folder, path)) ? fs.readFileSync(join(folder, path), "utf8") : undefined;
}

/** Every file's bytes and executable bit, and every link's target. */
export function contents(folder, below = "") {
  const found = {};
  for (const entry of fs.readdirSync(join(folder, below), { withFileTypes: true })) {
    const path = below + entry.name;
    const file = join(folder, path);
    if (entry.name === ".git") continue;
    if (entry.isDirectory()) Object.assign(found, contents(folder, `${path}/`));
    else if (entry.isSymbolicLink()) found[path] = `-> ${fs.readlinkSync(file)}`;
    else found[path] = (fs.statSync(file).mode & 0o100 ? "+x " : "") + fs.readFileSync(file, "latin1");
  }
  return found;
}

/** Waits for a command to write a process id. */
export function pidIn(folder, name) {
  return vi.waitUntil(() => Number(read(folder, name)), { timeout: timeoutMs, interval: 10 });
}

export function isAlive(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).startsWith("Z");
  } catch {
    return false;
  }
}

export function untilEnded(pid) {
  return vi.waitUntil(() => !isAlive(pid), { timeout: 10_000, interval: 10 });
}

/** A project and a relay home of their own, for a user who has no git identity. */
export function sandbox(files = { "a.txt": lines() }, { repository = true } = {}) {
  const top = temporaryFolder();
  const root = join(top, "my project");
  const home = homeAt(join(top, "relay"));
  const env = { PATH: process.env.PATH, HOME: top, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) =>
    execFileSync(
      "git",
      ["-c", "user.name=U", "-c", "user.email=u@localhost", "-c", "core.quotePath=false", ...args],
      {
        cwd: root,
        env: { ...env, GIT_OPTIONAL_LOCKS: "0" },
        encoding: "utf8",
        stdio: "pipe",
      },
    ).trimEnd();
  const commit = () => {
    git("add", "--all");
    git("commit", "-qm", "Work");
  };
  fs.mkdirSync(root);
  write(root, files);
  if (repository) {
    git("init", "-q", "--template=", "-b", "main");
    commit();
  }
  const workspaces = createWorkspaces({ home, env });
  let keys = 0;

  async function start(request = {}, host = workspaces) {
    const workspace = await host.open({
      runId: "run_1",
      project: root,
      name: "Task",
      isolation: "worktree",
      ...request,
    });
    const openWorktree = (lane, needs = {}) =>
      host.openWorktree({ workspace, lane, setup: [], carry: [], timeoutMs, ...needs });
    const worktree = async (number = 1, needs = {}) => {
      const opening = await openWorktree(number, needs);
      expect(opening.status).toBe("open");
      return opening.directory;
    };
    const merge = (number = 1, key = `key ${keys++}`) =>
      host.merge({ workspace, lane: number, key, message: "Step" });
    const runChecksAfter = (setup, ...checks) =>
      host.runChecks({ workspace, checks, timeoutMs, preparation: { setup, carry: [] } });
    return {
      workspace,
      openWorktree,
      worktree,
      merge,
      step: async (edits) => {
        write(await worktree(), edits);
        return merge();
      },
      runChecks: (...checks) => runChecksAfter([], ...checks),
      runChecksAfter,
      /** Git in the run's own repository. */
      git: (...args) => git("--git-dir", runPaths(home, workspace.runId).repository, ...args),
      compare: (tree) => host.compare({ workspace, tree }),
      land: (mode = "apply", terms = {}) => host.land({ workspace, mode, message: "The change", ...terms }),
      confirm: (checks, { known = [], signal } = {}) =>
        host.confirm({ workspace, checks, timeoutMs, known, message: "The change" }, signal),
      commit: (limit = timeoutMs) => host.commit({ workspace, timeoutMs: limit }),
      undo: (runId = "run_1") => host.undo({ workspace, runId }),
      remove: (terms = {}) => host.remove({ workspace, landed: false, force: false, ...terms }),
    };
  }

  /** Starts a run as `/team` does with no settings, from a shell that has these variables too. */
  async function startDetected({ project = root, variables = {}, settings = {}, runId = "run_1" } = {}) {
    const user = { ...env, ...variables };
    const environments = createEnvironments({ home, env });
    const host = createWorkspaces({ home, env }, environments);
    const survey = await environments.survey({
      project,
      root,
      inPlace: false,
      settings: { carry: [], ...settings },
      user,
    });
    await environments.begin(
      runId,
      EnvironmentRecord.parse({ ...survey, ...settings, checkout: root }),
      user,
    );
    const run = await start({ project, runId }, host);
    const preparation = { setup: survey.setup, carry: settings.carry ?? [] };
    const worktree = (number = 1) => run.worktree(number, preparation);
    return {
      ...run,
      survey,
      worktree,
      step: async (edits) => {
        write(await worktree(), edits);
        return run.merge();
      },
      check: (plan = {}) =>
        host.runChecks({
          workspace: run.workspace,
          checks: survey.checks,
          timeoutMs: 120_000,
          preparation,
          ...plan,
        }),
      /** Runs a command with the variables of the implementer's shell. */
      async shell(command) {
        const cwd = await worktree();
        const options = {
          cwd,
          env: await environments.variables(runId, cwd),
          encoding: "utf8",
          stdio: "pipe",
        };
        return execFileSync("sh", ["-c", command], options).trim();
      },
    };
  }

  /** Makes one call in a host process of its own, which the test can kill. */
  function inAnotherHost(method, request, variables = {}) {
    const module = new URL("../../../src/host/workspace/workspaces.ts", import.meta.url).href;
    const script = `const { createWorkspaces } = await import(${JSON.stringify(module)});
      await createWorkspaces(${JSON.stringify({ home, env: { ...env, ...variables } })}).${method}(${JSON.stringify(request)});`;
    const host = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script], {
      stdio: "inherit",
    });
    const exited = new Promise((resolve) => host.once("exit", (_, signal) => resolve(signal)));
    const kill = async () => {
      host.kill("SIGKILL");
      await exited;
    };
    onTestFinished(kill);
    return { kill, exited };
  }

  const gitState = () => ({
    index: fs.readFileSync(join(root, ".git/index"), "hex"),
    head: read(root, ".git/HEAD") + git("rev-parse", "HEAD"),
    stash: git("stash", "list"),
  });
  /** Every file of the user's `.git`, with its bytes. */
  const gitFolder = () => contents(join(root, ".git"));
  const sh = (command, cwd = root) =>
    execFileSync("sh", ["-c", command], { cwd, env: { ...env, ...identity }, stdio: "pipe" });
  return {
    top,
    root,
    home,
    env,
    git,
    sh,
    commit,
    gitState,
    gitFolder,
    workspaces,
    start,
    startDetected,
    inAnotherHost,
  };
}
