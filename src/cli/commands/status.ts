import { isOver } from "../../contract/status.ts";
import { type Context, hubOf } from "../context.ts";
import { conclude } from "../runs/follow.ts";
import { readStatus } from "../runs/statuses.ts";
import { frameOf } from "../views/frame.ts";
import { diffLines } from "../views/outcome.ts";

export async function status(
  context: Context,
  runId: string | undefined,
  options: { json?: boolean; diff?: boolean },
): Promise<void> {
  const { out } = context;
  const run = await readStatus(hubOf(context), runId);
  if (options.json) return out.json(run);
  out.view(frameOf(run, { colors: out.colors, width: out.width(), now: Date.now() }));
  if (isOver(run)) conclude(context, run, options);
  else if (options.diff) out.view(["", ...diffLines(run, out.colors)]);
}
