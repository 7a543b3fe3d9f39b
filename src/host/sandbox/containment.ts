import { join } from "node:path";
import { z } from "zod";
import { readAddress } from "../../client/hub/address.ts";
import type { Environment } from "../../contract/home.ts";
import { PermissionRule } from "../../contract/permissions.ts";
import { Access } from "../../contract/workflows.ts";
import { endAllRecorded } from "../checks/orphans.ts";
import type { HostContext } from "../context.ts";
import { installFolders, readableFolders } from "../environment/folders.ts";
import { namesIn, readRecord, removeAll, writeRecord } from "../files.ts";
import { denialOf, type ToolUse } from "../permissions/denials.ts";
import { type Folders, loadMask, type Mask } from "../secrets/mask.ts";
import { runPaths } from "../workspace/record.ts";
import { recordEdits } from "../workspace/worktrees/edited-files.ts";
import { watchCheckout } from "./checkout-watch.ts";
import { daemonsFolder, withOwnDaemons } from "./own-daemons.ts";
import { endMarked, markingScript, markOf, markVariables } from "./process-marks.ts";
import { sandboxCommand } from "./sandbox-command.ts";
import { PRELUDE_VARIABLE, sandboxingScript } from "./shell-wrapper.ts";
import { type Territory, territoryOf } from "./territory.ts";
import { personalFiles } from "./users-files.ts";
import { workerFile, workersFolder } from "./worker-file.ts";

/** It is kept on disk, so that it holds in every directory of the runtime, and after a restart. */
const Worker = z.object({
  runId: z.string(),
  access: Access,
  project: z.string(),
  directory: z.string(),
  rules: z.array(PermissionRule),
  toolchains: z.array(z.string()),
});
type Worker = z.infer<typeof Worker>;

/** How a worker's command is to run. The runtime starts it through `wrapShell`'s script. */
export interface WorkerShell {
  /** Its whole environment. */
  readonly env: Environment;
  /** Call it when the command has ended, before the model hears of that. Never rejects. */
  ended(): Promise<void>;
}

/** Keeps workers within their bounds. It needs no hub. */
export interface Containment {
  /** Makes a session a worker's, until `release`. It must come before the session's first turn, and may be repeated. */
  enroll(sessionID: string, worker: Omit<Worker, "toolchains">): Promise<void>;
  /** Ends what the run's workers left running, and forgets them. */
  release(runId: string): Promise<void>;
  /**
   * Decides on a tool call. It rejects with one sentence if a worker may not make it, and resolves with the shell for
   * a worker's command. Any other session's call passes untouched.
   */
  admit(sessionID: string, use: ToolUse): Promise<WorkerShell | undefined>;
  /** Ends every process that the session's commands started, under this host or an earlier one. */
  endProcesses(sessionID: string): Promise<void>;
  /** Ends the setup commands and checks that an earlier host left running. */
  endOrphans(runId: string): Promise<void>;
  /** Masks the secrets of this project, and of the run or the worker's session if one is given. */
  mask(owner?: { runId: string } | { sessionID: string }): Promise<Mask>;
  /** The folders of toolchains and package caches that the run's workers may read. */
  toolchains(runId: string): Promise<string[]>;
}

type Dependencies = Pick<HostContext, "home" | "env" | "project" | "environments" | "activity">;

export function createContainment({ home, env, project, environments, activity }: Dependencies): Containment {
  const workerIn = (sessionID: string): Promise<Worker | undefined> =>
    readRecord(workerFile(home, sessionID), Worker);
  const markIn = (sessionID: string): number => markOf(workerFile(home, sessionID));
  const endProcesses = (sessionID: string): Promise<void> => endMarked(markIn(sessionID));
  /** By run. Finding them searches the PATH, so that is done when a session is made and not before each prompt. */
  const knownToolchains = new Map<string, string[]>();

  async function toolchains(runId: string): Promise<string[]> {
    const folders = readableFolders(
      await environments.userVariables(runId),
      await environments.record(runId),
    );
    knownToolchains.set(runId, folders);
    return folders;
  }

  /** The sessions whose turn has run a command. */
  const watched = new Set<string>();

  /** For a turn that no effect follows to its end, such as one that a user took over. */
  function endProcessesWithTurn(sessionID: string): void {
    if (watched.has(sessionID)) return;
    watched.add(sessionID);
    const stopListening = activity.listen(sessionID, ({ type }) => {
      if (type !== "settled" && type !== "dropped") return;
      stopListening();
      watched.delete(sessionID);
      void endProcesses(sessionID);
    });
  }

  async function shellFor(sessionID: string, worker: Worker, territory: Territory): Promise<WorkerShell> {
    const { runId, directory } = worker;
    const record = await environments.record(runId);
    const user = await environments.userVariables(runId);
    const sandbox = await sandboxCommand(territory, record, user, {
      readOnly: [
        ...installFolders(record, user),
        ...(territory.worktree ? personalFiles(user, territory.checkout) : []),
      ],
      hiddenFiles: territory.worktree ? record.envFiles : [],
    });
    const mark = markIn(sessionID);
    const prelude = [markingScript(mark), ...(sandbox ? [sandboxingScript(sandbox)] : [])].join("\n");
    const variables = await withOwnDaemons(
      await environments.variables(runId, directory),
      daemonsFolder(home, runId),
    );
    // A checkout that git cannot read at this moment is no reason to fail the command.
    const changes =
      territory.worktree && !sandbox ? await watchCheckout(territory, env).catch(() => undefined) : undefined;
    endProcessesWithTurn(sessionID);
    return {
      env: { ...variables, ...markVariables(mark), [PRELUDE_VARIABLE]: prelude },
      async ended() {
        const files = await changes?.().catch(() => []);
        if (files?.length) activity.take(sessionID, { type: "checkout.changed", files });
      },
    };
  }

  return {
    endProcesses,
    endOrphans: (runId) => endAllRecorded(runPaths(home, runId).commands),
    toolchains,

    enroll: async (sessionID, worker) =>
      writeRecord(workerFile(home, sessionID), {
        ...worker,
        toolchains: knownToolchains.get(worker.runId) ?? (await toolchains(worker.runId)),
      }),

    async release(runId) {
      knownToolchains.delete(runId);
      for (const name of await namesIn(workersFolder(home))) {
        const file = join(workersFolder(home), name);
        if (!name.endsWith(".json") || (await readRecord(file, Worker))?.runId !== runId) continue;
        await endMarked(markOf(file));
        await removeAll(file);
      }
      await removeAll(daemonsFolder(home, runId));
    },

    async admit(sessionID, use) {
      const worker = await workerIn(sessionID);
      if (!worker) return undefined;
      const territory = await territoryOf(home, worker.runId, worker.directory);
      const denial = denialOf(use, { ...worker, territory });
      if (denial) throw new Error(denial);
      await recordEdits(home, worker.runId, use.writes);
      return use.command === undefined ? undefined : shellFor(sessionID, worker, territory);
    },

    async mask(owner) {
      const worker = owner && "sessionID" in owner ? await workerIn(owner.sessionID) : undefined;
      const runId = owner && "runId" in owner ? owner.runId : worker?.runId;
      const ofRun = runId
        ? [await environments.userVariables(runId), (await environments.record(runId)).env]
        : [];
      const folders: Folders = worker ? [worker.project, worker.directory] : [project];
      return loadMask([env, { HUB_TOKEN: readAddress(home)?.token }, ...ofRun], folders);
    },
  };
}
