import { z } from "zod";
import { ReportedProgress, type Signal, type SignalReading } from "../../contract/signals.ts";
import { clip, quote } from "../../contract/text.ts";
import { HandInKind } from "../../contract/workflows.ts";
import type { Outputs } from "../commands.ts";
import { readSignal } from "../signals/read-signal.ts";
import { hasWrittenCall } from "../signals/written-call.ts";
import { markPromptReceived } from "./generations.ts";
import { loseSession } from "./membership.ts";
import { fallbackOf } from "./recovery.ts";
import { act, actOn, type HandIn, noLoops, type Worker, when } from "./worker.ts";

// What the end of a generation means, unless the provider failed: that is in recovery.ts.

const MAX_EVIDENCE = 20;
const MAX_REMINDERS = 1;
const MAX_GO_ONS = 3;
const MAX_RESTARTS = 8;
const MAX_TRUNCATIONS = 2;
const REMEMBERED_TURNS = 20;

/** The answers that a blocker offers. */
const Options = z.array(z.string().trim().min(1)).min(1);

const WRITTEN_CALL =
  "The last message has a tool call written as text. It never ran: only a call through the tool interface does.";

export const guards = {
  nudgeWaits: when((worker) => worker.nudged && worker.ending?.kind === "finished"),
  acceptedTheWork: when((worker) => {
    const signal = handInOf(worker);
    return signal?.kind === "verdict" && signal.verdict === "final-acceptance-pass";
  }),
  handedIn: when((worker) => handInOf(worker) !== undefined),
  askedForHelp: when((worker) => signalOf(worker)?.kind === "blocker"),
  mayGoOn: when((worker) => signalOf(worker) !== undefined && worker.loops.goOns < MAX_GO_ONS),
  mayBeReminded: when(
    (worker) =>
      worker.ending?.kind === "finished" && !signalOf(worker) && worker.loops.reminders < MAX_REMINDERS,
  ),
  mayWriteLess: when(
    ({ ending, loops }) =>
      ending?.kind === "failed" &&
      ending.failure.kind === "output_limit" &&
      loops.truncations < MAX_TRUNCATIONS,
  ),
  mayBeCorrected: when(({ ending, loops }) => ending?.kind === "repeated" && loops.repeats === 0),
  /** Prompts have not helped. Another model may, and so may a session whose history does not invite the same loop. */
  mayStartAfresh: when((worker) => {
    const { ending, loops, endedAt } = worker;
    const hasNextModel = fallbackOf(worker, endedAt) !== undefined;
    return ending?.kind === "repeated"
      ? hasNextModel || loops.repeats === 1
      : ending?.kind === "finished" && hasNextModel;
  }),
  mayRestart: when(
    ({ ending, loops }) =>
      ["interrupted", "taken_over", "withdrawn", "gone"].includes(ending?.kind ?? "") &&
      loops.restarts < MAX_RESTARTS,
  ),
};

export const actions = {
  keepSignal: actOn("signal", (worker, { reading }, out) => keep(worker, reading, out)),

  closeGeneration: actOn("turn.ended", (worker, { outcome }, out) => {
    if (outcome.kind === "finished") {
      markPromptReceived(worker);
      keep(worker, readSignal(outcome.text, worker.assignment?.handIn ?? "work"), out);
      if (worker.reading.found === "nothing" && outcome.text.trim())
        worker.lastNote = clip(outcome.text.trim(), 2000);
      if (worker.reading.found === "nothing" && hasWrittenCall(outcome.text))
        keep(worker, { found: "refused", reason: WRITTEN_CALL }, out);
    }
    if ("calls" in outcome && outcome.calls) noteProgress(worker, outcome.calls);
    if (outcome.kind === "gone") loseSession(worker);
    // The text has been read, and the journal keeps it.
    worker.ending = outcome.kind === "finished" ? { kind: "finished", text: "" } : outcome;
    worker.endedAt = out.now;
    worker.turn = null;
    worker.trouble = null;
  }),

  handIn: act((worker, out) => {
    const { assignment, alias, runId } = worker;
    const signal = handInOf(worker);
    if (!assignment || !signal) return;
    out.tell<"run">(runId, { type: "worker.done", alias, assignmentId: assignment.id, signal });
    worker.assignment = null;
    worker.followUp = null;
  }),

  ask: act((worker) => {
    const signal = signalOf(worker);
    if (signal?.kind !== "blocker") return;
    const text = [signal.note, ...(signal.evidence ?? [])].join("\n").trim();
    worker.trouble = {
      kind: "asked",
      text: text || "It signalled a blocker and gave no reason.",
      options: Options.safeParse(signal.metadata?.options).data,
    };
  }),

  tellToGoOn: act((worker) => {
    worker.loops.goOns += 1;
    worker.followUp = { kind: "go_on" };
  }),

  remind: act((worker) => {
    worker.loops.reminders += 1;
    worker.followUp = { kind: "reminder", reason: whatWasWrong(worker.reading) };
  }),

  askForLess: act((worker) => {
    worker.loops.truncations += 1;
    worker.followUp = { kind: "truncated" };
  }),

  correct: act((worker) => {
    worker.loops.repeats += 1;
    worker.followUp = { kind: "repeated", what: repeatedCalls(worker) };
  }),

  startAfresh: act((worker, out) => {
    const { alias, runId, loops, assignment } = worker;
    const reason = whyStuck(worker);
    worker.model = fallbackOf(worker, worker.endedAt) ?? worker.model;
    worker.loops = { ...noLoops, waits: loops.waits, repeats: loops.repeats && loops.repeats + 1 };
    worker.followUp = assignment?.followUp ?? { kind: "restarted" };
    loseSession(worker);
    out.tell<"run">(runId, { type: "worker.restarted", alias, reason, model: worker.model });
  }),

  countRestart: act((worker) => {
    worker.loops.restarts += 1;
  }),

  giveUp: act((worker) => {
    worker.trouble = { kind: "stuck", reason: whyStuck(worker) };
  }),
};

