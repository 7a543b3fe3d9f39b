import { RelayError } from "../../contract/errors.ts";
import { landsInFiles } from "../../contract/landing.ts";
import type { Output } from "../../contract/operations/index.ts";
import { Budget, type CallerTerms, type RunChoices, type RunRequest } from "../../contract/runs.ts";
import type { Settings } from "../../contract/settings/schema.ts";

type Choices = RunChoices & CallerTerms & { origin?: RunRequest["origin"] | undefined };

/** How the run that is followed up was to be delivered. */
type Parent = Pick<Output<"run_find_followed">, "land" | "patchOnly">;

/** The settings with what the caller chose. A caller can only lower the budget. An A2A peer writes to the user's files only if `land` does. */
export function withChoices(
  settings: Settings,
  choices: Choices,
  parent?: Parent,
): Settings & Pick<CallerTerms, "patchOnly"> {
  const { budget = {}, origin } = choices;
  // A user who goes on from a caller's patch wants the work delivered.
  const keepsPatchOnly = parent?.patchOnly && !choices.land && (origin === "mcp" || origin === "a2a");
  const patchOnly = choices.patchOnly || keepsPatchOnly || undefined;
  const inherited = parent?.patchOnly ? undefined : parent?.land;
  // Like a branch, the patch alone keeps the change out of the user's files.
  const land = patchOnly ? "branch" : (choices.land ?? inherited ?? settings.land);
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
    land,
    patchOnly,
    budget: { ...settings.budget, ...Object.fromEntries(lowered) },
  };
}
