import type { VNode } from "preact";
import type { RunStatus } from "../../contract/status.ts";
import type { Dialog } from "./intervention-dialog.tsx";
import { launchFrom } from "./launch.ts";
import { useControls } from "./steering.tsx";

const followUp: Dialog = {
  title: "Follow up",
  says: "A new run goes on from this one's work. Your note is its task.",
  fields: ["note"],
  needsNote: true,
};

/** What can be done with a run that is over. Each starts a run of its own. */
export function NextSteps({ status }: { status: RunStatus }): VNode {
  const { ask } = useControls();
  const { runId } = status;
  return (
    <div class="interventions">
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
