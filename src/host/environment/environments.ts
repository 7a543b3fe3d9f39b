import type { Environment, Home } from "../../contract/home.ts";
import { type EnvironmentRecord, readEnvironmentRecord, writeEnvironmentRecord } from "./record.ts";
import { type Survey, type SurveyRequest, surveyProject } from "./survey.ts";
import { pathVariables, restoreVariables, variablesIn } from "./variables.ts";

/** The environment in which each run's commands run. It needs no hub. */
export interface Environments {
  /** Reads the project, and changes nothing. */
  survey(request: SurveyRequest): Promise<Survey>;
  /** Keeps the record on disk, and the user's variables in memory only. */
  begin(runId: string, record: EnvironmentRecord, user: Environment): Promise<void>;
  /** Puts these settings of the project's file into effect. May be repeated. */
  approve(runId: string, keys: readonly string[]): Promise<void>;
  record(runId: string): Promise<EnvironmentRecord>;
  /** The variables of the user's shell when the run began. After a restart, as many of them as can be had. */
  userVariables(runId: string): Promise<Environment>;
  /** The whole environment of a command in that directory: setup, a check or a worker's shell. */
  variables(runId: string, directory: string): Promise<Environment>;
}

export interface EnvironmentSources {
  readonly home: Home;
  /** The variables of this process. */
  readonly env: Environment;
  /** The variables of a session's shell, where the runtime has its own for each. */
  readonly ofSession?: (sessionID: string) => Promise<Environment>;
  /** The user's variables for each run. All directories of one process share this. */
  readonly remembered?: Map<string, Environment>;
}

export function createEnvironments(sources: EnvironmentSources): Environments {
  const { home, env, ofSession, remembered = new Map<string, Environment>() } = sources;
  const record = (runId: string): Promise<EnvironmentRecord> => readEnvironmentRecord(home, runId);

  async function userVariables(runId: string): Promise<Environment> {
    const known = remembered.get(runId);
    if (known) return known;
    const stored = await record(runId);
    const { managerSessionID } = stored;
    // Not remembered, because the session gets its variables again only when its user comes back to it.
    const today = ofSession && managerSessionID ? await ofSession(managerSessionID) : env;
    return restoreVariables(today, stored);
  }

  return {
    survey: surveyProject,
    record,
    userVariables,

    async begin(runId, begun, user) {
      // A start that is repeated after a crash must not undo an approval.
      if (!(await record(runId)).checkout)
        await writeEnvironmentRecord(home, runId, { ...begun, paths: pathVariables(user) });
      remembered.set(runId, user);
    },

    async approve(runId, keys) {
      if (keys.length === 0) return;
      const stored = await record(runId);
      const approved = Object.entries(stored.proposed).filter(([key]) => keys.includes(key));
      await writeEnvironmentRecord(home, runId, { ...stored, ...Object.fromEntries(approved) });
    },

    variables: async (runId, directory) =>
      variablesIn({ home, runId, env: await userVariables(runId) }, directory),
  };
}
