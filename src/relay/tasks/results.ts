import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { limits } from "../../contract/limits.ts";
import type { TaskPart } from "../../contract/tasks.ts";
import { maskedPatchOf } from "../../contract/workspace.ts";
import type { Run } from "../../machines/run/run.ts";
import type { Artifact } from "../../machines/task/task.ts";
import { reportOf } from "../runs/view/report.ts";
import { withoutPaths } from "./without-paths.ts";

const MASKED_NOTE =
  "The patch has [masked] in place of what looks like a secret, so it is not quite the change that was checked. The relay's owner has the original.";

/** The results of a run that has ended: its answer if it gave one, its report, and its patch if anything was changed. */
export async function resultsOf(run: Run): Promise<Artifact[]> {
  const changes = run.change?.changes;
  const file = changes?.fileCount ? changes.patchFile : undefined;
  const masked = file && existsSync(maskedPatchOf(file)) ? maskedPatchOf(file) : undefined;
  const patch = file === undefined ? undefined : await readPatch(masked ?? file);
  // The reason may be the host's own words, or a user's.
  const end = run.end && { ...run.end, reason: "", report: undefined };
  // The output of a check stays on this machine.
  const landing =
    run.landing?.status === "withheld" && run.landing.checks ? { ...run.landing, checks: [] } : run.landing;
  const report = withoutPaths(run, reportOf({ ...run, end, landing, feedback: null }));
  const answer = run.answer && { text: withoutPaths(run, run.answer), mediaType: "text/plain" };
  const note = typeof patch === "string" ? patch : masked && MASKED_NOTE;
  const text = note ? `${report}\n\n${note}` : report;
  return [
    ...(answer ? [{ artifactId: "answer", part: answer }] : []),
    { artifactId: "report", part: { text, mediaType: "text/plain" } },
    ...(typeof patch === "object" ? [{ artifactId: "patch", part: patch }] : []),
  ];
}

/** The part, or a sentence that says why there is none. */
async function readPatch(file: string): Promise<TaskPart | string> {
  try {
    if ((await stat(file)).size > limits.sentPatchBytes)
      return `The patch is larger than ${limits.sentPatchBytes / 2 ** 20} MiB, so it is not attached. The relay's owner has it.`;
    const bytes = await readFile(file);
    // Decoding a file of another encoding would change it, and the patch would no longer apply.
    const content = isUtf8(bytes) ? { text: bytes.toString() } : { raw: bytes.toString("base64") };
    return { ...content, mediaType: "text/x-diff", filename: "changes.patch" };
  } catch {
    return "The patch could not be read, so it is not attached.";
  }
}
