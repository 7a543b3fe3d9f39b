import { z } from "zod";
import { describing } from "../run/preparation.ts";
import { resultOf } from "../run/run.ts";
import { assign, awaitsHandIn, slotAt } from "../run/slots.ts";
import {
  briefOption,
  commonBrief,
  isOnSameRevision,
  roleOption,
  type StageKind,
  takeFeedbackText,
} from "./stage-kind.ts";

const options = z.object({ role: roleOption.default("planner"), brief: briefOption });

export const ask: StageKind<z.infer<typeof options>> = {
  summary: "Answers without changing anything.",
  activity: "The question is being answered.",
  options,
  outcomes: { answered: "next" },
  roles: ({ role }) => [{ role, handIn: "answer" }],
  stillHolds: (run, result) => run.edited && isOnSameRevision(run, result),

  rules: {
    ...describing,
    askQuestion: {
      isDue: (run) => (!run.edited || run.change !== null) && !awaitsHandIn(run, "answer"),
      apply(run, stage) {
        const { conversation, attachments } = run;
        // Feedback on a change is for whoever edits it next.
        const texts = { conversation, sentBack: run.edited ? "" : takeFeedbackText(run) };
        assign(slotAt(run, { role: stage.role, handIn: "answer", worktree: run.edited ? 1 : null }), {
          id: `ask-${stage.name}-${run.revision}`,
          brief: { kind: "template", template: "ask", ...commonBrief(run, stage), texts, attachments },
        });
      },
    },
  },

  onHandIn(run, stage, { note }) {
    run.answer = note;
    Object.assign(resultOf(run, stage), { outcome: "answered", tree: run.change?.tree ?? null, text: note });
  },
};
