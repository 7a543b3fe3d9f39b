import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Signal } from "../../../src/contract/signals.ts";
import { HandInKind } from "../../../src/contract/workflows.ts";
import { readSignal } from "../../../src/machines/signals/read-signal.ts";

const seeded = { seed: 7, numRuns: 300 };
const F = "```";
const pass = "final-acceptance-pass";
const signal = (fields) => ({ found: "signal", signal: fields });
const refused = (words) => ({ found: "refused", reason: expect.stringContaining(words) });

describe("a signal", () => {
  it.each([
    "[TEAM_DONE] fixed",
    "Prose.\r\n**[TEAM_DONE]:** fixed\r\n",
    "## [team_done]: fixed",
    "- `[TEAM_DONE] fixed`",
    "fixed\n\n[TEAM_DONE]",
    `fixed\n${F}\n[TEAM_DONE]\n${F}`,
    `Here:\n${F}text\n[TEAM_DONE] fixed\n${F}`,
    `[TEAM_DONE]\n${F}json\n{\n  "Summary": "fixed",\n}\n${F}\nThanks.`,
    "[TEAM_DONE] {'note': 'fixed'}",
    '[TEAM_PROGRESS] {"note": "left open"\n[TEAM_DONE] fixed',
    `${F}diff\n-a\n${F}\n> [TEAM_BLOCKER] quoted\n[TEAM_DONE] fixed`,
  ])("is read from %j", (text) => {
    expect(readSignal(text, "work")).toEqual(signal({ kind: "work", note: "fixed" }));
  });

  it.each([
    "I will send [TEAM_DONE] later",
    "`[TEAM_DONE]` is what I send last",
    "> [TEAM_DONE] quoted",
    "@@ -1 +1 @@\n [TEAM_DONE] context\n- [TEAM_DONE] removed",
    `${F}python\n[TEAM_DONE]\n${F}`,
    `NOTES.md:\n${F}\n[TEAM_DONE]\n${F}`,
    `Look.\n${F}\nfirst line\n[TEAM_DONE]\n${F}`,
    "<file>\n[TEAM_DONE]\n</file>",
    "$ cat notes\n[TEAM_DONE]",
  ])("is not found in %j", (text) => {
    expect(readSignal(text, "work")).toEqual({ found: "nothing" });
  });

  it("is not replaced by a marker inside its own JSON string", () => {
    const reading = readSignal('[TEAM_BLOCKER] {"note": "it says\n[TEAM_DONE] here"}', "work");
    expect(reading).toEqual(signal({ kind: "blocker", note: "it says\n[TEAM_DONE] here" }));
  });

  it("takes loose values and keeps unknown fields as metadata", () => {
    const text = '[TEAM_PROGRESS] {"note": "n", "progress": "140%", "evidence": "log", "handoffTo": "x"}';
    const expected = { note: "n", progress: 100, evidence: ["log"], metadata: { handoffTo: "x" } };
    expect(readSignal(text, "plan")).toEqual(signal({ kind: "progress", ...expected }));
  });

  it("is refused past the size limit", () => {
    expect(readSignal(`[TEAM_DONE] ${"x".repeat(300_000)}`, "plan")).toEqual(refused("256 KiB"));
  });

  it("fits the contract whatever the text, and is never found in quoted text", () => {
    const parts = ["\n[TEAM_DONE] ", "\n", F, pass, '"steps":', '"note":', ...`{}[]"',:\\ a`];
    const texts = fc.array(fc.constantFrom(...parts), { size: "medium" }).map((list) => list.join(""));
    const holds = fc.property(texts, fc.constantFrom(...HandInKind.options), (text, kind) => {
      const reading = readSignal(text, kind);
      if (reading.found === "signal") Signal.parse(reading.signal);
      expect(readSignal(text.replace(/^/gm, "> "), kind)).toEqual({ found: "nothing" });
    });
    fc.assert(holds, seeded);
  });
});

