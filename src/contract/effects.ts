import { z } from "zod";
import { PermissionRule } from "./permissions.ts";
import { QueuedPrompt } from "./prompts.ts";
import { roles } from "./roles.ts";
import { TurnResult } from "./turns.ts";
import {
  CheckReport,
  CommandResult,
  Landing,
  Merge,
  Removal,
  TreeComparison,
  Workspace,
  WorktreeOpening,
} from "./workspace.ts";

const inWorkspace = z.object({ workspace: Workspace });
const withChecks = inWorkspace.extend({ checks: z.array(z.string()), timeoutMs: z.number() });

/** All that the hub can ask of a host. Each is executed at least once under its key, and is idempotent. */
export const effects = {
  "session.create": {
    input: z.object({
      runId: z.string(),
      parentID: z.string(),
      role: z.enum(roles),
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
  /** Lasts as long as the turn. A host that gets it again reads back what became of it. */
  "session.prompt": { input: z.object({ sessionID: z.string(), letter: QueuedPrompt }), result: TurnResult },
  "toast.show": {
    input: z.object({ message: z.string(), variant: z.enum(["info", "success", "warning", "error"]) }),
    result: z.object({}),
  },
  /** Starts a run with a manager session of its own, for a caller that has none. */
  "run.launch": {
    input: z.object({
      runId: z.string(),
      task: z.string(),
      origin: z.enum(["cli", "a2a"]),
      model: z.string().optional(),
    }),
    result: z.object({ runId: z.string(), managerSessionID: z.string() }),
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
    }),
    result: Workspace,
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
  "lane.merge": { input: inWorkspace.extend({ lane: z.number(), message: z.string() }), result: Merge },
  "checks.run": {
    input: withChecks.extend({
      trials: z.array(z.string()).optional(),
      /** For the check directory. */
      preparation: z.object({ setup: z.array(z.string()), carry: z.array(z.string()) }).optional(),
    }),
    result: CheckReport,
  },
  "checks.run_in_project": { input: withChecks, result: z.array(CommandResult) },
  "tree.compare": { input: inWorkspace.extend({ tree: z.string() }), result: TreeComparison },
  "workspace.land": { input: inWorkspace.extend({ mode: z.enum(["apply", "branch"]) }), result: Landing },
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
