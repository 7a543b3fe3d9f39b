import { z } from "zod";
import { section, text } from "../../contract/settings/values.ts";
import { RoleDefinition, workflowLimits } from "../../contract/workflows.ts";
import { stageKinds } from "../stages/kinds.ts";
import type { StageKind } from "../stages/stage-kind.ts";
import { FAILED, LANDING } from "./routes.ts";

// The shape of a workflow file. Each stage's part comes from its kind.

/** A dot would break the chart's targets, and a leading digit would change the order of the stages. */
export const STAGE_NAME = /^[A-Za-z][\w-]{0,39}$/;

/** A role's name is its first worker's alias. The next ones are `<role>-2` and so on. */
export const ROLE_NAME = /^(?!.*-\d+$)[a-z][a-z\d_-]{0,31}$/;

function stageOf(name: string, { options, outcomes, summary }: StageKind): z.ZodObject {
  const target = text().optional().describe(`A stage, \`${LANDING}\` or \`${FAILED}\`.`);
  const on = section(Object.fromEntries(Object.keys(outcomes).map((outcome) => [outcome, target])));
  return options
    .safeExtend({
      kind: z.literal(name).describe(summary),
      on: on.optional().describe("Where outcomes lead, in place of the default."),
    })
    .strict();
}

export const stageSchemas = new Map(
  Object.entries(stageKinds).map(([name, kind]) => [name, stageOf(name, kind)]),
);

const anyStage = z.discriminatedUnion("kind", [...stageSchemas.values()] as [z.ZodObject], {
  error: "must be a mapping such as { kind: check }",
});

export const WorkflowDocument = section({
  description: text().nullish().describe("One line for `team-relay workflows`."),
  roles: z
    .record(z.string().regex(ROLE_NAME), RoleDefinition, { error: "must map each role's name to the role" })
    .nullish()
    .describe("Roles besides the built-in ones, or changes to those."),
  stages: z
    .record(z.string().regex(STAGE_NAME), anyStage, {
      error: "must map each stage's name to the stage, as in `building: { kind: implement }`, with no dashes",
    })
    .meta({ minProperties: 1, maxProperties: workflowLimits.stages })
    .describe("The stages, in order. Each key is the name of a state."),
});

/** For completion in editors. It cannot say what `issuesOf` checks. */
export function workflowJsonSchema(): object {
  return {
    title: "Team Relay workflow",
    ...z.toJSONSchema(WorkflowDocument, { io: "input", target: "draft-7" }),
  };
}
