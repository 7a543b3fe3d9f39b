import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Project } from "../../contract/overview.ts";
import type { LandMode } from "../../contract/runs.ts";
import { startRun } from "../hub/requests.ts";
import { useRequest } from "../hub/use-request.ts";
import { Empty, Pending, Refusal } from "../parts/placeholders.tsx";
import { ProjectSelect, useProjects } from "../parts/projects.tsx";
import { linkTo, useParameter } from "../route.ts";
import { useWorkflows } from "./workflows.tsx";

const DRAFT = "team-relay-task";
const LAST_PROJECT = "team-relay-project";

const landings: Record<LandMode, string> = {
  apply: "Apply it to my files",
  branch: "Put it on a branch",
  commit: "Commit it",
  pr: "Open a pull request",
};

export function Start(): VNode {
  const { data: projects, error } = useProjects();
  if (projects?.length === 0) {
    return (
      <Empty title="No project yet">
        Open one in OpenCode, or run `team-relay run &lt;task&gt;` in its folder. From then on, you can start
        its runs here.
      </Empty>
    );
  }
  return <main>{projects ? <Form projects={projects} /> : <Pending error={error} />}</main>;
}

function Form({ projects }: { projects: Project[] }): VNode {
  const [task, setTask] = useState(sessionStorage.getItem(DRAFT) ?? "");
  const [named, setProject] = useParameter("project");
  const [wanted, setWorkflow] = useParameter("workflow");
  const [land, setLand] = useState<LandMode | "">("");
  const { send, isSending, refusal } = useRequest();
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => field.current?.focus(), []);
  useEffect(() => sessionStorage.setItem(DRAFT, task), [task]);

  // The first choice stays, although another project may open while the user writes.
  const [usual] = useState(
    projects.find(({ path }) => path === localStorage.getItem(LAST_PROJECT)) ??
      projects.find(({ isOpen }) => isOpen) ??
      projects[0],
  );
  const project = projects.find(({ path }) => path === (named || usual?.path));
  const workflows = useWorkflows(project?.path).data ?? [];
  const workflow = workflows.find(({ name }) => name === wanted);
  const changesNothing = workflow && "changesFiles" in workflow && !workflow.changesFiles;

  async function start(queue: boolean): Promise<void> {
    if (!project) throw new Error("Choose a project.");
    if (!task.trim()) throw new Error("The task is empty. Say what the team should do.");
    const choices = { workflow: wanted || undefined, land: (!changesNothing && land) || undefined };
    const { runId } = await startRun({ project: project.path, task, ...choices, queue: queue || undefined });
    sessionStorage.removeItem(DRAFT);
    localStorage.setItem(LAST_PROJECT, project.path);
    // A user who has gone to another page meanwhile stays there.
    if (field.current) location.hash = queue ? linkTo("home") : linkTo("runs", runId);
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    void send(() => start(false));
  }

  return (
    <form class="start panel" onSubmit={submit}>
      <h1>Start a run</h1>
      <label>
        Task
        <textarea
          ref={field}
          rows={8}
          placeholder="What should the team do?"
          value={task}
          onInput={({ currentTarget }) => setTask(currentTarget.value)}
          onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
            key === "Enter" && (ctrlKey || metaKey) && currentTarget.form?.requestSubmit()
          }
        />
      </label>
      <div class="choices">
        <div>
          <span aria-hidden="true">Project</span>
          <ProjectSelect projects={projects} value={project?.path ?? ""} onChoose={setProject} />
        </div>
        <div>
          <label for="workflow">Workflow</label>
          <select
            id="workflow"
            value={wanted}
            onChange={({ currentTarget }) => setWorkflow(currentTarget.value)}
          >
            <option value="">As in the settings</option>
            {workflows.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
            {wanted && !workflow && <option>{wanted}</option>}
          </select>
        </div>
        <div>
          <label for="landing">Landing</label>
          <select
            id="landing"
            value={land}
            disabled={changesNothing}
            onChange={({ currentTarget }) => setLand(currentTarget.value as LandMode | "")}
          >
            <option value="">As in the settings</option>
            {Object.entries(landings).map(([mode, words]) => (
              <option key={mode} value={mode}>
                {words}
              </option>
            ))}
          </select>
        </div>
      </div>
      {workflow && <p class="note">{"error" in workflow ? workflow.error : workflow.description}</p>}
      {project && (
        <p class="note">
          {project.isOpen
            ? `It runs in the OpenCode that is open in ${project.path}.`
            : `No OpenCode is open in ${project.path}, so it runs in one in the background.`}
        </p>
      )}
      {refusal && <Refusal message={refusal} isUrgent />}
      <div class="interventions">
        <button type="submit" class="primary" aria-disabled={isSending}>
          Start now
        </button>
        <button type="button" aria-disabled={isSending} onClick={() => send(() => start(true))}>
          Add to the queue
        </button>
        <span class="note" role="status">
          {isSending && (project?.isOpen ? "Starting…" : "Starting OpenCode…")}
        </span>
      </div>
    </form>
  );
}
