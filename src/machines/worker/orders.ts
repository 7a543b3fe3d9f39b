import type { Note } from "../../contract/briefs.ts";
import { Authority } from "../../contract/interventions.ts";
import { forgetSession } from "./membership.ts";
import { chooseModel } from "./recovery.ts";
import { act, actOn, noLoops, type Worker, when, whenOn } from "./worker.ts";

// What the run tells a worker to do: assignments, and the interventions that it passes on.

const MAX_NOTES = 20;

export const guards = {
  hasAssignment: when((worker) => worker.assignment !== null),
  isHeld: when((worker) => worker.holds.length > 0),
  movesElsewhere: whenOn("assign", (worker, { directory }) => directory !== worker.directory),
  interrupts: whenOn("nudge", (_, { interrupt }) => interrupt),
  /** An amendment may answer the worker's question, so it ends that wait. It does not end a wait for a provider. */
  amendmentInterrupts: when((worker) => worker.turn !== null || needsAnswer(worker)),
  hasQuestionOpen: when(({ trouble }) => trouble?.kind === "asked"),
  isStuck: when(({ trouble }) => trouble?.kind === "stuck"),
  hasResumeTime: when(({ trouble }) => trouble?.kind === "failed" && trouble.resumeAt !== undefined),
  hasFailed: when(({ trouble }) => trouble?.kind === "failed"),
};

export const actions = {
  takeAssignment: actOn("assign", (worker, { assignment, directory, cooldowns, notes, model }, out) => {
    // A session is bound to the directory in which it was created.
    if (directory !== worker.directory) forgetSession(worker);
    worker.directory = directory;
    if (assignment.id !== worker.briefed) Object.assign(worker, { heard: [], selfReport: undefined });
    worker.assignment = assignment;
    worker.followUp = assignment.followUp ?? null;
    worker.loops = noLoops;
    worker.cooldowns = { ...worker.cooldowns, ...cooldowns };
    for (const note of notes) addNote(worker, note);
    chooseModel(worker, out.now, model);
  }),

  keepNote: actOn("note", (worker, { note }) => addNote(worker, note)),

  takeNudge: actOn("nudge", (worker, { note }) => {
    addNote(worker, note);
    worker.nudged = true;
    worker.loops = noLoops;
  }),

  takeAmendment: actOn("amend", (worker, { amendments }) => {
    const { assignment, briefed } = worker;
    worker.briefed = null;
    if (!assignment) return;
    assignment.brief.amendments = amendments;
    if (briefed === assignment.id) worker.followUp = { kind: "amended" };
    if (needsAnswer(worker)) worker.trouble = null;
    worker.loops = noLoops;
  }),

  answerWithNotes: act((worker) => {
    if (worker.followUp?.kind === "interrupted") worker.followUp = null;
  }),

  startOver: actOn("retry", (worker, { model, note }, out) => {
    if (note) addNote(worker, note);
    worker.briefed = null;
    worker.followUp = worker.assignment?.followUp ?? null;
    worker.loops = noLoops;
    chooseModel(worker, out.now, model);
  }),

  hold: actOn("hold", (worker, { by }) => {
    worker.holds = [...new Set([...worker.holds, by])];
  }),

  release: actOn("release", (worker, { holders }) => {
    worker.holds = worker.holds.filter((holder) => !holders.includes(holder));
  }),

  dropAssignment: act((worker) => {
    worker.assignment = null;
    worker.trouble = null;
  }),
};

function needsAnswer({ trouble }: Worker): boolean {
  return trouble?.kind === "asked" || trouble?.kind === "stuck";
}

/** A teammate that chatters cannot grow a prompt without bound. The room keeps every message. */
function addNote(worker: Worker, note: Note): void {
  if (worker.notes.length < MAX_NOTES || Authority.safeParse(note.from).success) worker.notes.push(note);
}
