import type { EffectInput, EffectResult } from "../../contract/effects.ts";
import type { HostContext } from "../context.ts";
import type { Execution } from "../effects.ts";
import { prepareRun } from "../team/prepare-run.ts";
import { runTitle, startRun } from "../team/start-run.ts";

// A host's part in what follows a pull request. The hub decides when to ask, and whether a follow-up may start.

export async function readPullRequest(
  { project, environments, containment }: HostContext,
  { runId, ...poll }: EffectInput<"pull_request.read">,
): Promise<EffectResult<"pull_request.read">> {
  const { pollPullRequest } = await import("./feedback.ts");
  const checkout = { root: project, env: await environments.userVariables(runId) };
  return pollPullRequest(checkout, poll, () => containment.mask({ runId }));
}

/** The follow-up reports to the chat that the pull request came from, if that still exists. */
export async function answerFeedback(
  context: HostContext,
  { runId, sessionID, ...start }: EffectInput<"pull_request.answer">,
  execution: Execution,
): Promise<EffectResult<"pull_request.answer">> {
  const { runtime, project } = context;
  const known = await runtime.session(sessionID);
  const { id, agent, model, variant, rules = [] } = known ?? {};
  const prepared = await prepareRun(context, {
    ...start,
    land: "pr",
    sessionID: id,
    agent,
    model,
    variant,
    sessionRules: rules,
  });
  const manager = { directory: project, title: runTitle(start.task), ...prepared.manager };
  const session = known ?? (await runtime.openSession(manager, execution));
  const request = { ...prepared.request, answers: start.answers };
  await startRun(context, { ...prepared, request }, { runId, origin: "forge", session, attachments: [] });
  return {};
}
