import { approve } from "./approve.ts";
import { ask } from "./ask.ts";
import { check } from "./check.ts";
import { implement } from "./implement.ts";
import { plan } from "./plan.ts";
import { reproduce } from "./reproduce.ts";
import { review } from "./review.ts";
import { runCommand } from "./run.ts";
import { select } from "./select.ts";
import type { StageKind } from "./stage-kind.ts";

/** The kinds of stage that a workflow can name. */
export const stageKinds: Readonly<Record<string, StageKind>> = {
  plan,
  reproduce,
  implement,
  select,
  run: runCommand,
  check,
  review,
  approve,
  ask,
};
