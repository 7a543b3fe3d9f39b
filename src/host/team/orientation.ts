import type { Part } from "../../contract/operations/sessions.ts";
import { clip, quote } from "../../contract/text.ts";
import { ascendingId } from "../../plugin/opencode/ids.ts";
import type { StoredMessage } from "../../plugin/opencode/opencode.ts";
import type { HostContext } from "../context.ts";
import { describeBrief } from "../prompts/briefs.ts";
import { fill } from "../prompts/prompt.ts";

/** A summary may drop anything, so after a compaction each request says again what the session's part in a run is. */
export async function reorient(
  { hub, hostId, toolset }: HostContext,
  compaction: StoredMessage,
): Promise<void> {
  const { sessionID, id: messageID, time } = compaction.info;
  // Trouble with the hub must not fail a person's own turn.
  const { parts } = await hub
    .call("session_parts", { sessionID }, { as: "host", hostId })
    .catch(() => ({ parts: [] }));
  for (const part of parts) {
    const text = describePart(part, toolset.prefix);
    compaction.parts.push({
      id: ascendingId("prt", time.created),
      sessionID,
      messageID,
      type: "text",
      text,
      synthetic: true,
    });
  }
}

function describePart({ role, task, brief, ...part }: Part, prefix: string): string {
  const assignment = brief ? describeBrief(brief) : undefined;
  return fill("orientation", {
    ...part,
    role,
    prefix,
    isManager: role === "manager",
    task: quote(clip(task, 2000)),
    assignment,
  });
}
