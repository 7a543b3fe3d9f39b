import { ok } from "node:assert/strict";
import { Action } from "../../src/contract/interventions.ts";
import { exceededBudgets } from "../../src/relay/runs/view/stops.ts";
import { ACCEPT } from "./samples.ts";

const byWorker = ({ input }) => input.letter?.content.kind === "work";

/** What must hold after every event. Where it can, it judges by what the host saw, not by what the run believes. */
export class Invariants {
  #world;
  #effectsSeen = 0;
  /** The last result of each check, with its tree. */
  #checked = new Map();
  /** For each role whose last verdict was an acceptance, the host's count of edits at that time. */
  #accepted = new Map();
  #comparedTree;
  #waived = [];
  #landing;
  #confirmed = false;
  #managerInterventions = 0;

  constructor(world) {
    this.#world = world;
  }

  /** A later landing builds on what was found out in its parent. */
  inherit(parent) {
    this.#checked = parent.#checked;
    this.#accepted = parent.#accepted;
  }

  /** Sees each of the host's answers before the charts do. */
  witness(effect, result) {
    const { type, input, halted, signalled } = effect;
    if (type === "workspace.confirm") this.#confirmed = true;
    if (result.status === "taken_out") this.#landing = undefined;
    if (result.status === "withdrawn") this.#landing = result.landing;
    if (halted) return;
    if (type === "checks.run") {
      for (const check of result.checks) this.#checked.set(check.command, { ...check, tree: result.tree });
      this.#comparedTree = undefined;
    }
    const role = input.letter?.content.role;
    if (role && result.outcome.kind === "finished") {
      const accepts = [result.outcome.text, signalled].some((text) => text?.startsWith(ACCEPT.slice(0, -1)));
      if (accepts) this.#accepted.set(role, this.#world.host.edits);
    }
    if (type === "tree.compare") this.#comparedTree = result.tree;
    if (type === "workspace.land" && !/moved|conflict|refused|rewritten/.test(result.status)) {
      this.#landing = result;
      this.#confirmed = !input.confirms || result.status !== "applied";
    }
  }

  check(step) {
    const { effects } = this.#world.actors;
    const fresh = effects.slice(this.#effectsSeen).filter(({ halted }) => !halted);
    this.#effectsSeen = effects.length;
    this.#usersKeepTheirSay(step);
    this.#onlyCheckedAndReviewedWorkLands(fresh);
    this.#nothingIsPromptedAgainstAStop(fresh);
    this.#nothingWaitsSilently();
    this.#nothingBeginsBeforeItsTurn();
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
    const { run, host } = this.#world;
    ok(Boolean(this.#landing) === (run.landing !== null), "The run is wrong about its landing.");
    if (run.end?.outcome === "accepted" && run.edited) {
      ok(this.#landing, "It was accepted without a landing.");
      ok(this.#confirmed, "It was accepted without its confirmation.");
    }
    if (!fresh.some(({ type }) => type === "workspace.land")) return;
    const couldBeTouched = run.members.length > 0;
    ok(!couldBeTouched || this.#comparedTree === host.tree, "It lands another tree than the judged one.");
    for (const { kind, roles, quorum, commands = run.settings.checks } of run.workflow.stages) {
      const votes = roles?.filter((role) => this.#accepted.get(role) === host.edits).length;
      if (kind === "review")
        ok(
          votes >= (quorum === "all" ? roles.length : quorum),
          "It lands without the reviewers' acceptance.",
        );
      if (kind === "check")
        for (const command of commands) if (!run.skipped.includes(command)) this.#requirePassed(command);
    }
  }

  #requirePassed(command) {
    const { tree, status, comparison } = this.#checked.get(command) ?? {};
    ok(tree === this.#world.host.tree, `It lands a tree on which ${command} has not run.`);
    const failing = comparison?.newFailures.map(({ name }) => name) ?? (status === "passed" ? [] : [command]);
    for (const name of failing) ok(this.#waived.includes(name), `It lands while ${name} fails.`);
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
    else if (state !== "queued") ok(moves, `It is in ${state}, and nothing is under way.`);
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

  #nothingBeginsBeforeItsTurn() {
    const { run, actors } = this.#world;
    if (!run.queue?.waiting) return;
    const begun = actors.effects.find(
      (effect) => byWorker(effect) || /^(workspace|lane|checks)\./.test(effect.type),
    );
    ok(!begun && run.clock.activeMs === 0, `${begun?.type ?? "The clock"} runs before the run's turn.`);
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
      underWay.filter(({ candidate }) => !candidate).length <=
        (settings.isolation === "none" ? 1 : settings.maxParallel),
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
