import type { TurnResult } from "../../contract/turns.ts";
import type { HostContext } from "../context.ts";
import { maskData } from "../secrets/mask.ts";
import { maskingStream } from "../secrets/masked-stream.ts";
import { type DeliveryOrder, deliver } from "../sessions/delivery.ts";
import { ToolCallFeed } from "../sessions/tool-call-feed.ts";

/** The fields of a turn's progress events and outcome that hold a model's or its provider's words. */
const modelText = ["text", "what", "questions", "details"];

/**
 * `deliver`, for a prompt that gets an answer. The answer is masked. A worker is enrolled before its turn, and
 * what its commands left running ends before the hub hears that the turn is over. So nothing of a worker's is left by
 * the checks, after a cancel, or once a new host has read back a turn that a crash cut short.
 */
export async function deliverContained(context: HostContext, order: DeliveryOrder): Promise<TurnResult> {
  const { containment, activity, project, clock, hub, hostId } = context;
  const { sessionID, queued } = order;
  const { content, sender } = queued;
  const maskBefore = await containment.mask({ sessionID });
  const feed =
    content.kind === "work" && sender
      ? new ToolCallFeed({
          clock,
          mask: maskBefore,
          reloadMask: () => containment.mask({ sessionID }),
          send: (calls) =>
            hub.call("tool_calls_report", { workerId: sender.id, calls }, { as: "host", hostId }),
        })
      : undefined;
  const stopFeeding = activity.listen(sessionID, (event) => feed?.take(event));
  try {
    const result = await deliver(context, {
      ...order,
      tell: maskingStream(maskBefore, (progress) =>
        order.tell(progress.kind === "text" ? progress : maskData(progress, maskBefore, modelText)),
      ),
      async compose(session) {
        if (content.kind === "work" && sender) {
          const { directory, rules } = session;
          if (feed) feed.directory = directory;
          const runId = sender.id.slice(0, sender.id.indexOf("."));
          await containment.enroll(sessionID, { runId, access: content.access, project, directory, rules });
        }
        return order.compose(session);
      },
    });
    // Read again, since the turn may have written an env file.
    return maskData(result, await containment.mask({ sessionID }), modelText);
  } finally {
    stopFeeding();
    feed?.close();
    // Otherwise a user has taken the turn over, and its processes end with it.
    if (content.kind === "work" && activity.isSettled(sessionID)) await containment.endProcesses(sessionID);
  }
}
