import type { LoadedSettings } from "../../client/settings/load.ts";
import type { RunSettings } from "../../contract/runs.ts";
import type { Settings } from "../../contract/settings/schema.ts";
import { clip } from "../../contract/text.ts";

const secretName = /KEY|TOKEN|SECRET|PASS|CREDENTIAL/i;

/** What the user is asked to approve. The hub stores this text, so it leaves out the values of secrets. */
export function describeProposed(
  proposed: LoadedSettings["proposed"],
  own: Settings,
): NonNullable<RunSettings["guarded"]> {
  const changed = Object.entries(proposed.env ?? {}).filter(([name, value]) => own.env[name] !== value);
  const env = Object.fromEntries(
    changed.map(([name, value]) => [
      name,
      secretName.test(name) ? "(see the file)" : clip(value.replace(/(?<=:\/\/)[^/\s]+(?=@)/g, "…"), 500),
    ]),
  );
  return Object.entries(proposed).map(([key, value]) => ({
    key,
    shown: `"${key}": ${JSON.stringify(key === "env" ? env : value)}`,
  }));
}
