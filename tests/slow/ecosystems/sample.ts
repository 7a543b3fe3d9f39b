import { execFileSync } from "node:child_process";
import { expect, type TestContext } from "vitest";
import which from "which";
import { contents, read } from "../../host/workspace/sandbox.ts";

export function requirePrograms({ skip }: TestContext, ...programs: string[]) {
  const missing = programs.filter((program) => !which.sync(program, { nothrow: true }));
  if (missing.length > 0) skip(`${missing.join(" and ")} must be installed`);
}

/** Runs a command as the sample's user. */
export function asUser({ root, env }, command: string, variables = {}) {
  const options = { cwd: root, env: { ...env, ...variables }, encoding: "utf8", stdio: "pipe" } as const;
  return execFileSync("sh", ["-ec", command], options).trim();
}

/**
 * The user's `file` adds with `a + b`. The checks must judge each directory by its own code, so a change to `a - b`
 * fails and one to `b + a` passes, and the user's files stay as they are.
 */
export async function expectOwnCodeIsJudged(box, run, file: string, { prefix = "" } = {}) {
  const before = [contents(box.root), box.gitFolder()];
  const original = read(box.root, prefix + file);
  const outcomeOf = async (sum: string) => {
    await run.step({ [file]: original.replace("a + b", sum) });
    const { checks, setupFailure } = await run.check();
    expect(setupFailure).toBeUndefined();
    return checks;
  };

  expect(await outcomeOf("b + a")).toMatchObject([{ status: "passed" }]);
  expect(await outcomeOf("a - b")).toMatchObject([
    { status: "failed", output: expect.stringContaining("-1") },
  ]);
  expect([contents(box.root), box.gitFolder()]).toEqual(before);
}
