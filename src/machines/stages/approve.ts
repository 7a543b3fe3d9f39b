import { z } from "zod";
import { describing } from "../run/preparation.ts";
import { type Run, resultOf } from "../run/run.ts";
import { briefOption, isOnSameRevision, type StageKind } from "./stage-kind.ts";

const options = z.object({
  brief: briefOption.describe("What the user is asked. It may insert as any brief does."),
});

export const approve: StageKind<z.infer<typeof options>> = {
  summary: "Waits for the user.",
  activity: "It waits for the user's approval.",
  options,
  outcomes: { approved: "next", rejected: "back" },
  stillHolds: (run, result) => run.edited && isOnSameRevision(run, result),
  rules: { ...describing, approval: "blocker" },
  feedback: (run, stage) => ({ userNote: resultOf(run, stage).text }),
};

export function stageAwaitsApproval(run: Run): boolean {
  const stage = run.workflow.stages.find(({ name }) => name === run.stage);
  return (
    stage?.kind === "approve" && resultOf(run, stage).outcome === null && (!run.edited || run.change !== null)
  );
}
