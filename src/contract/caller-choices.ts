import { z } from "zod";
import { landModes } from "./landing.ts";
import { choice, flag, name } from "./operations/arguments.ts";
import type { CallerTerms, RunChoices } from "./runs.ts";
import { amount, duration, integer, model, section } from "./settings/values.ts";

/** What another agent may choose for a run that it starts, over MCP or A2A. The host holds it to the owner's settings. */
export const CallerChoices = z.object({
  workflow: name.optional().describe("team (the default), solo, ask, panel, fix, best-of, or the user's own"),
  land: choice([...landModes, "patch"])
    .optional()
    .describe("How the accepted change is delivered. patch changes nothing in the project"),
  model: model().optional().describe("provider/model, for the roles to which the settings give none"),
  budget: section({
    usd: amount().optional(),
    tokens: integer(1).optional(),
    requests: integer(1).optional(),
    time: duration("1ms").optional().describe('Such as "20m"'),
  })
    .optional()
    .describe("Lowers the limits in the settings"),
  queue: flag.optional().describe("Wait in the project's queue, behind its open runs"),
});
export type CallerChoices = z.infer<typeof CallerChoices>;

export type LaunchChoices = RunChoices & CallerTerms & { model?: string; queue?: boolean };

/** `land: "patch"` delivers nothing, so a launch takes it as `patchOnly` and not as a form of landing. */
export function forLaunch({ land, ...others }: CallerChoices): LaunchChoices {
  return land === "patch" ? { ...others, patchOnly: true } : { ...others, land };
}
