import type { VNode } from "preact";
import { request } from "../hub/requests.ts";
import { useRequest } from "../hub/use-request.ts";
import { Refusal } from "./placeholders.tsx";

/** Starts an OpenCode for a run that has lost its own or, without a run, for the project's queue. */
export function ResumeButton({ project, runId }: { project: string; runId?: string }): VNode {
  const { send, isSending, refusal } = useRequest();
  return (
    <div class="resume">
      <button
        type="button"
        aria-disabled={isSending}
        onClick={() => send(() => request("/resume", { project, runId }))}
      >
        {isSending ? "Starting OpenCode…" : "Go on in the background"}
      </button>
      {refusal && <Refusal message={refusal} isUrgent />}
    </div>
  );
}
