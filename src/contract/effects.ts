import { z } from "zod";
import { CheckReport, CheckResult } from "./checks.ts";
import { ClusterTerms, ImportedChange } from "./cluster.ts";
import { BaseUpdate, Committing, Confirmation, HookVerdict, Landing, Undoing } from "./landing.ts";
import { PermissionRule } from "./permissions.ts";
import { QueuedPrompt } from "./prompts.ts";
import { Answers, Proposal, PullRequestStatus, Pushed } from "./pull-requests.ts";
import { CallerTerms, CommandSettings, LandMode, LaterLanding, Queueing, RunChoices } from "./runs.ts";
import { CandidateReport, Reproduction } from "./trials.ts";
import { TurnResult } from "./turns.ts";
import { Access } from "./workflows.ts";
import {
  Changes,
  CommandResult,
  Merge,
  Removal,
  TreeComparison,
  Workspace,
  WorktreeOpening,
} from "./workspace.ts";

const inWorkspace = z.object({ workspace: Workspace });
const withChecks = inWorkspace.extend({ checks: z.array(z.string()), timeoutMs: z.number() });
/** How a directory is set up. */
const preparation = z.object({ setup: z.array(z.string()), carry: z.array(z.string()) });

/**
 * A tester's files. Each test that fails on the base with these must run and pass, also under the base's scripts
 * and config. One that does not is among the new failures.
 */
const locked = z.array(z.string()).optional();

