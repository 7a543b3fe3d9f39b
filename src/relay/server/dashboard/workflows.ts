import { messageOf } from "../../../contract/errors.ts";
import type { WorkflowView } from "../../../contract/overview.ts";
import { compile } from "../../../machines/workflow/compile.ts";
import { readWorkflow } from "../../../machines/workflow/read.ts";
import { nodesOf } from "../../../machines/workflow/routes.ts";
import { outlineOf } from "./outline.ts";

type WorkflowFile = { name: string; source: "project" | "user" | "built-in"; path: string };

/** The workflow files on this machine. */
export interface WorkflowFiles {
  /** Those that a run in this folder can name. */
  list(project: string): WorkflowFile[];
  /** Throws if the file cannot be had as text. */
  read(file: WorkflowFile): { name: string; path: string; text: string };
}

/** A broken file is listed with its error, and does not hide the others. */
export function describeWorkflows(files: WorkflowFiles, project: string): WorkflowView[] {
  return files.list(project).map((file) => {
    const { name, source, path } = file;
    try {
      const { workflow, description, changesFiles } = readWorkflow(files.read(file));
      const stages = nodesOf(workflow).map(({ stage, kind }) => ({
        name: stage.name,
        kind: stage.kind,
        summary: kind.summary,
        roles: kind.roles?.(stage).map(({ role }) => role) ?? [],
        commands: kind.commands?.(stage) ?? [],
      }));
      return { name, source, path, description, changesFiles, stages, chart: outlineOf(compile(workflow)) };
    } catch (error) {
      return { name, source, path, error: messageOf(error) };
    }
  });
}
