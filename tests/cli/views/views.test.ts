import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { changesBetween } from "../../../src/cli/views/changes.ts";
import { frameOf } from "../../../src/cli/views/frame.ts";
import { diffLines, reportLines, stoppedLines } from "../../../src/cli/views/outcome.ts";
import { progressOn } from "../../../src/cli/views/progress.ts";
import {
  accepted,
  blocked,
  failingCheck,
  item,
  notApplied,
  recorder,
  stagesIn,
  startedAt,
  status,
  worker,
} from "../doubles.ts";

const { colors } = recorder();
const canvas = { colors, width: 80, now: startedAt + 12_000 };
const colorCode = new RegExp(`${"\x1b"}\\[\\d+m`);

describe("the frame", () => {
  test("shows the stage, each worker's state, model and cost, the steps and the checks", () => {
    expect(frameOf(status(), canvas)).toEqual([
      "run-1  Fix the sum",
      "✓ planning ─ ● implementing ─ ○ checking ─ ○ reviewing ─ ○ landing",
      "workflow team · 12 s · $0.50 · 2,000 tokens",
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

  test("shows the stages of the run's own workflow, on as many lines as they need", () => {
    const kinds = { building: "implement", "unit-tests": "check", auditing: "review", landing: "land" };
    const run = status({ state: { progress: "unit-tests" }, stages: stagesIn("unit-tests", kinds) });
    const lines = frameOf(run, { ...canvas, width: 30 });
    expect(lines.slice(1, 3)).toEqual(["✓ building ─ ● unit-tests", "○ auditing ─ ○ landing"]);
    expect(lines.at(-1)).toBe("  ● running   npm test");
  });

  test("counts a check's tests, names those that fail or are gone, and says how the confirmation went", () => {
    const confirmation = { status: "taken_out", checks: [] };
    expect(frameOf(status({ checks: [failingCheck], detail: { confirmation } }), canvas).slice(-5)).toEqual([
      "  ✗ failed    npm test  197 passed, 2 failed (1 new), 1 skipped · 1.5 s",
      "    fails: sum > adds: 2 !== 9",
      "    no longer runs: sum > of none",
      "    failed before: dates > leap year",
      "  ✗ failed in your directory, so the change was taken out",
    ]);
  });

  test("tells a check that fails only as it did before from one that holds the run up", () => {
    const checks = [{ command: "npm test", status: "failed", newFailures: 0, oldFailures: 1 }];
    const held = blocked("alreadyFailing", [item("already_failing", "waive")], { checks });
    expect(frameOf(status({ checks }), canvas)).toContain("  ! failed as before  npm test");
    expect(frameOf(held, canvas)).toContain("  ✗ failed    npm test");
  });

  test("says what needs attention, and what to do", () => {
    const lines = frameOf(blocked("budget", [item("budget", "extend")]), canvas);
    expect(lines[1]).toBe("! blocked in implementing");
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

  test("name the run by its task's first paragraph", () => {
    const run = status({ task: "> Sum is wrong\n> \n> It subtracts." });
    expect(changesBetween(undefined, run)[0]).toBe(`${run.runId}: Sum is wrong`);
  });

  test("give a check's counts and its failing tests", () => {
    expect(changesBetween(status(), status({ checks: [failingCheck] })).slice(0, 2)).toEqual([
      "  check failed: npm test (197 passed, 2 failed (1 new), 1 skipped)",
      "    fails: sum > adds: 2 !== 9",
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
    const lines = stoppedLines(blocked("workers", [attention]), colors);
    expect(lines).toContain(attention.reason);
    expect(lines.slice(lines.indexOf("To go on:") + 1)).toEqual(
      commands.map((each) => `  team-relay ${each}`),
    );
  });
});

test("no view calls a change that was not applied accepted, or shows that in green", () => {
  const { colors } = recorder({ columns: 80 });
  const frame = frameOf(notApplied(), { ...canvas, colors });
  const lines = changesBetween(undefined, notApplied());
  const report = reportLines(notApplied(), colors);
  expect(frame[1]).toBe("\x1b[33m! not applied\x1b[39m");
  expect(lines).toContain("Stage: not applied");
  expect(report[0]).toContain("\x1b[33mNot applied");
  expect([frame, lines, report].join()).not.toMatch(/accepted|completed/);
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
      checks: [
        { ...failingCheck, command: text, comparison: { ...failingCheck.comparison, missing: [text] } },
      ],
      detail: { findings: [text], report: text, changes },
    },
  );
  const views = [
    frameOf(run, canvas),
    changesBetween(undefined, run),
    ...[stoppedLines, reportLines, diffLines].map((view) => view(run, colors)),
  ];
  for (const lines of views) {
    expect(lines.join("")).toContain("\\x1b[2J\\x9b\\x0d");
    expect(lines.join("")).not.toMatch(/\p{Cc}/u);
  }
});
