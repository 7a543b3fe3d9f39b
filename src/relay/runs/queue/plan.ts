import { landsInFiles } from "../../../contract/landing.ts";
import type { Standing } from "../../../contract/queue.ts";
import { isFromChat } from "../../../contract/runs.ts";
import { listed } from "../../../contract/text.ts";
import { continuedBranch } from "../../../machines/run/pull-request.ts";
import { isQueued } from "../../../machines/run/queue.ts";
import type { Run } from "../../../machines/run/run.ts";
import type { Member } from "../../../machines/run/slots.ts";
import { changesFiles } from "../../../machines/workflow/routes.ts";
import type { RunSnapshot } from "../actors.ts";

// Whose turn it is. A pure function of the open runs, so the queue needs no state of its own.

/** How many runs work at once when each goes to a branch of its own. */
const SIDE_BY_SIDE = 3;

/** The failures that the next task would get too. */
const providerFailures = ["quota_limited", "rate_limited", "billing", "auth", "overloaded", "network"].map(
  (kind) => `provider_${kind}`,
);

export interface Place {
  run: Run;
  position: number;
  /** Null when its turn has come. */
  wait: Wait | null;
}

export interface Wait {
  /** A sentence. */
  reason: string;
  /** The standing of the run that it waits for. */
  behind: Standing;
}

type Open = { run: Run; standing: Standing };

/** The project's runs that have not had their turn, in their order. `open` is oldest first, and may hold other projects' runs. */
export function planQueue(open: readonly RunSnapshot[], project: string): Place[] {
  const all = open.map((snapshot): Open => ({ run: snapshot.context, standing: standingOf(snapshot) }));
  const begun = all.filter(({ run, standing }) => !isQueued(run) && standing !== "over");
  const queued = all.filter(({ run }) => run.project === project && isQueued(run)).sort(byOrder);
  const ageOf = ({ run }: Place): number => all.findIndex((each) => each.run === run);
  let ahead: Wait | null = null;

  const places = queued.map(({ run, standing }, index): Place => {
    const position = index + 1;
    const own = ownWait(standing);
    if (own || run.queue?.awaitsParent) return { run, position, wait: own };
    const wait = ahead ?? waitForOthers(run, begun);
    // Nobody overtakes a run that only waits for its turn.
    if (wait) ahead = wait;
    else begun.push({ run, standing: "working" });
    return { run, position, wait };
  });

  // Oldest first, so that a parent's wait is known before its follow-up's.
  for (const place of places.toSorted((one, other) => ageOf(one) - ageOf(other))) {
    const { queue, follows } = place.run;
    if (place.wait || !queue?.awaitsParent) continue;
    const parent = places.find(({ run }) => run.id === follows?.id);
    const behind =
      parent?.wait?.behind ?? begun.find(({ run }) => run.id === follows?.id)?.standing ?? "needs_user";
    const why = behind === "working" ? "" : ", which cannot go on without you";
    place.wait = { reason: `It is a follow-up, and waits for ${follows?.id}${why}.`, behind };
  }
  return places;
}

export function standingOf({ value, context: run }: RunSnapshot): Standing {
  if (run.end) return "over";
  if (run.pause) return "paused";
  const blocker = typeof value === "string" ? undefined : value.blocker;
  if (blocker === "workers" ? !mayGoOnAlone(run) : blocker && blocker !== "host") return "needs_user";
  if (run.hostAway) return "away";
  return isQueued(run) ? "waiting" : "working";
}

export function byOrder({ run: one }: { run: Run }, { run: other }: { run: Run }): number {
  return (one.queue?.order ?? 0) - (other.queue?.order ?? 0);
}

/** A wait for a reset ends by itself, and a question may be answered in a moment, as by the manager or `--auto`. */
function mayGoOnAlone({ members, justBlocked, origin }: Run): boolean {
  const managerAnswers = isFromChat(origin);
  return members.some(({ retired, trouble }) => {
    if (retired || !trouble) return false;
    if (trouble.kind === "failed") return trouble.resumeAt !== undefined;
    return justBlocked && (trouble.kind === "waiting" || (trouble.kind === "asked" && managerAnswers));
  });
}

/** What keeps only this run back, so that the others pass it. */
function ownWait(standing: Standing): Wait | null {
  if (standing === "paused") return { reason: "It is paused, and is passed over.", behind: "needs_user" };
  if (standing === "needs_user") return { reason: "Its commands await your approval.", behind: standing };
  if (standing === "away")
    return {
      reason: "It waits for OpenCode in the project, or for `team-relay queue run`.",
      behind: standing,
    };
  return null;
}

function waitForOthers(run: Run, begun: readonly Open[]): Wait | null {
  const behind = ({ run: { id }, standing }: Open, why: string): Wait => ({
    reason: `It waits for ${id}, ${why}.`,
    behind: standing,
  });
  const neighbours = begun.filter((other) => other.run.project === run.project);

  const paused = neighbours.find((other) => other.run.queue && other.standing === "paused");
  if (paused) return behind(paused, "which is paused. Resume or cancel that, and the queue goes on");

  for (const other of neighbours.filter((each) => each.run.queue || each.standing === "working")) {
    const provider = other.run.members.map(failingProvider).find((each) => each && dependsOn(run, each));
    if (provider) return behind(other, `which ${provider} does not serve at present`);
  }

  // A run must not start from files that another run is still editing.
  const inPlace = begun.find((other) => other.run.root === run.root && editsInPlace(other.run));
  if (inPlace) return behind(inPlace, "which edits your files directly");

  const working = neighbours.filter(({ standing }) => standing === "working");
  const fitsBeside =
    goesToBranch(run) && working.every((other) => goesToBranch(other.run) && !shareBranch(run, other.run));
  if (working.length < (fitsBeside ? SIDE_BY_SIDE : 1)) return null;
  const names = listed(working.map((other) => other.run.id));
  return { reason: `It waits for ${fitsBeside ? "one of " : ""}${names}.`, behind: "working" };
}

function failingProvider({ retired, trouble }: Member): string | undefined {
  const failure = !retired && trouble?.kind === "failed" ? trouble.failure : undefined;
  return failure && providerFailures.includes(failure.failureKind) ? failure.provider : undefined;
}

/** One of its roles has no model anywhere else. */
function dependsOn({ settings }: Run, provider: string): boolean {
  return Object.values(settings.roles).some(({ models }) =>
    models.every((model) => model.startsWith(`${provider}/`)),
  );
}

function editsInPlace({ inPlace, workflow }: Run): boolean {
  return inPlace && changesFiles(workflow);
}

/** Follow-ups of one pull request all push to its branch. */
function shareBranch(one: Run, other: Run): boolean {
  if (one.settings.land !== "pr" || other.settings.land !== "pr" || !one.follows) return false;
  const branch = continuedBranch(one)?.branch;
  return (
    one.follows.id === other.follows?.id ||
    (branch !== undefined && branch === continuedBranch(other)?.branch)
  );
}

function goesToBranch({ settings, inPlace }: Run): boolean {
  return !landsInFiles(settings.land) && !inPlace;
}
