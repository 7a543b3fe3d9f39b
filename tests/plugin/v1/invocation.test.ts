import { expect, test } from "vitest";
import { mayAnswerPromptsItself, readCommandLine } from "../../../src/plugin/v1/invocation.ts";

test.each([
  ["opencode\0--auto\0", true],
  ["opencode run --yolo=true fix it\n", true],
  ["opencode\0--auto=false\0", false],
  ["opencode --autosave", false],
])("an OpenCode started as %j answers prompts itself: %s", (commandLine, answers) => {
  expect(mayAnswerPromptsItself(commandLine)).toBe(answers);
});

test.each([undefined, ""])("with the command line %j, a yes is not taken for a user's", (commandLine) => {
  expect(mayAnswerPromptsItself(commandLine)).toBe(true);
});

test.skipIf(process.platform === "win32")("the system tells this process's command line", async () => {
  expect(mayAnswerPromptsItself(await readCommandLine())).toBe(false);
});
