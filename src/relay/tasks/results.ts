import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import type { TaskPart } from "../../contract/tasks.ts";
import type { Run } from "../../machines/run/run.ts";
import type { Artifact } from "../../machines/task/task.ts";
import { reportOf } from "../runs/view/report.ts";
import { withoutPaths } from "./without-paths.ts";

/** Encoded, it still fits in one event of the SDK's clients, which take 4 MiB. */
const LARGEST_PATCH_BYTES = 2 * 2 ** 20;

/** The results of a run that has ended: its answer if it gave one, its report, and its patch if anything was changed. */
export async function resultsOf(run: Run): Promise<Artifact[]> {
  const changes = run.change?.changes;
  const patch = changes?.fileCount ? await readPatch(changes.patchFile) : undefined;
  // The reason may be the host's own words, or a user's.
  const end = run.end && { ...run.end, reason: "", report: undefined };
  // The output of a check stays on this machine.
  const landing =
    run.landing?.status === "withheld" && run.landing.checks ? { ...run.landing, checks: [] } : run.landing;
  const report = withoutPaths(run, reportOf({ ...run, end, landing, feedback: null }));
  const answer = run.answer && { text: withoutPaths(run, run.answer), mediaType: "text/plain" };
  const text = typeof patch === "string" ? `${report}\n\n${patch}` : report;
  return [
    ...(answer ? [{ artifactId: "answer", part: answer }] : []),
    { artifactId: "report", part: { text, mediaType: "text/plain" } },
    ...(typeof patch === "object" ? [{ artifactId: "patch", part: patch }] : []),
  ];
}

/** The part, or a sentence that says why there is none. */
async function readPatch(file: string): Promise<TaskPart | string> {
  try {
    if ((await stat(file)).size > LARGEST_PATCH_BYTES)
      return `The patch is larger than ${LARGEST_PATCH_BYTES / 2 ** 20} MiB, so it is not attached. The relay's owner has it.`;
    const bytes = await readFile(file);
    // Decoding a file of another encoding would change it, and the patch would no longer apply.
    const content = isUtf8(bytes) ? { text: bytes.toString() } : { raw: bytes.toString("base64") };
    return { ...content, mediaType: "text/x-diff", filename: "changes.patch" };
  } catch {
    return "The patch could not be read, so it is not attached.";
  }
}
