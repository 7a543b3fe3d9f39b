import { type Job as QueuedJob, UnrecoverableError } from "bullmq";
import { z } from "zod";
import { Job, remoteRunId } from "../../contract/cluster.ts";
import { oneLine } from "../../contract/text.ts";
import { storable } from "../database.ts";
import type { Clone } from "./clone.ts";

/** Refuses a job for good unless it is valid, and is for this very repository. */
export function admit({ id, data }: QueuedJob, clone: Clone): { runId: string; job: Job } {
  const refuse = (cause: string): never => {
    throw new UnrecoverableError(storable(`The job was refused: ${oneLine(cause, 500)}`));
  };
  const runId = remoteRunId(id);
  if (!runId || runId !== id) return refuse("Its id is not a run's.");
  const { data: job, error } = Job.safeParse(data);
  if (!job) return refuse(z.prettifyError(error));
  if (job.repository !== clone.name) return refuse(`This queue is for ${clone.name}.`);
  return { runId, job };
}
