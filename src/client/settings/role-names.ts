import { RelayError } from "../../contract/errors.ts";
import { misspelt } from "../../contract/nearest.ts";
import { roles as builtInRoles } from "../../contract/roles.ts";
import type { Settings } from "../../contract/settings/schema.ts";
import { oneLine } from "../../contract/text.ts";
import { listWorkflowFiles, type Place, readWorkflowFile, type WorkflowFile } from "../workflow-files.ts";

/**
 * The settings may name a role of any workflow, even of another project's. So a name counts as wrong only if it is
 * nearly one of the built-in or `known` roles, and no workflow file here has it.
 */
export function refuseMisspeltRoles({ roles }: Settings, known: readonly string[], place: Place): void {
  for (const name of Object.keys(roles)) {
    const meant = misspelt(name, [...builtInRoles, ...known]);
    if (!meant || listWorkflowFiles(place).some((file) => wordsIn(file).includes(name))) continue;
    throw new RelayError(
      "INVALID_SETTINGS",
      `The settings have roles.${oneLine(name, 80)}, but no workflow has that role. Did you mean ${meant}?`,
    );
  }
}

function wordsIn(file: WorkflowFile): string[] {
  try {
    return readWorkflowFile(file).text.match(/[\w-]+(?=["']?\s*:)/g) ?? [];
  } catch {
    // One broken file does not stop the other workflows.
    return [];
  }
}
