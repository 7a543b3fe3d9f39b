import type { VNode } from "preact";
import type { Delivery } from "../../contract/dashboard.ts";
import type { RunStatus } from "../../contract/status.ts";
import { quote } from "../../contract/text.ts";
import type { Dialog } from "./intervention-dialog.tsx";
import { launchFrom } from "./launch.ts";
import { useControls } from "./steering.tsx";

const followUp: Dialog = {
  title: "Follow up",
  says: "A new run goes on from this one's work, and lands in the same way. Your note is its task.",
  fields: ["note"],
  needsNote: true,
};

const dialogs: Record<Delivery["form"], Omit<Dialog, "fields">> = {
  apply: {
    title: "Land",
    says: "The change is brought up to date with your files, checked, and applied to them.",
  },
  commit: {
    title: "Commit",
    says: "The change is committed as you, on your current branch. Your other edits stay uncommitted.",
  },
  pr: {
    title: "Open a pull request",
    says: "The change is pushed to your remote as a branch, where others can see it.",
  },
  undo: {
    title: "Undo",
    says: "The change is taken out of your files. Your own edits and your commits stay, and Land puts it back.",
    isDanger: true,
  },
};

/** What can be done with a run that is over. Each starts a run of its own. */
export function NextSteps({ status, deliveries }: { status: RunStatus; deliveries: Delivery[] }): VNode {
  const { ask } = useControls();
  const { runId, task, outcome, detail } = status;

  function deliver({ form, parentRunId }: Delivery): void {
    const landing = form === "undo" ? { parentRunId, undo: true } : { parentRunId, as: form };
    const message = form === "commit" || form === "pr" ? detail?.commitMessage : undefined;
    const quotes = message && quote(message);
    ask({ ...dialogs[form], fields: [], quotes }, () => launchFrom(status, { task, landing }));
  }

  return (
    <div class="interventions">
      {deliveries.map((delivery) => (
        <button
          key={delivery.form}
          type="button"
          class={delivery.form === "apply" && outcome === "not_applied" ? "primary" : undefined}
          onClick={() => deliver(delivery)}
        >
          {dialogs[delivery.form].title}
        </button>
      ))}
      <button
        type="button"
        onClick={() =>
          ask(followUp, ({ note = "" }) => launchFrom(status, { task: note.trim(), follows: runId }))
        }
      >
        {followUp.title}
      </button>
    </div>
  );
}
