import { limits } from "../../contract/limits.ts";
import type { RemovedTest, Signal, SignalReading } from "../../contract/signals.ts";
import { clip } from "../../contract/text.ts";
import type { HandInKind } from "../../contract/workflows.ts";
import { Fields, listOf, textOf } from "./fields.ts";
import { findSignal, type WrittenSignal } from "./find-signal.ts";
import { parseObject } from "./json-object.ts";
import { readPlan } from "./read-plan.ts";
import { howToGiveVerdict, readVerdict, splitLeadingVerdict, verdictNamed } from "./read-verdict.ts";

type Reading = Signal | { reason: string };

const LONGEST_COMMIT_MESSAGE = 4000;

const acceptanceAsField =
  /[{,]\s*["']?(?:phase|verdict|status)["']?\s*:\s*["']?final[-_ ]?acceptance[-_ ]?pass/i;

const denial = /^[^\p{L}\p{N}]*(?:none|no|not|nothing|n\/a|false|null)(?![-_./]?[\p{L}\p{N}])/iu;

/** Reads the last signal in a worker's text. Takes linear time and never throws. */
export function readSignal(text: string, expected: HandInKind): SignalReading {
  const written = findSignal(text);
  if (!written) return { found: "nothing" };
  const reading = isTooLong(text)
    ? { reason: `The message is over ${limits.textBytes / 1024} KiB. Send a shorter one.` }
    : readWritten(written, expected);
  return "reason" in reading ? { found: "refused", ...reading } : { found: "signal", signal: reading };
}

function isTooLong(text: string): boolean {
  return new TextEncoder().encode(text).length > limits.textBytes;
}

function readWritten(written: WrittenSignal, expected: HandInKind): Reading {
  const { marker, json } = written;
  const parsed = json ? parseObject(json.source, json.extent) : { value: {} };
  if (expected !== "verdict" && claimsAcceptance(written, "value" in parsed ? parsed.value : undefined)) {
    return {
      reason: `Only the reviewer accepts work. Send [TEAM_${marker}] without final-acceptance-pass.`,
    };
  }
  if ("issue" in parsed) {
    if (marker === "DONE" && expected !== "work" && expected !== "answer") {
      return { reason: `The JSON after [TEAM_DONE] ${parsed.issue}. Send the whole signal again.` };
    }
    // Nothing is decided from the fields of the other signals, so their words serve as they stand.
    return readFields(
      { ...written, after: `${written.after}\n${json?.source}`.trim() },
      new Fields(),
      expected,
    );
  }
  const fields = new Fields(parsed.value);
  const reading = readFields(written, fields, expected);
  const metadata = fields.rest();
  return metadata && "kind" in reading ? { ...reading, metadata } : reading;
}

function claimsAcceptance({ after, json }: WrittenSignal, object: object | undefined): boolean {
  if (splitLeadingVerdict(after).verdict === "final-acceptance-pass") return true;
  if (!object) return acceptanceAsField.test(json?.source ?? "");
  const stated = new Fields(object).takeAll("phase", "verdict", "status");
  return stated.some((value) => verdictNamed(value) === "final-acceptance-pass");
}

function readFields(written: WrittenSignal, fields: Fields, expected: HandInKind): Reading {
  const stated = textOf(fields.take("note", "summary"));
  if (written.marker === "DONE" && expected === "verdict") return readReview(written, fields, stated);

  const note = stated || wordsOf(written.after) || written.before;
  switch (written.marker) {
    case "READY":
      return { kind: "ready", note };
    case "PROGRESS":
      return { kind: "progress", note, ...phase(fields), ...progress(fields), ...list(fields, "evidence") };
    case "BLOCKER":
      return { kind: "blocker", note, ...phase(fields), ...list(fields, "evidence") };
    case "DONE":
      if (expected === "plan") return readPlanning(written, fields, note);
      if (expected === "answer") return readAnswer(written, fields.take("answer"), stated);
      if (expected === "tests")
        return { kind: "tests", note, reproduced: !denial.test(textOf(fields.take("reproduced"))) };
      if (expected === "choice") return readChoice(fields.take("choice", "candidate", "winner"), note);
      return {
        kind: "work",
        note,
        ...list(fields, "evidence"),
        ...list(fields, "deliverables"),
        ...removed(fields),
        ...dispute(fields, note),
        ...commit(fields),
        ...(textOf(fields.take("unchanged")) === "true" && { unchanged: true }),
      };
  }
}

/** An answer may stand above the marker, after it, or in a field. None of it may be lost. */
function readAnswer({ before, after }: WrittenSignal, field: unknown, stated: string): Reading {
  const given = field === true ? "" : textOf(field);
  // Words that only lead up to a longer answer are no part of it.
  const parts = [before.length > given.length ? before : "", wordsOf(after), given || stated];
  const note = [...new Set(parts)].filter(Boolean).join("\n\n");
  return note ? { kind: "answer", note } : { reason: "The answer is empty. Write it above [TEAM_DONE]." };
}

/** Takes "b", "Candidate B" and "B: it is smaller". A letter in the middle of prose may name a loser. */
function readChoice(field: unknown, note: string): Reading {
  const letter = /^\W*(?:candidate\W*)?([a-z])(?:\W*$|\s*[:.,(-])/i.exec(textOf(field) || note)?.[1];
  return { kind: "choice", note, choice: letter?.toUpperCase() ?? "" };
}

function dispute(fields: Fields, note: string): { dispute?: string } {
  const value = fields.take("dispute");
  const text = value === true ? note : textOf(value);
  return wordsOf(text) && !/^\W*(?:none|no|n\/a|false|null)\W*$/i.test(text) ? { dispute: text } : {};
}

/** Takes a text, a list of paragraphs, or an object with a subject and a body. A hash, a "none" or a flag is no message. */
function commit(fields: Fields): { commit?: string } {
  const value = fields.take("commitMessage", "commit");
  const parts = new Fields(typeof value === "object" && value ? value : {});
  const named = [parts.take("subject", "title", "message"), parts.take("body")];
  const [subject = "", ...body] = listOf(named[0] ? named : value)
    .join("\n\n")
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .trim()
    .split("\n");
  if (!wordsOf(subject) || /^\W*(?:none|no|n\/a|false|true|null|[0-9a-f]{7,})\W*$/i.test(subject)) return {};
  return { commit: clip(`${subject.trim()}\n\n${body.join("\n").trim()}`.trim(), LONGEST_COMMIT_MESSAGE) };
}

function readPlanning(written: WrittenSignal, fields: Fields, note: string): Reading {
  const { before } = written;
  const [steps, answer] = [fields.take("steps"), fields.take("answer")];
  if (answer && listOf(steps).length === 0) return readAnswer(written, answer, "");
  // A plan above "[TEAM_DONE] The plan is ready." must not be lost to that remark.
  const text = before.length > note.length ? `${before}\n\n${note}` : note;
  const plan = readPlan(steps, text);
  return "reason" in plan
    ? plan
    : { kind: "plan", note, steps: plan.steps, fixes: listOf(fields.take("fixes")).filter(namesCheck) };
}

/** If only one check fails, any entry in `fixes` counts as that check. So "none" and "N/A (it is unrelated)" are dropped. */
function namesCheck(fix: string): boolean {
  return wordsOf(fix) !== "" && !denial.test(fix);
}

function readReview({ before, after, json }: WrittenSignal, fields: Fields, stated: string): Reading {
  const reading = readVerdict(fields.takeAll("phase", "verdict"), after, json?.source ?? "");
  if ("reason" in reading) return reading;

  const { verdict } = reading;
  const note = stated || wordsOf(splitLeadingVerdict(after).rest) || before;
  const findings = listOf(fields.take("findings"));
  if (verdict === "final-acceptance-pass" || findings.length > 0)
    return { kind: "verdict", note, verdict, findings, ...consented(fields), ...commit(fields) };
  if (!note) return { reason: `You requested changes without saying which. ${howToGiveVerdict}` };
  const pointsUp = before !== "" && note !== before && /\babove\b/i.test(note);
  return { kind: "verdict", note, verdict, findings: pointsUp ? [before, note] : [note] };
}

/** Takes `{"name": "reason"}`, or a list of objects with those two fields. */
function removed(fields: Fields): { removedTests?: RemovedTest[] } {
  const removedTests = removedTestsIn(fields.take("removedTests"));
  return removedTests.length > 0 ? { removedTests } : {};
}

function consented(fields: Fields): { removedTests?: string[] } {
  const removedTests = removed(fields).removedTests?.map(({ name }) => name);
  return removedTests ? { removedTests } : {};
}

function removedTestsIn(value: unknown): RemovedTest[] {
  if (Array.isArray(value)) return value.flatMap(removedTestsIn);
  if (typeof value !== "object" || value === null) return listOf(value).map((name) => ({ name, reason: "" }));
  const fields = new Fields(value);
  const name = textOf(fields.take("name", "test"));
  if (name) return [{ name, reason: textOf(fields.take("reason", "why")) }];
  return Object.entries(value).map(([key, reason]) => ({ name: key, reason: textOf(reason) }));
}

/** A full stop or a tick after the marker is no note. */
function wordsOf(prose: string): string {
  return /[\p{L}\p{N}]/u.test(prose) ? prose : "";
}

function phase(fields: Fields): { phase?: string } {
  const text = textOf(fields.take("phase"));
  return text ? { phase: text } : {};
}

function progress(fields: Fields): { progress?: number } {
  const percent = Number.parseFloat(textOf(fields.take("progress")));
  return Number.isNaN(percent) ? {} : { progress: Math.min(100, Math.max(0, percent)) };
}

function list(fields: Fields, name: "evidence" | "deliverables"): Partial<Record<typeof name, string[]>> {
  const items = listOf(fields.take(name));
  return items.length > 0 ? { [name]: items } : {};
}
