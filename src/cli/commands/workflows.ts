import { findWorkflowFile, listWorkflowFiles } from "../../client/workflow-files.ts";
import { allInert } from "../../contract/inert.ts";
import { listedCommands, oneLine } from "../../contract/text.ts";
import type { ReadWorkflow } from "../../contract/workflows.ts";
import { FAILED, type Node, nodesOf } from "../../machines/workflow/routes.ts";
import type { Context } from "../context.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { table } from "../terminal/layout.ts";
import { loadWorkflow, tryWorkflow } from "../workflows.ts";

/** Lists the workflows that a run in this folder can name. A broken one is listed too, and makes the exit code 2. */
export function listWorkflows({ env, cwd, out, err }: Context, { json }: { json?: boolean }): ExitCode {
  const workflows = listWorkflowFiles({ env, project: cwd }).map((file) => tryWorkflow(file, cwd));
  const errors = workflows.flatMap(({ error }) => error ?? []);
  if (json) out.json({ workflows });
  else {
    const rows = allInert(workflows).map(({ name, source, path, description, error }) => [
      oneLine(name, 60),
      error ? out.colors.red("It has errors") : oneLine(description ?? "", 80),
      source === "built-in" ? source : oneLine(path, 300),
    ]);
    out.view(table([["NAME", "DESCRIPTION", "SOURCE"].map(out.colors.dim), ...rows], out.width()));
    for (const error of errors) err.text(`\n${error}`);
  }
  return errors.length > 0 ? exitCodes.badUsage : exitCodes.ok;
}

/** Prints one workflow with its chart: each state, and where each of its outcomes leads. */
export function showWorkflow(
  { env, cwd, out }: Context,
  name: string,
  { json }: { json?: boolean },
): ExitCode {
  const file = findWorkflowFile(name, { env, project: cwd });
  const read = loadWorkflow(file, cwd);
  const { workflow, description, roles } = read;
  const nodes = nodesOf(workflow);
  if (json) {
    const chart = nodes.map(({ stage, edges }) => ({ state: stage.name, kind: stage.kind, edges }));
    out.json({ ...file, description, roles, stages: workflow.stages, chart });
    return exitCodes.ok;
  }
  const sections = [
    [description ? `${file.name}: ${oneLine(description, 300)}` : file.name, `${file.path} (${file.source})`],
    table([["STATE", "DOES", "OUTCOME", "LEADS TO"], ...nodes.flatMap(rowsOf)], Number.POSITIVE_INFINITY),
    roles.flatMap(describeRole),
  ];
  out.text(sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n"));
  return exitCodes.ok;
}

function rowsOf({ stage, kind, edges }: Node): string[][] {
  const roles = kind.roles?.(stage).map(({ role }) => role) ?? [];
  const quorum = typeof stage.quorum === "number" ? `${stage.quorum} of ` : "";
  const details = [quorum + roles.join(", "), listedCommands(kind.commands?.(stage) ?? [])].filter(Boolean);
  const does = [stage.kind, ...details].join(": ");
  return edges.map(({ outcome, target, spendsRound }, index) => [
    index === 0 ? stage.name : " ",
    index === 0 ? does : " ",
    outcome,
    `→ ${target}${spendsRound && target !== FAILED ? " (spends a round)" : ""}`,
  ]);
}

function describeRole({ name, prompt, access, model }: ReadWorkflow["roles"][number]): string[] {
  const source = typeof prompt === "object" ? Object.entries(prompt).flat().join(" ") : prompt;
  const details = [access && `may ${access}`, model, source && oneLine(source, 100)].filter(Boolean);
  return details.length > 0 ? [`${name}: ${details.join("; ")}`] : [];
}
