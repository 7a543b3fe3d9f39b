import { firstLines, oneLine, quote } from "../../../contract/text.ts";
import { usageFigures } from "../../../contract/usage-figures.ts";
import { evidenceOnChange } from "../../../machines/run/judgements.ts";
import type { Run } from "../../../machines/run/run.ts";
import type { Step } from "../../../machines/run/steps.ts";
import { listedTests } from "./checks.ts";

// The report's account of why the change is believed to work, and of how it was found.

const SHOWN_FAILURES = 5;

export function describeEvidence(run: Run): string[] {
  const evidence = evidenceOnChange(run);
  if (!evidence) return [];
  const { shown, eitherWay, changesCode, unknown } = evidence;
  const lines = [
    ["Failed before, and pass now", listedTests(shown.filter(({ weak }) => !weak))],
    ["Only failed to load or compile before, which is weaker", listedTests(shown.filter(({ weak }) => weak))],
    ["Pass with or without the change", listedTests(eitherWay)],
  ].flatMap(([label, tests]) => (tests ? `${label}: ${tests}` : []));
  const verdict =
    unknown ?? (changesCode && shown.length === 0 ? "No test shows that the change works." : []);
  const all = lines.concat(verdict);
  return all.length > 0 ? ["Evidence:", ...all.map((line) => `  ${line}`)] : [];
}

export function describeReproduction({ reproduction, end, steps }: Run): string[] {
  const failures = reproduction?.result?.failures ?? [];
  if (failures.length === 0) return [];
  const lines = failures.map(({ name, message }) => `${oneLine(name, 160)}: ${oneLine(message, 300)}`);

  return [
    "Before the fix, the tester's tests failed:",
    quote(firstLines(lines, SHOWN_FAILURES).join("\n")),
    end?.outcome === "accepted" ? "They were locked while it was made." : "",
    steps.some(({ reverted }) => reverted) ? "An implementer's edit to them was dropped." : "",
    ...steps.flatMap(describeDispute),
  ];
}

function describeDispute({ dispute, state, files, note }: Step): string[] {
  if (!dispute || state !== "merged") return [];
  return [
    `An implementer disputed them, and the tester ${files.length > 0 ? "changed" : "stood by"} them:`,
    quote(`Implementer: ${oneLine(dispute, 300)}\nTester: ${oneLine(note, 300)}`),
  ];
}

export function describeCandidates({ steps, selection }: Run): string[] {
  const lines = steps.flatMap((step) => describeCandidate(step, selection?.reason ?? ""));
  return lines.length > 0 ? ["Candidates:", ...lines] : [];
}

export function describeEscalations({ escalations = [] }: Run): string[] {
  return escalations.map(
    ({ role, model, round }) =>
      `In round ${round}, ${model} took over as ${role}, since the same tests kept failing.`,
  );
}

function describeCandidate({ candidate, worker, model }: Step, reason: string): string[] {
  if (!candidate) return [];
  const { label, state, why, usage } = candidate;
  const facts = [worker, model, ...(usage ? usageFigures(usage) : [])].filter(Boolean).join(", ");
  const fate = {
    won: `won. ${reason}`,
    dropped: why ? `was dropped. ${why}` : "passed, and was not chosen.",
    open: "was not judged.",
  }[state];
  return [`  ${label} (${facts}) ${oneLine(fate, 600)}`];
}
