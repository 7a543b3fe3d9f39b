import { openRepository } from "../../../bench/evaluate/commits.ts";
import { prepareTasks, withStart } from "../../../bench/evaluate/tasks.ts";
import { Trees } from "../../../bench/evaluate/trees.ts";
import { findHome } from "../../../src/contract/home.ts";
import { Settings } from "../../../src/contract/settings/schema.ts";
import { temporaryFolder, write } from "../../host/workspace/sandbox.ts";
import { check } from "./repository.ts";

export async function taskOf({ folder, env }, commit: string) {
  const [scratch, git] = [temporaryFolder(), await openRepository(folder, env)];
  const evaluation = {
    env,
    scratch,
    repository: folder,
    usersHome: findHome(env).root,
    trees: await Trees.create(git, scratch, env),
    options: { commits: [commit] },
    settings: Settings.parse({ checks: [check] }),
    err: { text() {} },
    signal: new AbortController().signal,
  };
  const [task] = await prepareTasks(evaluation, git);
  const inStart = (use) => withStart(evaluation, task, use);
  const passes = async (files: object) =>
    task.hiddenTests.pass(
      await inStart((directory) => {
        write(directory, files);
        return evaluation.trees.snapshot(directory, task.start);
      }),
    );
  return { task, trees: evaluation.trees, inStart, passes };
}
