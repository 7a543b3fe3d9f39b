import { commandResult, obedient, runRequest, testResult } from "./samples.ts";

/** A model of a host: what it answers when all goes well, and what that does to its sessions and worktrees. */
export class Host {
  /** The checks that fail in the run's tree, and in the user's own. */
  failing = [];
  failingInProject = [];
  /** If set, `npm test` gives a result for each test, and this is how those compare with the baseline. */
  tests;
  /** What else the checks find out about the change. */
  changes = {};
  evidence;
  /** How often a worker or a command has changed the run's tree, and how often the user has. */
  edits = 0;
  moves = 0;
  /** Each session's `session.create` input. */
  sessions = new Map();
  /** The worktrees that hold edits or conflict markers which have not been merged. */
  unmerged = new Set();

  get tree() {
    return `tree ${this.edits}.${this.moves}`;
  }

  resultOf({ type, input }) {
    const { tree, tests } = this;
    const run = (failing) =>
      input.checks.map((check) =>
        tests && check.startsWith("npm test")
          ? { ...testResult(tests), command: check }
          : commandResult(check, !failing.includes(check)),
      );
    switch (type) {
      case "session.create":
        return { sessionID: `ses_${this.sessions.size + 1}` };
      case "session.prompt":
        return { outcome: { kind: "finished", text: obedient[input.letter.content.role] ?? "" } };
      case "workspace.open": {
        const isolated = { branch: "team/fix", plannerDirectory: "/plan", takeCommand: "git take-change" };
        const place = input.isolation === "none" ? { mode: "in-place" } : { mode: "worktree", ...isolated };
        return { runId: input.runId, project: input.project, base: "base", ...place };
      }
      case "lane.open":
        return { status: "open", directory: `/lanes/${input.lane}` };
      case "lane.merge":
        return { status: "merged", files: ["sum.js"] };
      case "checks.run": {
        const files = this.edits > 0 ? [{ path: "sum.js", change: "modified", added: 1, removed: 1 }] : [];
        const changes = { files, fileCount: files.length, affectChecks: [], patchFile: "/changes.patch" };
        return {
          tree,
          checks: run(this.failing),
          evidence: this.evidence,
          changes: { ...changes, ...this.changes },
        };
      }
      case "checks.run_in_project":
        return run(this.failingInProject);
      case "settings.read":
        return { ...runRequest().settings, unapproved: [] };
      case "tree.compare":
        return { tree, changedFiles: [] };
      case "workspace.land":
        return { status: "applied" };
      case "tests.reproduce": {
        const failures = [{ name: "sum > adds", message: "expected -1 to be 5", weak: false }];
        return { files: input.files, failures, notTests: [], checks: [] };
      }
      case "candidates.check":
        return input.lanes.map((lane) => ({
          ...this.resultOf({ type: "checks.run", input }),
          lane,
          tree: `candidate ${lane}`,
          inOthersTests: [],
        }));
      case "command.run":
        return { tree: `tree ${this.edits + 1}.${this.moves}`, result: commandResult(input.command, true) };
      case "workspace.confirm":
        return { status: "passed", checks: input.checks.map((check) => commandResult(check, true)) };
      case "workspace.commit":
        return { status: "committed", commit: "c0ffee1234", branch: "main", message: "Fix the sum" };
      case "workspace.undo":
        return { status: "undone", files: ["sum.js"], fileCount: 1 };
      case "workspace.remove":
        return { worktrees: 1 };
      default:
        return {};
    }
  }

  /** The worktree that a prompt's turn may edit. */
  worktreeOf({ input }) {
    const session = this.sessions.get(input.sessionID);
    return session?.access === "write" ? Number(session.directory.split("/").at(-1)) : undefined;
  }

  began(prompt) {
    prompt.started = true;
    if (this.worktreeOf(prompt)) this.unmerged.add(this.worktreeOf(prompt));
  }

  finished({ type, input }, result) {
    if (type === "session.create") this.sessions.set(result.sessionID, input);
    if (type === "lane.merge" && /merged|unchanged/.test(result.status)) this.unmerged.delete(input.lane);
    const ranCommand = type === "command.run" && result.result.status === "passed";
    if ((result.status === "merged" && !input.asCandidate) || ranCommand || type === "candidate.adopt")
      this.edits += 1;
    // The work of a candidate that was left behind is meant to go.
    if (type === "candidates.check") this.unmerged.clear();
    if (result.status === "rewritten") this.edits += 1;
    if (type === "workspace.land" && /moved|conflict/.test(result.status)) this.moves += 1;
  }
}
