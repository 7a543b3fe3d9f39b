import { z } from "zod";
import { Attachment } from "./briefs.ts";
import { ClusterTerms, ImportedChange } from "./cluster.ts";
import { landModes, landsInFiles } from "./landing.ts";
import { choice, name } from "./operations/arguments.ts";
import { PermissionRule } from "./permissions.ts";
import { Answers } from "./pull-requests.ts";
import { listed, oneLine } from "./text.ts";
import { Workflow } from "./workflows.ts";

const RoleSettings = z.object({
  /** The role's model, then its fallbacks. */
  models: z.tuple([z.string()], z.string()),
  variant: z.string().optional(),
  escalate: z.array(z.string()).optional(),
  instructions: z.string().optional(),
  /** One of the user's OpenCode agents, on which the role runs. */
  agent: z.string().optional(),
});
export type RoleSettings = z.infer<typeof RoleSettings>;

export const Budget = z.object({
  usd: z.number().optional(),
  tokens: z.number().optional(),
  requests: z.number().optional(),
  time: z.number().optional(),
});
export type Budget = z.infer<typeof Budget>;

export const LandMode = z.enum(landModes);
export type LandMode = z.infer<typeof LandMode>;

/** The accepted run whose change a new one delivers, and in which form. With `undo`, it takes the change out instead. */
export const LaterLanding = z.object({
  parentRunId: z.string(),
  as: LandMode.optional(),
  undo: z.boolean().optional(),
});
export type LaterLanding = z.infer<typeof LaterLanding>;

/** What is to become of an accepted run's change: a landing in some form, or its undoing. */
export type Handling = Omit<LaterLanding, "parentRunId">;

/** The settings as a run froze them, with all that was left to detection or to the manager filled in. */
export const RunSettings = z.object({
  roles: z.record(z.string(), RoleSettings),
  checks: z.array(z.string()),
  /** Detected lint and typecheck scripts. Each joins `checks` if it ends, passes and changes no file before the change. */
  trialChecks: z.array(z.string()).optional(),
  checkTimeout: z.number(),
  isolation: z.enum(["worktree", "none"]),
  land: LandMode,
  /** The accepted change is not delivered, because the caller takes its patch. */
  patchOnly: z.boolean().optional(),
  /** Whether the checks run in the user's directory after the landing. */
  confirm: z.boolean().optional(),
  setup: z.array(z.string()),
  carry: z.array(z.string()),
  /** The ignored `.env` files that setup and checks get and workers do not, relative to the root. */
  envFiles: z.array(z.string()).optional(),
  /** Settings of the project's file that need the user's approval. The host keeps their values. */
  guarded: z.array(z.object({ key: z.string(), shown: z.string() })).optional(),
  /** What the start tells the user of the chosen models, in sentences. */
  warnings: z.array(z.string()).optional(),
  pullRequests: z.object({ followUps: z.number(), pollEvery: z.number() }).optional(),
  maxParallel: z.number(),
  maxRounds: z.number(),
  approvePlan: z.boolean(),
  budget: Budget,
  stallAfter: z.number(),
  resumeWithin: z.number(),
  onQuota: z.enum(["wait", "ask"]),
});
export type RunSettings = z.infer<typeof RunSettings>;

/** The settings that a user's `retry` takes anew, with those of their commands that need approval. */
export const CommandSettings = RunSettings.pick({
  checks: true,
  trialChecks: true,
  checkTimeout: true,
  setup: true,
  carry: true,
}).extend({ unapproved: z.array(z.string()) });
export type CommandSettings = z.infer<typeof CommandSettings>;

/** What whoever starts a run may choose for it, in place of the settings. */
export const RunChoices = z.object({ workflow: name.optional(), land: choice(landModes).optional() });
export type RunChoices = z.infer<typeof RunChoices>;

/** What another agent may ask for, besides `RunChoices`. */
export const CallerTerms = z.object({
  /** Lowers the budget of the settings. */
  budget: Budget.optional(),
  patchOnly: z.boolean().optional(),
});
export type CallerTerms = z.infer<typeof CallerTerms>;

export const Queueing = z.object({
  /** It waits in the project's queue. */
  queue: z.boolean().optional(),
  /** The OpenCode that queues it is about to close, so it waits for the next. */
  unhosted: z.boolean().optional(),
});
export type Queueing = z.infer<typeof Queueing>;

/** What a host has gathered and verified before a run is created, so that no run is half made. */
export const RunRequest = z.object({
  runId: z.string(),
  task: z.string(),
  origin: z.enum(["command", "tool", "cli", "mcp", "a2a", "forge"]),
  managerSessionID: z.string(),
  project: z.string(),
  /** The repository's root, or the project outside git. */
  root: z.string(),
  /** It works in place, or will if the user approves that. No two such runs share a directory. */
  inPlace: z.boolean(),
  settings: RunSettings,
  workflow: Workflow,
  rules: z.array(PermissionRule),
  /** Checks and setup commands that the manager's `bash` rules do not allow, and `guarded` settings as shown. */
  unapproved: z.array(z.string()),
  conversation: z.string().default(""),
  attachments: z.array(Attachment),
  ...Queueing.shape,
  /** With this, the task, the workflow and the settings are the parent's. */
  landing: LaterLanding.optional(),
  /** With this, the run only lands a change that was made on another machine. */
  imports: ImportedChange.optional(),
  proposes: ClusterTerms.shape.proposes,
  /** The run that this one follows up. */
  follows: z.string().optional(),
  answers: Answers.optional(),
  /** The user's own settings say `"land": "pr"`. */
  pushesByDefault: z.boolean().optional(),
});
export type RunRequest = z.infer<typeof RunRequest>;

/** Whether a user started the run by typing a command, and not a model, a peer or the relay itself. */
export function isFromUser(origin: RunRequest["origin"] | undefined): boolean {
  return origin === "command" || origin === "cli";
}

/** Whether the manager's session is a chat of the user's. For any other origin, the relay made or chose the session. */
export function isFromChat(origin: RunRequest["origin"]): boolean {
  return origin === "command" || origin === "tool";
}

/** Among a run's `guarded` settings while its push awaits approval. */
export const pushApproval = { key: "land", shown: '"land": "pr"' };

/** The sentence with which a start names the `.env` files that it takes from the user, or none. */
export function describeEnvFiles(envFiles: readonly string[] = []): string[] {
  const names = listed(envFiles.map((file) => oneLine(file, 200)));
  return names ? [`Setup and checks get your ${names}; workers do not.`] : [];
}

/** The sentence with which a start says that the checks will run in the user's own directory, or none. */
export function describeConfirmation(settings: RunSettings): string[] {
  const { confirm, guarded = [], land, isolation, checks, trialChecks = [] } = settings;
  const awaitsApproval = !confirm && guarded.some(({ key }) => key === "confirm");
  const applies = landsInFiles(land) && isolation === "worktree" && checks.length + trialChecks.length > 0;
  if (!applies || !(confirm || awaitsApproval)) return [];
  const condition = awaitsApproval ? " if you approve that" : "";
  return [
    `Once the change is applied, the checks also run in your own directory${condition}, and it is taken out again if it breaks them.`,
  ];
}

/** Short enough to type, and safe in a path or a git ref. */
export function newRunId(): string {
  return `run-${crypto.randomUUID().slice(0, 8)}`;
}
