import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { RelayError } from "../../../contract/errors.ts";
import type { Home } from "../../../contract/home.ts";
import { parseArguments } from "../../../contract/operations/arguments.ts";
import { operations } from "../../../contract/operations/index.ts";
import type { Project } from "../../../contract/overview.ts";
import { oneLine } from "../../../contract/text.ts";
import type { Relay } from "../../relay.ts";
import { openProjects } from "../../tasks/destination.ts";
import { describeWorkflows, type WorkflowFiles } from "./workflows.ts";

/** What the page needs of the machine that the hub runs on. */
export interface Machine {
  home: Home;
  workflowFiles: WorkflowFiles;
  /** Starts an OpenCode in the project, which exits when the runs that `use` gives it no longer need it. */
  withBackgroundHost<Result>(project: string, use: (ticket: string) => Promise<Result>): Promise<Result>;
}

const user = { as: "person" } as const;
const InProject = z.object({ project: z.string().optional() });
const Resumption = z.strictObject({ project: z.string(), runId: z.string().optional() });
const Launch = operations.run_launch.input
  .omit({ ticket: true, hostId: true })
  .extend({ project: z.string() });

/** Starting a run, and what there is to choose from. The page reaches only projects that OpenCode has had open. */
export function serveStart(
  app: FastifyInstance,
  { engine, hosts, call }: Relay,
  { home, workflowFiles, withBackgroundHost }: Machine,
): void {
  const { db } = engine.store;

  async function requireKnown(project: string): Promise<void> {
    if (await db.host.findFirst({ where: { project }, select: { id: true } })) return;
    throw new RelayError(
      "NOT_FOUND",
      `There is no project ${oneLine(project, 200)}. Open it in OpenCode first.`,
    );
  }

  app.get("/projects", async (): Promise<Project[]> => {
    const open = openProjects(hosts);
    const known = await db.host.groupBy({ by: "project", orderBy: { project: "asc" } });
    return known.map(({ project }) => ({ path: project, isOpen: open.includes(project) }));
  });

  app.get("/workflows", async ({ query }) => {
    const { project } = InProject.parse(query);
    if (project !== undefined) await requireKnown(project);
    // The relay's home has none of its own, which leaves the user's and the built-in ones.
    return describeWorkflows(workflowFiles, project ?? home.root);
  });

  app.post("/runs", async ({ body }) => {
    const { project, ...start } = parseArguments(Launch, body);
    await requireKnown(project);
    const { hostId } = await call("host_find", { project, orBackground: true }, user);
    if (hostId) return call("run_launch", { ...start, hostId }, user);
    return withBackgroundHost(project, (ticket) => call("run_launch", { ...start, ticket }, user));
  });

  app.post("/resume", async ({ body }) => {
    const { project, runId } = parseArguments(Resumption, body);
    await requireKnown(project);
    await withBackgroundHost<unknown>(project, (ticket) =>
      runId ? call("run_adopt", { ticket, runId }, user) : call("queue_adopt", { ticket }, user),
    );
    return {};
  });
}
