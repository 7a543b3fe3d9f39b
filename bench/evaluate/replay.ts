import { findProgram } from "../../src/cli/opencode/identify.ts";
import { endHub } from "../stage/home.ts";
import type { Attempt } from "./attempt.ts";
import type { Evaluation } from "./evaluation.ts";
import { runPlainAgent } from "./plain-agent.ts";
import { describeResult, type Result, scoreboard } from "./scoreboard.ts";
import { type Task, titleOf, withStart } from "./tasks.ts";
import { runWorkflow } from "./workflow-run.ts";

type Solver = (task: Task, directory: string) => Promise<Attempt>;

/** Gives each task to each workflow and to the plain agent, one at a time, on the user's own OpenCode. */
export async function replay(evaluation: Evaluation, tasks: readonly Task[]): Promise<void> {
  const { env, options, out, scope, signal } = evaluation;
  const program = await findProgram(env, signal);
  const solvers = new Map<string, Solver>(
    options.workflows.map((name) => [name, (...given) => runWorkflow(evaluation, name, ...given)]),
  );
  if (options.baseline)
    solvers.set("plain agent", (...given) => runPlainAgent(evaluation, program, ...given));
  scope.defer(() => endHub(evaluation));

  const results: Result[] = [];
  try {
    for (const task of tasks) {
      out.text(titleOf(task));
      for (const [solver, solve] of solvers) {
        const attempt = await withStart(evaluation, task, async (directory) => {
          const startedAt = performance.now();
          return { ...(await solve(task, directory)), ms: performance.now() - startedAt };
        });
        const isRight = attempt.tree !== undefined && (await task.hiddenTests.pass(attempt.tree));
        const result = { ...attempt, solver, isRight };
        results.push(result);
        out.text(`  ${describeResult(result)}`);
      }
    }
  } finally {
    // What has been paid for is shown after an interruption too.
    if (results.length > 0) out.text(["", ...scoreboard(results)].join("\n"));
  }
}
