import type { TurnResult } from "../../contract/turns.ts";
import type { HostContext } from "../context.ts";
import { maskData } from "../secrets/mask.ts";
import { type DeliveryOrder, deliver } from "../sessions/delivery.ts";

/** The fields of a turn's progress events and outcome that hold a model's words. */
const modelText = ["text", "what"];

/**
 * `deliver`, for a prompt that belongs to a run. The worker is enrolled before its turn, what it says is masked, and
 * what its commands left running ends before the hub hears that the turn is over. So nothing of a worker's is left by
 * the checks, after a cancel, or once a new host has read back a turn that a crash cut short.
 */
export async function deliverContained(context: HostContext, order: DeliveryOrder): Promise<TurnResult> {
  const { containment, activity, project } = context;
  const { sessionID, queued } = order;
  const { content, sender } = queued;
  const maskBefore = await containment.mask({ sessionID });
  try {
    const result = await deliver(context, {
      ...order,
      tell: (progress) => order.tell(maskData(progress, maskBefore, modelText)),
      async compose(session) {
        if (content.kind === "work" && sender) {
          const { directory, rules } = session;
          const runId = sender.id.slice(0, sender.id.indexOf("."));
          await containment.enroll(sessionID, { runId, access: content.access, project, directory, rules });
        }
        return order.compose(session);
      },
    });
    // Read again, since the turn may have written an env file.
    return maskData(result, await containment.mask({ sessionID }), modelText);
  } finally {
    // Otherwise a user has taken the turn over, and its processes end with it.
    if (content.kind === "work" && activity.isSettled(sessionID)) await containment.endProcesses(sessionID);
  }
}
