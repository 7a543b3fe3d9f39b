import type { Part } from "../../contract/operations/sessions.ts";
import { clip, quote } from "../../contract/text.ts";
import type { HostContext } from "../context.ts";
import { describeBrief } from "../prompts/briefs.ts";
import { fill } from "../prompts/prompt.ts";

/** A summary may drop anything, so after a compaction each request says again what the session's part in a run is. */
export async function orientationOf(
  { hub, hostId, toolPrefix }: HostContext,
  sessionID: string,
): Promise<string[]> {
  // An error of the hub must not fail a user's own turn.
  const { parts } = await hub
    .call("session_parts", { sessionID }, { as: "host", hostId })
    .catch(() => ({ parts: [] }));
  return parts.filter(({ queued }) => !queued).map((part) => describePart(part, toolPrefix));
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
