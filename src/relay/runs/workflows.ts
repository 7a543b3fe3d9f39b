import { readFileSync } from "node:fs";
import { join } from "node:path";
import { builtInWorkflowFolder } from "../../contract/home.ts";
import { DEFAULT_WORKFLOW, type Workflow } from "../../contract/workflows.ts";
import { readWorkflow } from "../../machines/workflow/read.ts";

/** The workflow whose chart stands for all runs, where no run is named. */
export function defaultWorkflow(): Workflow {
  const path = join(builtInWorkflowFolder(), `${DEFAULT_WORKFLOW}.yaml`);
  return readWorkflow({ name: DEFAULT_WORKFLOW, path, text: readFileSync(path, "utf8") }).workflow;
}
