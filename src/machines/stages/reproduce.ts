import { z } from "zod";
import type { Brief } from "../../contract/briefs.ts";
import { listed, oneLine, titleOf } from "../../contract/text.ts";
import type { Stage } from "../../contract/workflows.ts";
import type { Tests } from "../run/accepted-work.ts";
import { checkCommandsOf } from "../run/baseline.ts";
import { editing, takeWork } from "../run/editing.ts";
import { commandTerms, mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import { isPrepared } from "../run/preparation.ts";
import { beginRevision, type Run, resultOf } from "../run/run.ts";
import type { Step } from "../run/steps.ts";
import { newStep } from "../run/steps.ts";
import { briefOption, commonBrief, roleOption, type StageKind } from "./stage-kind.ts";

const options = z.object({ role: roleOption.default("tester"), brief: briefOption });
type Options = z.infer<typeof options>;

const { rules, onResult, ...shared } = editing<Options>({
  handIn: "tests",
  briefFor,
  // A tester may give up, or stand by tests that were disputed.
  mayBeEmpty: ({ reproduction }) => Boolean(reproduction?.gaveUp || reproduction?.dispute),
});

export const reproduce: StageKind<Options> = {
  ...shared,
  summary: "Writes tests that must fail now, and locks them.",
  activity: "Tests that show the fault are being written.",
  options,
  outcomes: { reproduced: "next", failed: "back", unreproducible: "fail" },
  returnsTo: { failed: "reproduce" },
  needs: () => ({ later: "check", isolation: true }),

  begin(run) {
    const id = `tests-${run.steps.length + 1}`;
    const dispute = run.reproduction?.dispute;
    const title = oneLine(dispute ? `Disputed: ${dispute}` : `Test: ${titleOf(run.task, 120)}`, 120);
    run.steps.push({
      ...newStep({ id, title, instructions: "", dependsOn: [], files: [] }),
      writesTests: true,
      ...(dispute && { dispute }),
    });
    run.reproduction = { files: [], result: null, ...run.reproduction, gaveUp: false, isCurrent: false };
    run.feedback = null;
    beginRevision(run);
  },

  rules: {
    requireCheck: {
      isDue: (run) => isPrepared(run) && checkCommandsOf(run).length === 0 && run.fault === null,
      apply(run) {
        run.fault =
          "No check was set or detected, so nothing could run the tester's tests. Set `checks` in .opencode/team-relay.json.";
      },
    },
    ...rules,
    runTests: {
      isDue: (run) => isHandedIn(run) && !testsOf(run).isCurrent && mayStart(run, "tests.reproduce"),
      apply(run, stage, out) {
        const files = [...new Set(run.steps.flatMap((step) => (step.writesTests ? step.files : [])))];
        const input = {
          workspace: workspaceOf(run),
          files,
          checks: checkCommandsOf(run),
          ...commandTerms(run),
        };
        startJob(run, out, "tests.reproduce", input, stage);
      },
    },
  },

  onHandIn(run, stage, handIn, { worktree, worker }) {
    if (handIn.kind !== "tests") return;
    const step = takeWork(run, worktree, worker, [handIn.note]);
    testsOf(run).gaveUp = !handIn.reproduced;
    resultOf(run, stage).text = step?.note ?? "";
  },

  // The tester is told, and an implementer comes after it.
  amend() {},

  onResult: {
    ...onResult,
    "tests.reproduce"(run, _, result) {
      Object.assign(testsOf(run), { result, files: result.files, isCurrent: true, dispute: undefined });
    },
  },

  outcome(run) {
    const { gaveUp, isCurrent, result } = testsOf(run);
    if (!isHandedIn(run)) return null;
    if (gaveUp) return "unreproducible";
    if (!isCurrent || !result) return null;
    if (result.failures.length > 0) return "reproduced";
    return result.notTests.length > 0 || run.round < run.maxRounds ? "failed" : "unreproducible";
  },

  leave(run, _, outcome) {
    // Where the workflow goes on without a reproduction, nothing is locked.
    if (outcome === "unreproducible") run.reproduction = undefined;
  },

  feedback(run) {
    const notTests = testsOf(run).result?.notTests ?? [];
    return {
      findings:
        notTests.length > 0 ? [`The tester changed ${listed(notTests)}, and may change only tests.`] : [],
    };
  },

  failure: (run, stage) => ({
    reason: `The fault could not be reproduced${testsOf(run).gaveUp ? "" : ": the tester's tests pass on the code as it is"}.`,
    account: resultOf(run, stage).text,
  }),
};

function testsOf({ id, reproduction }: Run): Tests {
  if (!reproduction) throw new Error(`${id} has not begun to reproduce the fault.`);
  return reproduction;
}

function isHandedIn({ steps }: Run): boolean {
  return steps.every(({ state }) => state === "merged");
}

function briefFor(run: Run, stage: Stage & Options, _: Step): Brief {
  const { conversation, attachments, settings } = run;
  const { result, dispute } = testsOf(run);
  const { locked: _locked, ...common } = commonBrief(run, stage);
  return {
    kind: "reproduce",
    ...common,
    conversation,
    attachments,
    checks: checkCommandsOf(run),
    envFiles: settings.envFiles,
    dispute,
    notTests: result?.notTests,
    passed: result && result.failures.length + result.notTests.length === 0 ? result.checks : undefined,
  };
}
