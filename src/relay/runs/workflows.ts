import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { Workflow } from "../../contract/workflows.ts";
import { stageKinds } from "../../machines/stages/kinds.ts";

/** The workflow of a run that names none. */
export function defaultWorkflow(): Workflow {
  const file = new URL("../../machines/workflow/built-in/team.yaml", import.meta.url);
  const written: { stages: Record<string, { kind: string }> } = parse(readFileSync(file, "utf8"));
  const stages = Object.entries(written.stages).map(([name, stage]) => ({
    name,
    ...stage,
    ...stageKinds[stage.kind]?.options.parse(stage),
  }));
  return Workflow.parse({ name: "team", stages });
}
