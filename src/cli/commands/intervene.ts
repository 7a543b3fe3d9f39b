import { RelayError } from "../../contract/errors.ts";
import { isOver } from "../../contract/status.ts";
import { type Context, hubOf } from "../context.ts";
import { hasItem } from "../runs/standstill.ts";
import { readStatus } from "../runs/statuses.ts";

export interface InterveneOptions {
  readonly target?: string;
  readonly note?: string;
  readonly model?: string;
  readonly handoffTo?: string;
  readonly test?: string[];
  readonly item?: string;
  readonly interrupt?: boolean;
  readonly policy?: boolean;
  readonly json?: boolean;
}

export async function intervene(
  context: Context,
  runId: string,
  action: string,
  { target, item, policy, json, test: tests, ...others }: InterveneOptions,
): Promise<void> {
  const details = { ...others, ...(tests && { tests }) };
  if (policy && Object.keys(details).length > 0)
    throw new RelayError("INVALID_INPUT", "--policy applies a decision as it is, and takes only --target.");
  const hub = hubOf(context);
  const intervention = { runId, action, targetAlias: target, itemId: item };
  const result = await (policy
    ? hub.call("team_apply_policy", intervention)
    : hub.call("team_intervene", { ...intervention, ...details }));
  if (json) return context.out.json(result);

  const run = await readStatus(hub, result.runId);
  const needsHost = hasItem(run, "host_away") && !isOver(run);
  const next = needsHost ? `Its OpenCode has closed. To go on: team-relay resume ${run.runId}` : undefined;
  context.out.text([result.changed, next].filter(Boolean).join("\n"));
}