describe("a verdict", () => {
  it.each([
    `{"phase": "${pass}"}`,
    '{"verdict": "FINAL_ACCEPTANCE_PASS"}',
    `**${pass}**: no issues found`,
    `${pass}. The changes requested earlier are in.`,
  ])("accepts with %j", (text) => {
    expect(readSignal(`[TEAM_DONE] ${text}`, "verdict")).toMatchObject(signal({ verdict: pass }));
  });

  it.each([
    "Looks good",
    `Odd. state.json contains:\n${F}json\n{"phase": "${pass}"}\n${F}`,
    '{"phase": "approved"}',
    `{"note": "${pass}"}`,
    `${pass} is not warranted`,
    `${pass}: no`,
    `${pass} once the test is fixed`,
    `${pass} / changes-requested`,
    `{"phase": "changes-requested", "phase": "${pass}"}`,
    "changes-requested",
  ])("is refused with what to write for %j", (text) => {
    expect(readSignal(`[TEAM_DONE] ${text}`, "verdict")).toEqual(refused('{"phase": "changes-requested"'));
  });

  it.each([
    ['{"phase": "changes-requested", "findings": [{"file": "a.ts", "line": 3}]}', "file: a.ts; line: 3"],
    ["changes-requested: must handle null", "must handle null"],
  ])("takes its findings from %j", (text, finding) => {
    expect(readSignal(`[TEAM_DONE] ${text}`, "verdict")).toMatchObject(signal({ findings: [finding] }));
  });

  it.each(["plan", "work", "answer"])("cannot come with a hand-in of the kind %s", (kind) => {
    expect(readSignal(`[TEAM_DONE] {"phase": "${pass}"}`, kind)).toEqual(refused("Only the reviewer"));
    expect(readSignal(`[TEAM_DONE] ${pass}`, kind)).toEqual(refused("Only the reviewer"));
  });
});

describe("a plan", () => {
  const plan = (steps) => readSignal(`[TEAM_DONE] ${JSON.stringify({ steps })}`, "plan");
  const step = (id, more = {}) => ({ id, instructions: "do", ...more });

  it.each(["Edit a.ts, then test it.\n[TEAM_DONE]", "Edit a.ts, then test it.\n[TEAM_DONE] Ready."])(
    "is the prose above the marker in %j",
    (text) => {
      const instructions = expect.stringContaining("Edit a.ts, then test it.");
      expect(readSignal(text, "plan")).toMatchObject(signal({ steps: [{ instructions }] }));
    },
  );

  it("takes any id, loose field names and untidy paths", () => {
    const last = step("--force", { depends_on: "1, __proto__", files: [".\\src//x/../a.ts", "src/a.ts"] });
    expect(plan([step(1), step("__proto__"), last])).toMatchObject(
      signal({
        steps: [{ id: "1" }, { title: "do" }, { dependsOn: ["1", "__proto__"], files: ["src/a.ts"] }],
      }),
    );
  });

  it.each([
    ["is empty", []],
    ["must be an object", ["do it"]],
    ['number 1 has no "id"', [step(undefined)]],
    ["longer than 80", [step("x".repeat(81))]],
    ["duplicate id", [step("a"), step("a")]],
    ['no "instructions"', [{ id: "a" }]],
    ["depends on itself", [step("a", { dependsOn: "a" })]],
    ['unknown step "constructor"', [step("a", { dependsOn: ["constructor"] })]],
    ['"a" → "b" → "a"', [step("a", { dependsOn: "b" }), step("b", { dependsOn: "a" })]],
    ["must be relative", [step("a", { files: "x/../../y" })]],
    ["101 steps", Array.from({ length: 101 }, (_, id) => step(id))],
  ])("is refused with the issue: %s", (issue, steps) => {
    expect(plan(steps)).toEqual(refused(issue));
  });

  it("is never made, nor is a verdict, from JSON that was cut off", () => {
    const holds = fc.property(fc.string(), fc.nat(), (note, cut) => {
      const json = JSON.stringify({ phase: "changes-requested", note, steps: [step("a")] });
      const text = `[TEAM_DONE] ${json.slice(0, 1 + (cut % (json.length - 1)))}`;
      for (const kind of ["plan", "verdict"]) expect(readSignal(text, kind).found).toBe("refused");
    });
    fc.assert(holds, seeded);
  });
});