/** The last signal of a turn counts, whether it came in the reply or through `relay_room_send`. */
function keep(worker: Worker, reading: SignalReading, out: Outputs): void {
  if (reading.found === "nothing") return;
  worker.reading = reading;
  if (reading.found === "refused")
    out.note("signal.refused", { alias: worker.alias, reason: reading.reason });
  else keepReport(worker, reading.signal);
}

/** A field stands until a later signal gives it anew. A hand-in ends the phase that came before it. */
function keepReport(worker: Worker, signal: Signal): void {
  if (signal.note) worker.lastNote = clip(signal.note, 2000);
  const given = ReportedProgress.parse(signal);
  const isHandIn = HandInKind.safeParse(signal.kind).success;
  const before = isHandIn ? { evidence: worker.selfReport?.evidence } : worker.selfReport;
  const phase = signal.kind === "verdict" ? signal.verdict : (given.phase ?? before?.phase);
  worker.selfReport = {
    phase: phase && clip(phase, 200),
    progress: given.progress ?? before?.progress,
    evidence: (given.evidence ?? before?.evidence)?.slice(0, MAX_EVIDENCE).map((each) => clip(each, 500)),
  };
}

/** A turn with new tool calls resets the counts of reminders. One that only repeats an earlier turn's calls does not. */
function noteProgress(worker: Worker, calls: string): void {
  if (worker.calls.includes(calls)) return;
  worker.calls = [...worker.calls, calls].slice(-REMEMBERED_TURNS);
  worker.loops = { ...worker.loops, reminders: 0, goOns: 0, truncations: 0 };
}

function repeatedCalls({ ending }: Worker): string {
  return ending?.kind === "repeated" ? clip(ending.what, 300) : "";
}

function signalOf({ ending, reading }: Worker): Signal | undefined {
  return ending?.kind === "finished" && reading.found === "signal" ? reading.signal : undefined;
}

function handInOf(worker: Worker): HandIn | undefined {
  const signal = signalOf(worker);
  return HandInKind.safeParse(signal?.kind).success ? (signal as HandIn) : undefined;
}

function whatWasWrong(reading: SignalReading): string {
  return reading.found === "refused" ? reading.reason : "No line of the last message began with a marker.";
}

function whyStuck(worker: Worker): string {
  switch (worker.ending?.kind) {
    case "finished":
      return signalOf(worker)
        ? `It was told ${MAX_GO_ONS} times to go on, and still only reports progress.`
        : `It gave no valid signal, even after a reminder. ${whatWasWrong(worker.reading)}`;
    case "refused":
      return "A user rejected its permission request or dismissed its question, which ended its turn.";
    case "repeated":
      return `It kept making the same tool calls with the same results:\n${quote(repeatedCalls(worker))}`;
    case "looped":
      return "Its turn would not end by itself, so it was stopped.";
    case "never_started":
      return `OpenCode did not start its turn: ${worker.ending.reason}`;
    default:
      return `Its turn was cut short ${MAX_RESTARTS + 1} times.`;
  }
}
