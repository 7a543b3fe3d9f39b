import type { VNode } from "preact";
import type { WorkflowView } from "../../contract/overview.ts";
import { plural } from "../../contract/text.ts";
import { Chart } from "../chart/statechart.tsx";
import { request } from "../hub/requests.ts";
import { type Live, useLive } from "../hub/use-live.ts";
import { Badge } from "../parts/badge.tsx";
import { Panel } from "../parts/panel.tsx";
import { Pending, Refusal } from "../parts/placeholders.tsx";
import { ProjectSelect, useProjects } from "../parts/projects.tsx";
import { ListEntry, Split } from "../parts/split.tsx";
import { linkTo, useParameter, withQuery } from "../route.ts";

/** Without a project, the user's own and the built-in ones. They are read again when the tab is shown again. */
export function useWorkflows(project: string | undefined): Live<WorkflowView[]> {
  const path = withQuery("/workflows", { project });
  return useLive(
    path,
    () => request<WorkflowView[]>(path),
    () => false,
  );
}

export function Workflows({ id }: { id?: string }): VNode {
  const [named, setProject] = useParameter("project");
  const projects = useProjects().data ?? [];
  const project = named || (projects.find(({ isOpen }) => isOpen) ?? projects[0])?.path;
  const { data, error } = useWorkflows(project);
  const shown = data?.find(({ name }) => name === (id ?? "team"));

  const list = (
    <>
      <h2>Workflows</h2>
      {project && <ProjectSelect projects={projects} value={project} onChoose={setProject} />}
      {(!data || error) && <Pending error={error} />}
      <ul>
        {data?.map((workflow) => (
          <ListEntry
            key={workflow.name}
            href={withQuery(linkTo("workflows", workflow.name), { project: named })}
            isCurrent={workflow === shown}
            title={workflow.name}
            badge={
              "error" in workflow ? <Badge name="has errors" tone="bad" /> : <Badge name={workflow.source} />
            }
            facts={"error" in workflow ? [workflow.source] : [workflow.description]}
          />
        ))}
      </ul>
    </>
  );
  return (
    <Split section="workflows" hasChoice={id !== undefined} list={list}>
      {shown ? (
        <Workflow key={shown.name} workflow={shown} project={project} />
      ) : (
        <Pending error={data ? `This project has no workflow ${id}.` : error} />
      )}
    </Split>
  );
}

function Workflow({ workflow, project }: { workflow: WorkflowView; project?: string }): VNode {
  const { name, source, path } = workflow;
  return (
    <article class="stack">
      <header class="heading">
        <div>
          <h1>{name}</h1>
          {"description" in workflow && <p class="prose">{workflow.description}</p>}
          <div class="facts">
            <Badge name={source} />
            {source !== "built-in" && <code>{path}</code>}
          </div>
        </div>
        {"chart" in workflow && (
          <a class="button" href={withQuery(linkTo("start"), { project, workflow: name })}>
            Use this workflow
          </a>
        )}
      </header>
      {"error" in workflow ? (
        <Refusal message={workflow.error} />
      ) : (
        <>
          <Panel title="Statechart">
            <Chart outline={workflow.chart} label={`The chart of ${name}. Its stages are listed below.`} />
          </Panel>
          <Panel title="Stages" aside={plural(workflow.stages.length, "stage")}>
            <ol class="rows">
              {workflow.stages.map(({ name: stage, kind, summary, roles, commands }) => (
                <li key={stage} class="row">
                  <strong>{stage}</strong>
                  <Badge name={kind} tone="quiet" />
                  <span class="facts">
                    <span>{summary.replaceAll("`", "")}</span>
                    {roles.length > 0 && <span>By: {roles.join(", ")}</span>}
                    {commands.map((command) => (
                      <code key={command}>{command}</code>
                    ))}
                  </span>
                </li>
              ))}
            </ol>
          </Panel>
        </>
      )}
    </article>
  );
}
