import type { Action, Intervention } from "../../contract/interventions.ts";
import type { AttentionItem } from "../../contract/status.ts";

export interface Details {
  note?: string;
  model?: string;
  handoffTo?: string;
  interrupt?: boolean;
}

export interface Form {
  /** Where the action's own name would not say what it does. */
  title?: string;
  says: string;
  fields: (keyof Details)[];
  needsNote?: boolean;
}

type Forms = Partial<Record<Action, Form>>;

const forWorker: Forms = {
  unblock: {
    says: "The note is delivered as the answer, and the work goes on.",
    fields: ["note"],
    needsNote: true,
  },
  nudge: {
    says: "The note is delivered when the current turn ends.",
    fields: ["note", "interrupt"],
    needsNote: true,
  },
  retry: { says: "The current turn ends, and the assignment starts again.", fields: ["model", "note"] },
  reassign: {
    says: "Another worker gets the assignment and the work so far.",
    fields: ["handoffTo", "model", "note"],
  },
  cancel: {
    says: "Only this worker stops, for good. The run is not canceled, and Reassign gives the assignment to another.",
    fields: [],
  },
};

const forRun: Forms = {
  amend: {
    title: "Amend the task",
    says: "Your note changes the task. Work that was judged already is judged again.",
    fields: ["note"],
    needsNote: true,
  },
  unblock: { says: "The team takes on fixing the checks that fail, as part of the task.", fields: [] },
  waive: {
    title: "Waive these failures",
    says: "The run can then be accepted in spite of these failures. Any other still counts. This cannot be undone.",
    fields: [],
  },
  cancel: { says: "The whole run stops at once. This cannot be undone.", fields: [] },
};

/** What holds the run up changes what these interventions mean. */
const forBlock: Partial<Record<AttentionItem["kind"], Forms>> = {
  plan_approval: {
    unblock: {
      says: "The plan goes back to the planner. Say what should change.",
      fields: ["note"],
      needsNote: true,
    },
  },
  approval: {
    unblock: { says: "The stage is turned down, and your note says why.", fields: ["note"], needsNote: true },
  },
  tests_changed: {
    approve: { says: "The change may remove or alter these tests. This cannot be undone.", fields: [] },
    waive: {
      title: "Waive these tests",
      says: "The change may remove or alter these tests. This cannot be undone.",
      fields: [],
    },
    unblock: { says: "The change goes back, to keep these tests as they were.", fields: ["note"] },
  },
  command_approval: {
    waive: {
      title: "Waive these commands",
      says: "The run goes on without these commands. This cannot be undone.",
      fields: [],
    },
  },
};

/** Only the interventions that take details or cannot be undone have a form. The others happen at a click. */
export function formFor({ action, targetAlias }: Intervention, item?: AttentionItem): Form | undefined {
  if (targetAlias !== undefined) return forWorker[action];
  return (item && forBlock[item.kind]?.[action]) ?? forRun[action];
}
