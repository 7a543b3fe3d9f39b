import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { changesBetween } from "../../../src/cli/views/changes.ts";
import { frameOf } from "../../../src/cli/views/frame.ts";
import { diffLines, reportLines, wayOnLines } from "../../../src/cli/views/outcome.ts";
import { progressOn } from "../../../src/cli/views/progress.ts";
import { accepted, blocked, item, recorder, startedAt, status, worker } from "../doubles.ts";

const { colors } = recorder();
const canvas = { colors, width: 80, now: startedAt + 12_000 };
const colorCode = new RegExp(`${"\x1b"}\\[\\d+m`);

describe("the frame", () => {
  test("shows the stage, each worker's state, model and cost, the steps and the checks", () => {
    expect(frameOf(status(), canvas)).toEqual([
      "run-1  Fix the sum",
      "✓ plan ─ ● implement ─ ○ check ─ ○ review ─ ○ land",
      "12 s · $0.50 · 2,000 tokens",
      "",
      "Workers",
      "  planner      ✓ done      acme/large  $0.25    One step.",
      "  implementer  ● working   acme/large  $0.25",
      "",
      "Steps",
      "  ● working   Add instead of subtracting  implementer",
      "",
      "Checks",
      "  ○ pending   npm test",
    ]);
  });

  test("says what needs attention, and what to do", () => {
    const lines = frameOf(blocked("budget", [item("budget", "extend")]), canvas);
    expect(lines[1]).toBe("! blocked");
    expect(lines.slice(-3)).toEqual([
      "Needs attention",
      "  ! The reason of budget.",
      "    The advice on budget.",
    ]);
  });

  test.each([30, 80])("fits %i columns, with wide characters too", (width) => {
    const long = "日本語 wide words ".repeat(30);
    const run = blocked("workers", [item("blocker", "unblock", { reason: long, advice: long })], {
      task: long,
      workers: [worker("planner", { lastNote: long })],
    });
    expect(Math.max(...frameOf(run, { ...canvas, width }).map((line) => stringWidth(line)))).toBe(width);
  });

  test("keeps a live plan of 100 steps on one screen, with those that are being worked on", () => {
    const stateOf = (index) => (index < 70 ? "merged" : index === 90 ? "working" : "waiting");
    const steps = Array.from({ length: 100 }, (_, index) => ({
      id: `${index}`,
      title: `Step ${index}`,
      state: stateOf(index),
    }));
    const lines = frameOf(status({ steps }), { ...canvas, live: true });
    expect(lines.length).toBeLessThan(24);
    expect(lines.join("\n")).toMatch(/working +Step 90\n {2}and 94 more; 70 of 100 are merged/);
  });
});

describe("plain lines", () => {
  test("tell only what has changed", () => {
    const after = status({
      state: { done: "reviewing" },
      round: 1,
      workers: [status().workers[0], worker("implementer", { state: "done", lastNote: "Added." })],
      checks: [{ command: "npm test", status: "passed" }],
    });
    expect(changesBetween(status(), after)).toEqual([
      "  implementer done on acme/large ($0.25): Added.",
      "  check passed: npm test",
      "Stage: reviewing (rework 1 of 3)",
    ]);
  });

  test("do not repeat a worker for a cost that grew", () => {
    const spent = (cost) => status({ workers: [worker("planner", { usage: { cost, tokens: 1 } })] });
    expect(changesBetween(spent(1), spent(2))).toEqual([]);
  });
});

describe("progress", () => {
  const shownOn = (printer) => {
    const progress = progressOn(printer);
    progress.show(status());
    progress.show(accepted());
    progress.finish();
    return printer.written();
  };

  test("is redrawn in colour on a terminal", () => {
    const written = shownOn(recorder({ columns: 80 }));
    expect(written).toContain("\x1b[2K");
    expect(written).toMatch(colorCode);
  });

  test("has no colour under NO_COLOR", () => {
    const written = shownOn(recorder({ columns: 80, env: { NO_COLOR: "1" } }));
    expect(written).toContain("✓ accepted");
    expect(written).not.toMatch(colorCode);
  });

  test.each([{}, { columns: 80, env: { TERM: "dumb" } }])("is plain lines on %j", (where) => {
    const written = shownOn(recorder(where));
    expect(written).toMatch(/^Stage: implementing$[\s\S]*^Stage: accepted$/m);
    expect(written).toBe(stripVTControlCharacters(written));
  });
});

describe("the way on", () => {
  test.each([
    [item("plan_approval", "approve"), ["intervene run-1 approve", "resume run-1"]],
    [item("permission", "answer", { targetAlias: "implementer" }), ["resume run-1 --auto"]],
    [item("provider_failure", "wait"), ["resume run-1 --wait"]],
    [item("paused", "resume"), ["resume run-1"]],
    [
      item("blocker", "unblock", { targetAlias: "planner" }),
      ['intervene run-1 unblock --target planner --note "<your answer>"', "resume run-1"],
    ],
  ])("from $kind is its reason and commands", (attention, commands) => {
    const lines = wayOnLines(blocked("workers", [attention]), colors);
    expect(lines).toContain(attention.reason);
    expect(lines.slice(lines.indexOf("To go on:") + 1)).toEqual(
      commands.map((each) => `  team-relay ${each}`),
    );
  });
});

test("every view shows terminal escapes as text", () => {
  const text = "\x1b[2J\x9b\r";
  const changes = { files: [], fileCount: 1, affectChecks: [], patchFile: "", diff: `+${text}.` };
  const run = blocked(
    "workers",
    [item("blocker", "unblock", { reason: text, advice: text, targetAlias: text })],
    {
      task: text,
      workers: [worker(text, { role: "planner", state: "done", lastNote: text, model: text })],
      steps: [{ id: text, title: text, state: "merged", worker: text }],
      checks: [{ command: text, status: "failed", output: text }],
      detail: { findings: [text], report: text, changes },
    },
  );
  const views = [
    frameOf(run, canvas),
    changesBetween(undefined, run),
    ...[wayOnLines, reportLines, diffLines].map((view) => view(run, colors)),
  ];
  for (const lines of views) {
    expect(lines.join("")).toContain("\\x1b[2J\\x9b\\x0d");
    expect(lines.join("")).not.toMatch(/\p{Cc}/u);
  }
});
