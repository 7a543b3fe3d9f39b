import { RelayError } from "../../contract/errors.ts";
import type { Input } from "../../contract/operations/index.ts";
import { memberOf } from "../../machines/run/slots.ts";
import type { Services } from "../services.ts";
import { readRun } from "./actors.ts";
import { requireItem } from "./named-item.ts";

/** Has the worker's OpenCode answer its permission request. The run hears of that as of an answer given there. */
export async function replyToPermission(
  { engine, hosts }: Services,
  { runId, itemId, allow }: Input<"permission_reply">,
): Promise<{ changed: string }> {
  const { context: run } = await readRun(engine, runId);
  const { trouble, sessionID, alias } = memberOf(run, requireItem(run, itemId).targetAlias) ?? {};
  if (trouble?.kind !== "waiting" || trouble.on !== "permission" || !sessionID)
    throw new RelayError(
      "INVALID_INPUT",
      `${itemId} is not a permission request. Use team_intervene for it.`,
    );
  // Nobody should allow what they were not shown.
  if (allow && trouble.what.endsWith("…"))
    throw new RelayError(
      "CONFLICT",
      "This request is too long to be shown whole here. Answer it in OpenCode.",
    );
  const owner = await engine.store.db.claim.findUnique({ where: { subject: runId } });
  const input = { sessionID, requestId: trouble.requestId, allow };
  await hosts.directCall(owner?.hostId ?? "", "session.permit", input);
  return { changed: allow ? `${alias} may do that once.` : `${alias} was refused, which ends its turn.` };
}
