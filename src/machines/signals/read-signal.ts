import { limits } from "../../contract/limits.ts";
import type { Role } from "../../contract/roles.ts";
import type { Signal, SignalReading } from "../../contract/signals.ts";
import { Fields, listOf, textOf } from "./fields.ts";
import { findSignal, type WrittenSignal } from "./find-signal.ts";
import { parseObject } from "./json-object.ts";
import { readPlan } from "./read-plan.ts";
import { howToGiveVerdict, readVerdict, splitLeadingVerdict, verdictNamed } from "./read-verdict.ts";

type Reading = Signal | { reason: string };

const acceptanceAsField =
  /[{,]\s*["']?(?:phase|verdict|status)["']?\s*:\s*["']?final[-_ ]?acceptance[-_ ]?pass/i;

const denial = /^[^\p{L}\p{N}]*(?:none|no|not|nothing|n\/a|false|null)(?![-_./]?[\p{L}\p{N}])/iu;

/** Reads the last signal in a worker's text. Takes linear time and never throws. */
export function readSignal(text: string, role: Role): SignalReading {
  const written = findSignal(text);
  if (!written) return { found: "nothing" };
  const reading = isTooLong(text)
    ? { reason: `The message is over ${limits.textBytes / 1024} KiB. Send a shorter one.` }
    : readWritten(written, role);
  return "reason" in reading ? { found: "refused", ...reading } : { found: "signal", signal: reading };
}

function isTooLong(text: string): boolean {
  return new TextEncoder().encode(text).length > limits.textBytes;
}

function readWritten(written: WrittenSignal, role: Role): Reading {
  const { marker, json } = written;
  const parsed = json ? parseObject(json.source, json.extent) : { value: {} };
  if (role !== "reviewer" && claimsAcceptance(written, "value" in parsed ? parsed.value : undefined)) {
    return {
      reason: `Only the reviewer accepts work. As the ${role}, send [TEAM_${marker}] without final-acceptance-pass.`,
    };
  }
  if ("issue" in parsed) {
    if (marker === "DONE" && role !== "implementer") {
      return { reason: `The JSON after [TEAM_DONE] ${parsed.issue}. Send the whole signal again.` };
    }
    // Nothing is decided from the fields of the other signals, so their words serve as they stand.
    return readFields({ ...written, after: `${written.after}\n${json?.source}`.trim() }, new Fields(), role);
  }
  const fields = new Fields(parsed.value);
  const reading = readFields(written, fields, role);
  const metadata = fields.rest();
  return metadata && "kind" in reading ? { ...reading, metadata } : reading;
}

function claimsAcceptance({ after, json }: WrittenSignal, object: object | undefined): boolean {
  if (splitLeadingVerdict(after).verdict === "final-acceptance-pass") return true;
  if (!object) return acceptanceAsField.test(json?.source ?? "");
  const stated = new Fields(object).takeAll("phase", "verdict", "status");
  return stated.some((value) => verdictNamed(value) === "final-acceptance-pass");
}

function readFields(written: WrittenSignal, fields: Fields, role: Role): Reading {
  const stated = textOf(fields.take("note", "summary"));
  if (written.marker === "DONE" && role === "reviewer") return readReview(written, fields, stated);

  const note = stated || wordsOf(written.after) || written.before;
  switch (written.marker) {
    case "READY":
      return { kind: "ready", note };
    case "PROGRESS":
      return { kind: "progress", note, ...phase(fields), ...progress(fields), ...list(fields, "evidence") };
    case "BLOCKER":
      return { kind: "blocker", note, ...phase(fields), ...list(fields, "evidence") };
    case "DONE":
      if (role === "planner") return readPlanning(written, fields, note);
      return { kind: "work", note, ...list(fields, "evidence"), ...list(fields, "deliverables") };
  }
}

function readPlanning({ before }: WrittenSignal, fields: Fields, note: string): Reading {
  // A plan above "[TEAM_DONE] The plan is ready." must not be lost to that remark.
  const text = before.length > note.length ? `${before}\n\n${note}` : note;
  const plan = readPlan(fields.take("steps"), text);
  return "reason" in plan
    ? plan
    : { kind: "plan", note, steps: plan.steps, fixes: listOf(fields.take("fixes")).filter(namesCheck) };
}

/** With one failing check any entry declares it, so "none" or "N/A (it is unrelated)" must not count as one. */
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
    return { kind: "verdict", note, verdict, findings };
  if (!note) return { reason: `You requested changes without saying which. ${howToGiveVerdict}` };
  const pointsUp = before !== "" && note !== before && /\babove\b/i.test(note);
  return { kind: "verdict", note, verdict, findings: pointsUp ? [before, note] : [note] };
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
