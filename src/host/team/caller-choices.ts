import { RelayError } from "../../contract/errors.ts";
import { landsInFiles } from "../../contract/landing.ts";
import { Budget, type CallerTerms, type RunChoices, type RunRequest } from "../../contract/runs.ts";
import type { Settings } from "../../contract/settings/schema.ts";

type Choices = RunChoices & CallerTerms & { origin?: RunRequest["origin"] | undefined };

/** The settings with what the caller chose. A budget only goes down, and a peer reaches no further than the owner's `land`. */
export function withChoices(settings: Settings, choices: Choices): Settings {
  const { land = settings.land, patchOnly, budget = {}, origin } = choices;
  if (origin === "a2a" && landsInFiles(land) && land !== settings.land && settings.land !== "commit")
    throw new RelayError(
      "NEEDS_PERSON",
      `The setting "land" is "${settings.land}", so an A2A caller cannot choose "${land}".`,
    );
  const lowered = Budget.keyof().options.flatMap((kind) =>
    budget[kind] === undefined ? [] : [[kind, Math.min(budget[kind], settings.budget[kind] ?? Infinity)]],
  );
  return {
    ...settings,
    // Like a branch, the patch alone keeps the change out of the user's files.
    land: patchOnly ? "branch" : land,
    budget: { ...settings.budget, ...Object.fromEntries(lowered) },
  };
}
