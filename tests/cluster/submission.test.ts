import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { submit } from "../../src/cluster/submission.ts";
import { readWorkflow } from "../../src/machines/workflow/read.ts";
import { temporaryFolder, write as writeFiles } from "../rig/files.ts";

let root: string;
let env: Record<string, string>;
let jobs: Record<string, unknown>[];

const git = (...args) =>
  execFileSync("git", args, { cwd: join(root, "project"), env, encoding: "utf8", stdio: "pipe" }).trim();

const write = (path, content) => writeFiles(root, { [path]: content });

/** A hub that stores every job. */
async function call(name, input) {
  if (name === "workflow_read") return readWorkflow(input);
  if (name === "cluster_submit") jobs.push(input.job);
  return { workers: [] };
}

const send = (choices = {}, tasks = ["Fix it"], project = join(root, "project")) =>
  submit({ env, project, options: {}, call }, tasks, choices);

beforeEach(() => {
  root = temporaryFolder();
  env = { PATH: process.env.PATH, HOME: root, TEAM_RELAY_CLUSTER: "postgres://127.0.0.1/unused" };
  jobs = [];
  write(".gitconfig", "[user]\nname = Ann\nemail = ann@example.invalid\n[init]\ndefaultBranch = main\n");
  write("project/src/a.txt", "a");
  git("init");
  git("init", "--bare", "../remote.git");
  git("add", ".");
  git("commit", "-m", "Start");
  git("remote", "add", "origin", "../remote.git");
  git("push", "origin", "main");
});

test("after Ctrl-C, no further task is submitted", async () => {
  const wanted = new AbortController();
  const submitter = { env, project: join(root, "project"), options: {}, call, signal: wanted.signal };

  await expect(submit(submitter, ["One", "Two"], {}, () => wanted.abort())).rejects.toThrow("aborted");

  expect(jobs).toMatchObject([{ task: "One" }]);
});

test("a job holds the task, the pushed commit and the workflow with its prompts, and no more", async () => {
  const roles = "roles:\n  writer: { prompt: writer.md }\n";
  write(".config/opencode/team-relay/own.yaml", `${roles}stages:\n  a: { kind: implement, role: writer }\n`);
  write(".config/opencode/team-relay/writer.md", "Write: with care.\nAlways.");
  // The remote has moved on, and this checkout has not fetched that.
  git("clone", "../remote.git", "../other");
  git("-C", "../other", "commit", "--allow-empty", "-m", "Later");
  git("-C", "../other", "push");
  const refs = git("for-each-ref");

  const { notices } = await send({ workflow: "own" }, [" Fix it "], join(root, "project/src"));

  expect(jobs).toEqual([
    {
      repository: join(root, "remote"),
      commit: git("rev-parse", "HEAD"),
      base: "main",
      task: "Fix it",
      land: "branch",
      workflow: { name: "own", text: expect.any(String) },
    },
  ]);
  expect(readWorkflow({ ...jobs[0].workflow, path: "" }).roles[0].prompt).toBe("Write: with care.\nAlways.");
  expect(notices).toEqual([expect.stringContaining("root"), expect.stringContaining("No worker has")]);
  expect(git("for-each-ref")).toBe(refs);
});

test.each([
  ["an edit", () => write("project/src/a.txt", "b"), "uncommitted work in src/a.txt"],
  ["a new file", () => write("project/new.txt", ""), "uncommitted work in new.txt"],
  ["a commit", () => git("commit", "--allow-empty", "-m", "More"), "git push origin HEAD"],
  [
    "a branch that the remote has lost",
    () => git("-C", "../remote.git", "update-ref", "-d", "HEAD"),
    "Push it first",
  ],
  ["no remote", () => git("remote", "remove", "origin"), "has none"],
  [
    "a remote that is gone",
    () => rmSync(join(root, "remote.git"), { recursive: true }),
    "Could not read the remote",
  ],
  ["no repository", () => rmSync(join(root, "project/.git"), { recursive: true }), "in no git repository"],
  ["no cluster", () => delete env.TEAM_RELAY_CLUSTER, "Set TEAM_RELAY_CLUSTER"],
])("with %s, nothing is submitted", async (_, arrange, message) => {
  arrange();

  await expect(send()).rejects.toThrow(message);
  expect(jobs).toEqual([]);
});

test("nor is anything when one task is too long, or the result is to land in the user's files", async () => {
  await expect(send({}, ["Fine", "x".repeat(300_000)])).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  await expect(send({ land: "apply" })).rejects.toThrow("team-relay land");
  expect(jobs).toEqual([]);
});

test.runIf(process.platform === "linux")(
  "ssh gets no terminal on which it could ask in the middle of the TUI",
  async () => {
    const sessionIn = (file) => readFileSync(file, "utf8").split(") ")[1].split(" ")[3];
    write("ssh", `cat /proc/$$/stat > '${root}/stat'; echo Permission denied >&2; exit 255`);
    env.GIT_SSH_COMMAND = `sh '${root}/ssh'`;
    git("remote", "set-url", "origin", "ssh://127.0.0.1/shop.git");

    await expect(send()).rejects.toThrow("Permission denied");
    // A terminal belongs to a session.
    expect(sessionIn(join(root, "stat"))).not.toBe(sessionIn("/proc/self/stat"));
  },
);
