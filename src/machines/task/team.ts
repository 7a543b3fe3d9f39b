import type { TaskState } from "../../contract/tasks.ts";
import { quote } from "../../contract/text.ts";
import type { Outputs } from "../commands.ts";
import { type Answer, act, actOn, type RunProgress, type Task, when } from "./task.ts";
import { announce, finishArtifact } from "./updates.ts";

// A team's task mirrors its run.

type Phase = RunProgress["phase"];

/** The whole message, so that "yes, but change step 2" sends the plan back. */
const APPROVAL = /^\W*(approved?|yes|ok|okay|lgtm)\W*$/i;

/** What a task tells its run when the caller cancels. */
export const CANCEL_BY_CALLER = { type: "intervene.cancel", by: "peer" } as const;

const stateOfPhase: Record<Phase, TaskState> = {
  working: "working",
  reviewing: "working",
  asking: "input-required",
  held: "input-required",
  awaitingPerson: "auth-required",
  accepted: "completed",
  failed: "failed",
  canceled: "canceled",
};

const runIs = (...phases: Phase[]): ReturnType<typeof when> =>
  when((task) => phases.some((each) => each === phaseOf(task)));

export const guards = {
  followsRun: when((task) => task.run !== null),
  runIsReviewing: runIs("reviewing"),
  runAsksCaller: runIs("asking"),
  runAwaitsUser: runIs("awaitingPerson"),
  runIsHeld: runIs("held"),
  runWasAccepted: runIs("accepted"),
  runFailed: runIs("failed"),
  runWasCanceled: runIs("canceled"),
};

export const actions = {
  takeRunProgress: actOn("run.changed", (task, { news, artifacts = [] }, out) => {
    task.run = news;
    task.sessionID = news.managerSessionID;
    task.opening = null;
    if (task.question && !news.atWork.includes(task.question.alias)) task.question = null;
    for (const artifact of artifacts) finishArtifact(task, out, artifact);
  }),

  takeQuestion: actOn("run.asked", (task, { alias, text }) => {
    task.question = { alias, text };
  }),

  closeQuestion: act((task) => {
    if (isQuestionOpen(task)) task.question = null;
  }),

  announceRun: act(announceRun),

  cancelRun: act(({ runId }, out) => {
    if (runId !== null) out.tell<"run">(runId, CANCEL_BY_CALLER);
  }),
};

/** What a plain message from the caller does to the run now. */
export function answerFor(task: Task): Answer | undefined {
  if (isQuestionOpen(task)) return { action: "nudge", targetAlias: task.question?.alias };
  return task.run?.answer;
}

/** Any words but a plain yes send a plan back. */
export function impliedBy(note: string, answer: Answer): Answer {
  return answer.action === "approve" && !APPROVAL.test(note) ? { action: "unblock" } : answer;
}

/** Whatever stops the run comes before a question that does not. */
function isQuestionOpen({ question, run }: Task): boolean {
  return question !== null && run !== null && stateOfPhase[run.phase] === "working";
}

function phaseOf(task: Task): Phase | undefined {
  return isQuestionOpen(task) ? "asking" : task.run?.phase;
}

function announceRun(task: Task, out: Outputs): void {
  const { run, question } = task;
  if (question && isQuestionOpen(task))
    announce(task, out, {
      state: "input-required",
      text: `${question.alias} asks:\n${quote(question.text)}`,
    });
  else if (run) announce(task, out, { state: stateOfPhase[run.phase], text: run.text, failure: run.failure });
}
