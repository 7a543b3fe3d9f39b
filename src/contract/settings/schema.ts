import { z } from "zod";
import { landModes } from "../landing.ts";
import { choice, flag } from "../operations/arguments.ts";
import { DEFAULT_WORKFLOW } from "../workflows.ts";
import {
  amount,
  command,
  duration,
  integer,
  list,
  model,
  pattern,
  section,
  text,
  variables,
  word,
} from "./values.ts";

// Defaults are `prefault`s: zod leaves a `default` out of the JSON Schema when the value is preprocessed.

/** A timer that is set for longer than 2^31 ms fires at once. */
const longestTimer = "24d";

const role = section({
  model: model()
    .optional()
    .describe(
      "The role's `provider/model`. Unset: the first model that the workflow, the agent or the manager has.",
    ),
  variant: word().optional().describe("The variant of `model`, such as `high`."),
  fallback: list(model()).prefault([]).describe("Models to switch to, in order, when a provider fails."),
  escalate: list(model())
    .prefault([])
    .describe("Stronger models, in order, for when a round fails on the same tests as the last."),
  instructions: text().optional().describe("Text that is added to each of the role's assignments."),
}).prefault({});

const teamKeys = {
  workflow: word().prefault(DEFAULT_WORKFLOW).describe("The workflow of a run that names none."),
  roles: section({
    planner: role.describe("Turns the task into steps."),
    implementer: role.describe("Carries out a step."),
    reviewer: role.describe("Accepts the work or sends it back."),
    tester: role.describe("Writes the test that shows a fault."),
    judge: role.describe("Picks the best of several candidates."),
  })
    .catchall(role.describe("A role that a workflow defines."))
    .prefault({})
    .describe("Each role's model and instructions."),
  checks: list(command())
    .optional()
    .describe("Shell commands that must pass. Unset: detected from the project's manifest. `[]`: none."),
  checkTimeout: duration("1ms", longestTimer)
    .prefault("10m")
    .describe("How long one check or setup command may run."),
  isolation: choice(["worktree", "none"])
    .prefault("worktree")
    .describe(
      'Whether a run works in worktrees of its own or in place. From a project\'s file, `"none"` needs your approval, unless that file is untracked in a git repository.',
    ),
  land: choice(landModes)
    .prefault("apply")
    .describe(
      "How accepted work is delivered: applied to your files, applied and committed, left on the run's branch, or pushed as a pull request. All but the first need a worktree.",
    ),
  pullRequests: section({
    followUps: integer(0, 20)
      .prefault(3)
      .describe(
        "How many follow-ups failed CI and requested changes may start for one pull request. A project's file can only lower it.",
      ),
    pollEvery: duration("1s", longestTimer)
      .prefault("1m")
      .describe("How often an open pull request is looked at."),
  })
    .prefault({})
    .describe("What follows a pull request."),
  confirm: flag
    .prefault(true)
    .describe(
      "Whether the checks run in your own directory once a change is applied, and one that breaks them is taken out. From a project's file, `true` over your `false` needs your approval.",
    ),
  setup: list(command())
    .optional()
    .describe("Shell commands that prepare a worktree. Unset: detected from the lock file. `[]`: none."),
  carry: list(pattern())
    .prefault([])
    .describe("Globs of ignored files that workers get too, such as `.env`."),
  env: variables()
    .prefault({})
    .describe(
      "Variables for workers' shells, setup and checks. From a project's file, they need your approval.",
    ),
  sandbox: choice(["auto", "off"])
    .prefault("auto")
    .describe(
      'Whether commands run in a sandbox where the system has one. From a project\'s file, `"off"` needs your approval.',
    ),
  maxParallel: integer(1).prefault(4).describe("How many steps are implemented at once."),
  maxRounds: integer(1)
    .prefault(3)
    .describe("How many times failed checks or findings go back for rework before the run asks you."),
  approvePlan: flag.prefault(false).describe("Whether the plan waits for your approval."),
  budget: section({
    usd: amount().optional().describe("Dollars that a run may spend before it asks you."),
    tokens: integer(1).optional().describe("Tokens that a run may use before it asks you."),
    requests: integer(1).prefault(1000).describe("Model requests that a run may make before it asks you."),
    time: duration("1ms").optional().describe("How long a run may work before it asks you."),
  })
    .prefault({})
    .describe("Limits for one run."),
  stallAfter: duration("1ms", longestTimer)
    .prefault("5m")
    .describe(
      "How long a provider may send nothing before it is asked again, and a tool may be quiet before you are told.",
    ),
  resumeWithin: duration("0s")
    .prefault("1h")
    .describe("An interrupted run resumes by itself within this time, and later waits for you."),
  onQuota: choice(["wait", "ask"])
    .prefault("wait")
    .describe("Whether a run that is out of quota and fallbacks waits for the reset or asks you."),
  tools: choice(["lean", "all"])
    .prefault("lean")
    .describe("Whether a session outside any room or run sees the main relay tools or all of them."),
  toolNames: choice(["bare", "namespaced"])
    .prefault("bare")
    .describe("Whether tools are named `relay_*` or `mcp__relay__*`."),
};

const pair = section({
  sourceSessionID: word().describe("The session that sends."),
  targetSessionID: word().describe("The session that receives."),
  bidirectional: flag.prefault(false).describe("Whether the target may also send to the source."),
});

const hubKeys = {
  a2a: section({
    enabled: flag.prefault(true).describe("Whether the hub serves A2A."),
    host: word().prefault("127.0.0.1").describe("The address that the hub listens on."),
    port: integer(0, 65_535)
      .prefault(7331)
      .describe(
        "The hub's port. 0 picks a free one, and so does the default when it is taken. The hub then keeps that one.",
      ),
    allowRemoteAccess: flag.prefault(false).describe("Whether `host` may be other than a loopback address."),
    publicUrl: z
      .url({ protocol: /^https?$/, error: "must be a URL that starts with http:// or https://" })
      .optional()
      .describe("The URL that the agent card gives, for a hub behind a proxy."),
    webhookAllow: list(pattern())
      .prefault([])
      .describe("Loopback or private hosts that may receive push notifications."),
  })
    .refine(
      ({ host, allowRemoteAccess }) => allowRemoteAccess || /^(localhost|127(\.\d+){3}|::1)$/i.test(host),
      {
        path: ["host"],
        error: "must be a loopback address unless a2a.allowRemoteAccess is true",
      },
    )
    .prefault({})
    .describe("The hub's address and its A2A server."),
  routing: section({
    mode: choice(["open", "pair"])
      .prefault("open")
      .describe("With `pair`, an A2A message passes only between a listed pair or members of one room."),
    pairs: list(pair).prefault([]).describe("The pairs of sessions that may exchange messages."),
  })
    .prefault({})
    .describe("Which sessions may send to which."),
  retention: duration("1ms").optional().describe("How long finished history is kept. Unset: for ever."),
};

export const cacheSize = integer(0)
  .prefault(10)
  .describe("How many gigabytes the cache of packages, checkouts and baselines may take. 0 turns it off.");

/** One hub and one cache serve all projects, so only the user's own file may set these. */
export const userOnlyKeys: readonly string[] = [...Object.keys(hubKeys), "cacheSize"];

/** Parses what users write. The result has every default filled in, and durations in milliseconds. */
export const Settings = section({ ...teamKeys, ...hubKeys, cacheSize });
export type Settings = z.output<typeof Settings>;

export interface HubSettings extends Pick<Settings, "a2a" | "routing" | "retention"> {
  /** False for the default port, which gives way to a free one when it is taken. */
  readonly portChosen: boolean;
}
