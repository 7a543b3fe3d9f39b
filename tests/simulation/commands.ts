import { type CheckRun, countTests } from "../../src/host/checks/run-check.ts";
import { type Change, changeBetween, type Files, treeOf } from "./files.ts";
import type { World } from "./world.ts";

// The simulated project's commands. `check` has a test for each file. The others fail as a whole on a "bug".

export const PROJECT_CHECK = "check";
/** A test of the project's own, which an implementer may remove. */
export const KEPT_TEST = "kept.txt";

/** The commands that write a tracked file. */
export const outputs = { format: "formatted.txt", generate: "generated.txt" };

/** What really fails, with the file that an implementer must write to fix it. A flaky test is not among them. */
export function failing(command: string, files: Files): Map<string, string> {
  const failures = new Map<string, string>();
  for (const [name, text] of Object.entries(files)) {
    if (text === "bug") failures.set(name, name);
    if (command !== PROJECT_CHECK) continue;
    if (text === "old bug") failures.set(name, name);
    const needed = /^needs (.*)/.exec(text)?.[1];
    if (needed && !(needed in files)) failures.set(name, needed);
    const culprit = /^breaks with (.*)/.exec(text)?.[1];
    if (culprit in files && !(`${name}.fix` in files)) failures.set(name, `${name}.fix`);
  }
  return failures;
}

/** One run, as the host would have read it. A flaky test never fails twice in a row. */
export function runOnce(world: World, command: string, files: Files): CheckRun {
  const hasTests = command === PROJECT_CHECK;
  const failures = failing(command, files);
  const flaky = hasTests && Object.keys(files).find((name) => files[name] === "flaky");
  if (flaky) world.hasJustFlaked = !world.hasJustFlaked && world.random.chance(0.5);
  if (flaky && world.hasJustFlaked) failures.set(flaky, flaky);

  const errors = [...failures].map(([name, fix]) => ({ name, message: `Rewrite <${fix}>` }));
  const tests = Object.keys(hasTests ? files : {}).map((name) => {
    const error = errors.find((each) => each.name === name);
    return error ? { ...error, status: "failed" as const } : { name, status: "passed" as const };
  });
  return {
    result: {
      command,
      status: failures.size > 0 ? "failed" : "passed",
      exitCode: failures.size > 0 ? 1 : 0,
      durationMs: 1,
      output: errors.map(({ message }) => message).join("\n"),
      ...(hasTests && { tests: countTests(tests) }),
    },
    tests,
    errors: hasTests ? [] : errors,
    counted: 0,
    neverRan: false,
    flaky: [],
    unsteady: [],
  };
}

/** What a command writes. That follows from the workers' edits, so a second run changes nothing. */
export function writtenBy(command: string, base: Files, files: Files): Change {
  if (!(command in outputs)) return {};
  const edits = changeBetween(base, files);
  for (const name of Object.values(outputs)) delete edits[name];
  return { [outputs[command]]: `made from ${treeOf(edits).replace(/\W/g, "").slice(-40)}` };
}
