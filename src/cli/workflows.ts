import { readPromptFile, readWorkflowFile, type WorkflowFile } from "../client/workflow-files.ts";
import { messageOf } from "../contract/errors.ts";
import type { ReadWorkflow } from "../contract/workflows.ts";
import { readWorkflow } from "../machines/workflow/read.ts";

/** Checks all of a workflow that can be checked without OpenCode. It needs no hub either. */
export function loadWorkflow(file: WorkflowFile, project: string): ReadWorkflow {
  const read = readWorkflow(readWorkflowFile(file));
  for (const { prompt, line } of read.roles)
    if (typeof prompt === "object" && "file" in prompt) readPromptFile(file, prompt.file, line, project);
  return read;
}

/** One line of a listing, in which a broken file must not hide the others. */
export function tryWorkflow(
  file: WorkflowFile,
  project: string,
): WorkflowFile & { description?: string; roles?: string[]; error?: string } {
  try {
    const { description, roles } = loadWorkflow(file, project);
    return { ...file, description, roles: roles.map(({ name }) => name) };
  } catch (error) {
    return { ...file, error: messageOf(error) };
  }
}
