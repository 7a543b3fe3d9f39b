import { basename, resolve } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import type { TaskSkill } from "../../contract/tasks.ts";
import { listed, oneLine } from "../../contract/text.ts";
import { OWNER } from "../auth/callers.ts";
import type { Transaction } from "../engine/transaction.ts";
import type { Hosts } from "../hosts/hosts.ts";
import type { Db } from "../store/store.ts";
import { readTask } from "./actors.ts";

const SHOWN_SESSIONS = 5;

/** Where a caller wants its message to go. */
export interface Address {
  caller: string;
  skill: TaskSkill;
  contextId?: string;
  sessionId?: string;
  project?: string;
}

export interface Destination {
  project: string;
  hostId: string;
  /** Null for a team, and for a context whose session is still to come. */
  sessionID: string | null;
  ownsSession: boolean;
  sharesOpening: boolean;
}

/** Refuses at once what no host could ever take, and says what this caller could name instead. */
export async function findDestination(tx: Transaction, hosts: Hosts, address: Address): Promise<Destination> {
  const { caller, skill, contextId, sessionId } = address;
  if (sessionId !== undefined) return namedSession(tx.db, hosts, { ...address, sessionId });

  const named =
    address.project === undefined ? undefined : await namedProject(tx.db, hosts, caller, address.project);
  const earlier =
    contextId === undefined
      ? null
      : await tx.db.task.findFirst({
          where: { caller, contextId, project: named },
          orderBy: [{ ownsSession: "desc" }, { position: "desc" }],
        });
  const project = named ?? earlier?.project ?? (await onlyProject(tx.db, hosts, caller));
  const hostId = await hostOf(tx.db, hosts, project);
  const fresh = { project, hostId, sessionID: null, ownsSession: skill === "session", sharesOpening: false };
  if (skill === "team" || !earlier || earlier.runId !== null) return fresh;

  // With no session of its own, the context goes on in the one that its latest task named.
  const { sessionID, id, ownsSession } = earlier;
  if (sessionID === null) return { ...fresh, sharesOpening: (await readTask(tx, id)).context.awaitsSession };
  // A context whose session was deleted gets a new one.
  const ownership = await tx.db.claim.findFirst({ where: { subject: sessionID, kind: "session" } });
  return ownership ? { ...fresh, sessionID, ownsSession, hostId: ownership.hostId } : fresh;
}

/** The projects that a caller may name, those that are open first. Only the owner is shown paths. */
export async function projectsFor(db: Db, hosts: Hosts, caller: string): Promise<string[]> {
  const projects = await knownProjects(db, hosts);
  return caller === OWNER ? projects : [...new Set(projects.map((project) => basename(project)))];
}

export function isNameOf(project: string, name: string): boolean {
  return project === resolve(name) || basename(project) === name;
}

async function namedSession(
  db: Db,
  hosts: Hosts,
  { caller, skill, sessionId: sessionID, project }: Address & { sessionId: string },
): Promise<Destination> {
  if (skill === "team")
    throw new RelayError("INVALID_INPUT", "A team gets a manager session of its own. Leave out sessionId.");
  const ownership = await db.claim.findFirst({ where: { subject: sessionID, kind: "session" } });
  if (!ownership || !(await isOpenTo(db, caller, ownership))) {
    const available = listed(await sessionsFor(db, caller)) || "none yet";
    const message = `There is no session ${oneLine(sessionID, 80)} for you. Available: ${available}. Without sessionId, the context gets a session of its own.`;
    throw new RelayError("NOT_FOUND", message);
  }
  if (project !== undefined && (await namedProject(db, hosts, caller, project)) !== ownership.project)
    throw new RelayError("INVALID_INPUT", `${sessionID} is in another project. Leave out project.`);
  return {
    project: ownership.project,
    hostId: ownership.hostId,
    sessionID,
    ownsSession: false,
    sharesOpening: false,
  };
}

/** No caller may use a worker's session. A session that was made for one caller is open only to it and to the owner. */
async function isOpenTo(
  db: Db,
  caller: string,
  { subject: sessionID, runId }: { subject: string; runId: string | null },
): Promise<boolean> {
  if (runId && (await db.participation.findFirst({ where: { sessionID, workerId: { not: null } } })))
    return false;
  if (caller === OWNER) return true;
  // A user may have started a run of their own in a caller's session.
  const madeFor =
    (await db.task.findFirst({ where: { sessionID, ownsSession: true } })) ??
    (runId === null ? null : await db.task.findUnique({ where: { runId } }));
  return (madeFor?.caller ?? caller) === caller;
}

/** A session's id is what lets a named token reach it, so such a caller is shown only those that it has used. */
async function sessionsFor(db: Db, caller: string): Promise<string[]> {
  const used =
    caller === OWNER
      ? undefined
      : await db.task.findMany({
          where: { caller },
          orderBy: { statusAt: "desc" },
          select: { sessionID: true },
          take: 100,
        });
  const ownerships = await db.claim.findMany({
    where: {
      kind: "session",
      runId: null,
      subject: used && { in: used.flatMap(({ sessionID }) => sessionID ?? []) },
    },
    orderBy: { updatedAt: "desc" },
    take: SHOWN_SESSIONS,
  });
  return ownerships.map(({ subject }) => subject);
}

async function namedProject(db: Db, hosts: Hosts, caller: string, name: string): Promise<string> {
  if (openProjects(hosts).includes(name)) return name;
  const fitting = (await knownProjects(db, hosts)).filter((each) => isNameOf(each, name));
  const open = fitting.filter((each) => openProjects(hosts).includes(each));
  const [project, ...others] = open.length > 0 ? open : fitting;
  if (project && others.length === 0) return project;
  const cause = project ? "Several projects have the name" : "There is no project";
  throw new RelayError(
    project ? "AMBIGUOUS" : "NOT_FOUND",
    `${cause} ${oneLine(name, 200)}. Give its real path or its folder's name. ${await available(db, hosts, caller)}`,
  );
}

async function onlyProject(db: Db, hosts: Hosts, caller: string): Promise<string> {
  const open = openProjects(hosts);
  const [project, ...others] = open.length > 0 ? open : await knownProjects(db, hosts);
  if (!project)
    throw new RelayError("NOT_FOUND", "The relay knows no project yet. Open one in OpenCode first.");
  if (others.length === 0) return project;
  const message = `There are several projects, so name one as \`project\` in the message's metadata. ${await available(db, hosts, caller)}`;
  throw new RelayError("AMBIGUOUS", message);
}

async function available(db: Db, hosts: Hosts, caller: string): Promise<string> {
  return `Available: ${listed(await projectsFor(db, hosts, caller)) || "none yet"}.`;
}

/** A one-shot `opencode run` would take the task only to drop it. */
export function openProjects(hosts: Hosts): string[] {
  return [...new Set(hosts.connected().flatMap(({ project, adopts }) => (adopts ? project : [])))];
}

async function knownProjects(db: Db, hosts: Hosts): Promise<string[]> {
  const rows = await db.host.groupBy({ by: "project", orderBy: { _max: { seenAt: "desc" } } });
  return [...new Set([...openProjects(hosts), ...rows.map(({ project }) => project)])];
}

/** With none open, the last host holds the task until the next one adopts it. */
async function hostOf(db: Db, hosts: Hosts, project: string): Promise<string> {
  const open = hosts.openIn(project);
  return (open ?? (await db.host.findFirstOrThrow({ where: { project }, orderBy: { seenAt: "desc" } }))).id;
}
