import { remoteRunId } from "../../contract/cluster.ts";
import type { ClusterClient, ForwardedOperation } from "../../contract/cluster-client.ts";
import { RelayError } from "../../contract/errors.ts";
import { landsInFiles } from "../../contract/landing.ts";
import type { clusterOperations } from "../../contract/operations/cluster.ts";
import type { Input, Output } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { LandMode } from "../../contract/runs.ts";
import type { RunStatus } from "../../contract/status.ts";
import { listActors } from "../engine/listing.ts";
import { LONGEST_PAGE, type teamHandlers } from "../runs/handlers.ts";
import type { Handlers, Services } from "../services.ts";
import type { ChatReports } from "./chat-reports.ts";
import type { Membership } from "./membership.ts";

type TeamHandlers = ReturnType<typeof teamHandlers>;

/** Adds the cluster's operations, and has those on runs reach the cluster's runs too. Only a user gets to them. */
export function withRemoteRuns(
  local: TeamHandlers,
  { engine }: Services,
  cluster: Membership,
  chatReports: ChatReports,
): TeamHandlers & Handlers<typeof clusterOperations> {
  const remoteOf = ({ runId }: { runId?: string }, caller: Caller): string | undefined =>
    caller.as === "person" ? remoteRunId(runId) : undefined;

  const steer =
    <Name extends ForwardedOperation>(name: Name) =>
    async (input: Input<Name>, caller: Caller): Promise<Output<ForwardedOperation>> => {
      const runId = remoteOf(input, caller);
      return runId ? (await cluster.client()).steer(runId, name, input) : local[name](input, caller);
    };

  /** Both lists are newest first, so a page of the merged list is one range of each. */
  async function listBoth(
    client: ClusterClient,
    input: Input<"run_list">,
    caller: Caller,
  ): Promise<Output<"run_list">> {
    const { open, offset, detail } = input;
    const take = offset + Math.min(input.limit, LONGEST_PAGE);
    const [here, there, remoteTotal] = await Promise.all([
      listActors(engine, { machine: "run", open }, { first: "newest", take }),
      client.newest({ open }, take),
      client.count({ open }),
    ]);
    const all = [...here, ...there].sort((a, b) => b.createdAt - a.createdAt).map(({ id }) => id);
    const [skipped, page] = [all.slice(0, offset), all.slice(offset, take)];
    const localIds = new Set(here.map(({ id }) => id));
    const countLocal = (ids: string[]): number => ids.filter((id) => localIds.has(id)).length;
    const [own, runs] = await Promise.all([
      local.run_list({ ...input, offset: countLocal(skipped), limit: countLocal(page) }, caller),
      client.statuses(page.filter((id) => !localIds.has(id))),
    ]);
    for (const run of own.runs) runs.set(run.runId, run);
    return {
      runs: page.flatMap((id) => runs.get(id) ?? []).map((run) => shown(run, detail)),
      setAside: page.filter((id) => !runs.has(id) && (!localIds.has(id) || own.setAside.includes(id))),
      total: own.total + remoteTotal,
    };
  }

  async function list(input: Input<"run_list">, caller: Caller): Promise<Output<"run_list">> {
    const isNarrowed = input.project !== undefined || input.ticket !== undefined || input.limit === 0;
    const isLocal = !cluster.isJoined || caller.as !== "person" || isNarrowed;
    if (isLocal) return local.run_list(input, caller);
    try {
      return await listBoth(await cluster.client(), input, caller);
    } catch (error) {
      if (!(error instanceof RelayError)) throw error;
      return { ...(await local.run_list(input, caller)), clusterError: error.message };
    }
  }

  return {
    ...local,
    run_list: list,
    team_intervene: steer("team_intervene"),
    team_apply_policy: steer("team_apply_policy"),

    async team_status(input, caller) {
      const statusOf = async (runId: string): Promise<RunStatus> =>
        shown(await (await cluster.client()).status(runId), input.detail);
      const runId = remoteOf(input, caller);
      if (runId) return statusOf(runId);
      const meansAny = caller.as === "person" && !caller.sessionID && !input.runId && !input.roomCode;
      if (!meansAny || !cluster.isJoined) return local.team_status(input, caller);
      // A local run that is going comes first. Otherwise the newest is meant, wherever it is.
      const [isGoing] = await listActors(engine, { machine: "run", open: true }, { take: 1 });
      const [newest] = isGoing ? [] : (await list({ limit: 1, offset: 0 }, caller)).runs;
      return newest?.remote ? statusOf(newest.runId) : local.team_status(input, caller);
    },

    async run_find_change(input, caller) {
      const runId = remoteOf(input, caller);
      if (!runId) return local.run_find_change(input, caller);
      if (input.undo)
        throw new RelayError(
          "CONFLICT",
          `${runId} is a remote run, and changed none of your files. If you have landed it, undo the run that did so.`,
        );
      const run = await (await cluster.client()).status(runId);
      const objection = objectionToLanding(run, input.as);
      if (objection) throw new RelayError("CONFLICT", objection);
      return run;
    },

    async run_find_followed(input, caller) {
      const runId = remoteOf(input, caller);
      if (!runId) return local.run_find_followed(input, caller);
      throw new RelayError(
        "CONFLICT",
        `${runId} is a remote run. Land it with \`team-relay land ${runId}\`, and follow up the run that lands it.`,
      );
    },

    async team_cleanup(input, caller) {
      const runId = remoteOf(input, caller);
      if (!runId) return local.team_cleanup(input, caller);
      throw new RelayError(
        "CONFLICT",
        `${runId} is a remote run, and its worker cleans up when it is over. To end it: team-relay intervene ${runId} cancel`,
      );
    },

    async cluster_join({ url }) {
      cluster.join(url);
      chatReports.check();
      return {};
    },

    async cluster_submit({ runId, job, cluster: meant }, { sessionID }) {
      const client = await cluster.client();
      if (meant !== undefined && meant !== client.name)
        throw new RelayError(
          "CONFLICT",
          `The task was not submitted, since another process has just named the cluster ${client.name} in place of ${meant}. Try again. To use both at once, give each a TEAM_RELAY_HOME of its own.`,
        );
      const run = await client.submit(runId, job);
      if (sessionID) await chatReports.subscribe({ runId, cluster: client.name, sessionID });
      return run;
    },

    async cluster_workers() {
      if (!cluster.isJoined) return { workers: [] };
      const client = await cluster.client();
      return { cluster: client.name, workers: await client.workers() };
    },
  };
}

function objectionToLanding(run: RunStatus, as: LandMode | undefined): string | undefined {
  const { runId, outcome, nextStep, remote } = run;
  if (!outcome) return `${runId} is still going. \`team-relay watch ${runId}\` waits for it.`;
  if (outcome === "not_applied" && !remote?.published)
    return `${runId} cannot be landed, since its worker could not push it. ${nextStep}`;
  if (!remote?.published)
    return `${runId} has no change to land. \`team-relay status ${runId}\` has its report.`;
  if (as && !landsInFiles(as))
    return `The change of ${runId} is on the remote's branch ${remote.published.branch} already. To put it in your files, choose apply or commit.`;
  return undefined;
}

function shown(run: RunStatus, detail: boolean | undefined): RunStatus {
  return detail ? run : { ...run, detail: undefined };
}