/** All that the hub can ask of a host. Each is executed at least once under its key, and is idempotent. */
export const effects = {
  "session.create": {
    input: z.object({
      runId: z.string(),
      parentID: z.string(),
      agent: z.string(),
      /** The one that its first prompt is likely to name, so that it need not be switched then. */
      model: z.string().optional(),
      access: Access,
      title: z.string(),
      directory: z.string(),
      /** The manager's rules, to which the role only adds denies. */
      rules: z.array(PermissionRule),
      /** For an isolated worker, the main checkout. */
      keepOutOf: z.string().optional(),
    }),
    result: z.object({ sessionID: z.string() }),
  },
  /** An ordinary session in the host's project, for a caller that has none. */
  "session.open": { input: z.object({ title: z.string() }), result: z.object({ sessionID: z.string() }) },
  /** Lasts as long as the turn. A host that gets it again looks the prompt up in the session, and does not repeat it. */
  "session.prompt": { input: z.object({ sessionID: z.string(), letter: QueuedPrompt }), result: TurnResult },
  /** Answers a permission request in the user's name. To allow it holds for that one request. */
  "session.permit": {
    input: z.object({ sessionID: z.string(), requestId: z.string(), allow: z.boolean() }),
    result: z.object({}),
  },
  "toast.show": {
    input: z.object({ message: z.string(), variant: z.enum(["info", "success", "warning", "error"]) }),
    result: z.object({}),
  },
  /** Starts a run with a manager session of its own, for a caller that has none. */
  "run.launch": {
    input: z.object({
      runId: z.string(),
      task: z.string(),
      origin: z.enum(["cli", "mcp", "a2a"]),
      model: z.string().optional(),
      ...RunChoices.shape,
      ...CallerTerms.shape,
      ...Queueing.shape,
      landing: LaterLanding.optional(),
      follows: z.string().optional(),
      ...ClusterTerms.shape,
    }),
    result: z.object({ runId: z.string(), managerSessionID: z.string() }),
  },
  /** Asks the forge about the pull request to which that run pushed, leaving out the feedback that is `answered`. */
  "pull_request.read": {
    input: z.object({ runId: z.string(), pushed: Pushed, number: z.number(), answered: z.array(z.string()) }),
    result: PullRequestStatus,
  },
  /** Starts an automatic follow-up, in that session if it still exists. */
  "pull_request.answer": {
    input: z.object({
      runId: z.string(),
      follows: z.string(),
      sessionID: z.string(),
      task: z.string(),
      answers: Answers,
    }),
    result: z.object({}),
  },
  "workspace.open": {
    input: z.object({
      runId: z.string(),
      project: z.string(),
      name: z.string(),
      isolation: z.enum(["worktree", "none"]),
      /** The keys of the project's settings that the user has approved. */
      approved: z.array(z.string()).optional(),
      carry: z.array(z.string()).optional(),
      /** The new workspace starts with this one's base and change. */
      parent: Workspace.optional(),
      /** Takes all of the parent's work, handed in or not, and puts it on the user's files or leaves it on its base. */
      followUp: z.enum(["on_files", "on_base"]).optional(),
      /** The parent's change is in the user's files, and is only to be committed. */
      inFiles: z.boolean().optional(),
      /** The change is for this branch. Without a parent, the workspace starts from its tip on the remote. */
      continues: Pushed.optional(),
      /** The new workspace starts with these commits of the user's repository. */
      imports: ImportedChange.optional(),
    }),
    /** `carried` is the work that a follow-up begins with. */
    result: Workspace.extend({ carried: Changes.optional() }),
  },
  "lane.open": {
    input: inWorkspace.extend({
      lane: z.number(),
      setup: z.array(z.string()),
      carry: z.array(z.string()),
      timeoutMs: z.number(),
    }),
    result: WorktreeOpening,
  },
  "lane.merge": {
    input: inWorkspace.extend({
      lane: z.number(),
      message: z.string(),
      /** Asks for `new_files` in place of a merge, if the work adds a file that these terms do not excuse. */
      showNewFiles: z.object({ unlessNamedIn: z.string(), unlessEdited: z.boolean() }).optional(),
      /** Any edit to these files is undone first, in the worktree too. */
      locked: z.array(z.string()).optional(),
      /** Keeps the work as this worktree's candidate, and leaves the branch as it is. */
      asCandidate: z.boolean().optional(),
    }),
    result: Merge,
  },
  /** Runs a command on the branch's tip, and commits what it changes if it succeeds. */
  "command.run": {
    input: inWorkspace.extend({ command: z.string(), timeoutMs: z.number(), preparation }),
    result: z.object({ tree: z.string(), result: CommandResult }),
  },
  "checks.run": {
    input: withChecks.extend({
      trials: z.array(z.string()).optional(),
      /** Checks the base, though the branch has work already. */
      onBase: z.boolean().optional(),
      /** For the check directory. */
      preparation: preparation.optional(),
      locked,
    }),
    result: CheckReport,
  },
  /** Runs the checks on the base with only these files from the branch's tip. */
  "tests.reproduce": {
    input: withChecks.extend({ files: z.array(z.string()), preparation }),
    result: Reproduction,
  },
  /** A worktree that has handed in no change stands for the branch's tip. */
  "candidates.check": {
    input: withChecks.extend({ lanes: z.array(z.number()), preparation, locked }),
    result: z.array(CandidateReport),
  },
  /** Moves the branch to this worktree's candidate, and forgets all candidates. */
  "candidate.adopt": { input: inWorkspace.extend({ lane: z.number() }), result: z.object({}) },
  "checks.run_in_project": { input: withChecks, result: z.array(CheckResult) },
  "tree.compare": { input: inWorkspace.extend({ tree: z.string() }), result: TreeComparison },
  "workspace.land": {
    input: inWorkspace.extend({
      mode: LandMode,
      /** What to do if the user's tree has moved and the change merges cleanly. */
      ifMoved: z.enum(["update", "land", "postpone"]).optional(),
      /** The checks that the user's edits kept from running. While there are any, the change waits. */
      hindered: z.array(z.string()).optional(),
      /** What to do if it conflicts with the user's edits. A conflict with another run is always resolved. */
      ifCollided: z.enum(["hand_over", "resolve"]).optional(),
      /** `workspace.confirm` follows at once, and other runs' landings must wait for it. */
      confirms: z.boolean().optional(),
      /** The branch is pushed: as a new pull request, or onto the one that the run continues. */
      pullRequest: z
        .object({ proposal: Proposal, continues: Pushed.optional(), isAutomatic: z.boolean().optional() })
        .optional(),
      /** For a commit of the change. */
      message: z.string(),
      /** Whether what the user's hooks make of the change's files becomes a step of the run. */
      takesRewrites: z.boolean().optional(),
      /** For a commit whose tree is not the checked one, and for the hooks. */
      checks: z
        .object({
          checks: z.array(z.string()),
          timeoutMs: z.number(),
          preparation,
          waived: z.array(z.string()).optional(),
        })
        .optional(),
    }),
    result: z.union([Landing, BaseUpdate, HookVerdict]),
  },
  /** `known` names the failures for which the change is not taken out. */
  "workspace.confirm": {
    input: withChecks.extend({ known: z.array(z.string()), message: z.string() }),
    result: Confirmation,
  },
  /** Makes the commit that the landing has prepared. */
  "workspace.commit": { input: inWorkspace.extend({ timeoutMs: z.number() }), result: Committing },
  /** Takes the change of the run `runId` out of the user's files. */
  "workspace.undo": { input: inWorkspace.extend({ runId: z.string() }), result: Undoing },
  /** Reads the settings again, for a run that the user retries. */
  "settings.read": {
    input: z.object({
      runId: z.string(),
      inPlace: z.boolean(),
      runsCommands: z.boolean(),
      runsProjectChecks: z.boolean(),
      rules: z.array(PermissionRule),
    }),
    result: CommandSettings,
  },
  "workspace.remove": {
    input: inWorkspace.extend({ landed: z.boolean(), force: z.boolean() }),
    result: Removal,
  },
} as const;

export type EffectType = keyof typeof effects;
export type EffectInput<Type extends EffectType> = z.infer<(typeof effects)[Type]["input"]>;
export type EffectResult<Type extends EffectType> = z.infer<(typeof effects)[Type]["result"]>;
export type Effect = { [Type in EffectType]: { type: Type; input: EffectInput<Type> } }[EffectType];

export const EffectType = z.enum(Object.keys(effects) as [EffectType, ...EffectType[]]);

/** An effect on its way to a host. Its input is parsed there, so that an older host can refuse what it does not know. */
export interface Dispatch {
  key: string;
  type: string;
  input: unknown;
  /** The hub no longer wants it: stop it if it runs, and do not begin it. */
  halted: boolean;
  /** Some host may have begun it before. */
  again: boolean;
}
