import { ok } from "node:assert/strict";
import { Action } from "../../src/contract/interventions.ts";
import { exceededBudgets } from "../../src/relay/runs/view/stops.ts";
import { ACCEPT } from "./samples.ts";

const byWorker = ({ input }) => input.letter?.content.kind === "work";

/** What must hold after every event. Where it can, it judges by what the host saw, not by what the run believes. */
export class Invariants {
  #world;
  #effectsSeen = 0;
  #checkReport;
  #reviewerAccepted = false;
  #comparedTree;
  #waived = [];
  #landed = false;
  #managerInterventions = 0;

  constructor(world) {
    this.#world = world;
  }

  /** Sees each of the host's answers before the charts do. */
  witness(effect, result) {
    if (effect.halted) return;
    if (effect.type === "checks.run") {
      this.#checkReport = result;
      this.#reviewerAccepted = false;
      this.#comparedTree = undefined;
    }
    if (effect.input.letter?.content.role === "reviewer" && result.outcome.kind === "finished")
      this.#reviewerAccepted = result.outcome.text === ACCEPT || effect.signalled === ACCEPT;
    if (effect.type === "tree.compare") this.#comparedTree = result.tree;
    if (effect.type === "workspace.land") this.#landed = true;
  }

  check(step) {
    const { effects } = this.#world.actors;
    const fresh = effects.slice(this.#effectsSeen).filter(({ halted }) => !halted);
    this.#effectsSeen = effects.length;
    this.#usersKeepTheirSay(step);
    this.#onlyCheckedAndReviewedWorkLands(fresh);
    this.#nothingIsPromptedAgainstAStop(fresh);
    this.#nothingWaitsSilently();
    this.#stepsKeepTheirOrder();
    this.#noWorkIsDiscarded();
  }

  #usersKeepTheirSay({ before, event, changed }) {
    const { run } = this.#world;
    if (event.type === "person.spoke" || (changed && event.by && event.by !== "manager"))
      this.#managerInterventions = 0;
    if (event.by === "person") {
      this.#waived.push(...run.waivers.slice(before.waivers.length).map(({ name }) => name));
      return;
    }
    ok(before.pause?.by !== "person" || run.pause?.by === "person", "A user's pause of the run was lifted.");
    for (const [index, { alias, pausedBy }] of before.members.entries()) {
      const { pausedBy: now, retired } = run.members[index];
      ok(pausedBy !== "person" || now === "person" || retired, `A user's pause of ${alias} was lifted.`);
    }
    if (!changed) return;
    ok(!/waive|extend/.test(event.type), `The ${event.by} was allowed to ${event.type}.`);
    if (event.by !== "manager") return;
    ok(event.type !== "intervene.approve", "The manager was allowed to approve.");
    if (!/pause|cancel/.test(event.type))
      ok(++this.#managerInterventions <= 3, "The manager got a fourth intervention.");
  }

  #onlyCheckedAndReviewedWorkLands(fresh) {
    ok(this.#landed === (this.#world.run.landing !== null), "The run is wrong about its landing.");
    const { end } = this.#world.run;
    if (end)
      ok(
        (end.outcome === "accepted") === this.#landed,
        `A run that was ${end.outcome} is at odds with its landing.`,
      );
    if (!fresh.some(({ type }) => type === "workspace.land")) return;
    ok(this.#reviewerAccepted, "It lands without the reviewer's acceptance.");
    ok(this.#comparedTree === this.#checkReport.tree, "It lands another tree than the checked one.");
    for (const { command, status } of this.#checkReport.checks)
      ok(status === "passed" || this.#waived.includes(command), `It lands while ${command} fails.`);
  }

  #nothingIsPromptedAgainstAStop(fresh) {
    const { run, pending, actors } = this.#world;
    const stopped = run.end || run.pause || exceededBudgets(run).length > 0;
    for (const { input } of pending.filter((effect) => byWorker(effect) && !effect.halted)) {
      const member = run.members.find(({ alias }) => input.letter.sender.id === `${run.id}.${alias}`);
      ok(!stopped, `${member.alias} has a prompt, though the run is paused, over budget or over.`);
      ok(
        !member.pausedBy && !member.retired,
        `${member.alias} has a prompt, though it is paused or retired.`,
      );
    }
    for (const { type, input } of fresh) {
      if (type === "session.prompt")
        ok(!actors.snapshots.get(`inbox:${input.sessionID}`).context.pause, "A paused session was prompted.");
      if (run.unapproved.length > 0)
        ok(/^(toast|session.prompt)/.test(type), `${type} runs before the approval.`);
    }
    const sessions = pending.flatMap(({ input }) => input.sessionID ?? []);
    ok(new Set(sessions).size === sessions.length, "A session has two prompts at once.");
  }

  #nothingWaitsSilently() {
    const { run, state, pending, attention, actors } = this.#world;
    if (run.end) return;
    const moves = pending.some((effect) => byWorker(effect) || !/^(toast|session.prompt)/.test(effect.type));
    if (/^(blocker|paused)/.test(state)) ok(attention.length > 0, `It is in ${state} and does not say why.`);
    else ok(moves, `It is in ${state}, and nothing is under way.`);
    for (const { suggestedAction, targetAlias, resumeAt } of attention) {
      if (resumeAt && !run.suspended)
        ok(
          [...actors.timers.values()].some(({ id }) => id.endsWith(`.${targetAlias}`)),
          `${targetAlias} has no timer.`,
        );
      if (!Action.options.includes(suggestedAction)) continue;
      const event = { type: `intervene.${suggestedAction}`, by: "person", targetAlias };
      ok(
        actors.snapshots.get(run.id).can(event),
        `It suggests ${suggestedAction} ${targetAlias}, and refuses that.`,
      );
    }
  }

  #stepsKeepTheirOrder() {
    const { steps, settings } = this.#world.run;
    const begun = steps.filter(({ state }) => state !== "waiting");
    const underWay = begun.filter(({ state }) => state !== "merged");
    for (const { id, dependsOn } of begun) {
      const unmerged = steps.filter((other) => dependsOn.includes(other.id) && other.state !== "merged");
      ok(unmerged.length === 0, `${id} began before what it depends on was merged.`);
    }
    const held = underWay.flatMap(({ files, worktree }) => [...files, worktree]);
    ok(new Set(held).size === held.length, "Two steps share a file or a worktree.");
    ok(
      underWay.length <= (settings.isolation === "none" ? 1 : settings.maxParallel),
      "Too many steps run at once.",
    );
  }

  #noWorkIsDiscarded() {
    const { pending, host } = this.#world;
    const edited = pending.flatMap((effect) =>
      byWorker(effect) && !effect.halted ? (host.worktreeOf(effect) ?? []) : [],
    );
    ok(new Set(edited).size === edited.length, "Two implementers edit one worktree.");
    for (const { type, input } of pending.filter((effect) => /^(lane\.|checks\.run$)/.test(effect.type))) {
      const lane = input.lane ?? 1;
      ok(!edited.includes(lane), `${type} meets an implementer in worktree ${lane}.`);
      ok(type === "lane.merge" || !host.unmerged.has(lane), `${type} discards the work in worktree ${lane}.`);
    }
    ok(pending.filter(({ type }) => type === "lane.merge").length <= 1, "Two merges run at once.");
  }
}
