import type { Feedback } from "../../contract/briefs.ts";
import type { Rule } from "../stages/stage-kind.ts";
import { announce } from "./announce.ts";
import type { Run } from "./run.ts";
import { findSlot, memberOf, retire } from "./slots.ts";
import { reworkWorktree } from "./steps.ts";

// A stronger model takes over when a round has fixed none of the tests that it was given.

/** The role's next model in `escalate`, if the last round got nowhere. */
export function strongerModelFor(run: Run, role: string, feedback: Feedback): string | undefined {
  const last = run.steps.at(-1)?.rework;
  const [before, now] = [last?.kind === "rework" ? failingIn(last) : [], failingIn(feedback)];
  if (before.length === 0 || !before.every((test) => now.includes(test))) return undefined;
  const used = (run.escalations ?? []).filter((each) => each.role === role).length;
  return run.settings.roles[role]?.escalate?.[used];
}

/** Frees the slot, so that the new model gets a session without the failed attempts in its history. */
export const escalate: Rule<{ role: string }> = {
  isDue: (run) => run.steps.some(({ escalates }) => escalates),
  apply(run, { role }, out) {
    for (const step of run.steps.filter(({ escalates }) => escalates)) {
      const { model = "" } = step;
      step.escalates = false;
      run.escalations = [...(run.escalations ?? []), { role, model, round: run.round }];
      announce(run, out, { kind: "escalation", role, model });
      const slot = findSlot(run.slots, { role, handIn: "work", worktree: reworkWorktree(run, step) });
      const member = memberOf(run, slot?.worker);
      if (member && !member.retired) retire(run, member, out);
      if (slot) slot.worker = null;
    }
  },
};

function failingIn({ failedChecks }: Feedback): string[] {
  return failedChecks.flatMap(({ command, failures }) => failures?.map(({ name }) => name) ?? command);
}
