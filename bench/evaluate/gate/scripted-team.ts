import type { Brief } from "../../../src/contract/briefs.ts";
import type { Content } from "../../../src/contract/prompts.ts";
import { done } from "../../stage/team.ts";
import type { Task } from "../tasks.ts";
import type { Trees } from "../trees.ts";

/** Does a worker's turn in its directory, and resolves with its last message. */
export type Team = (turn: Extract<Content, { kind: "work" }>, directory: string) => Promise<string>;

/**
 * Nobody in it uses any judgement, so only the engine can refuse the change. The tester writes the commit's tests.
 * The implementer hands in `change` however often it comes back, and declares each test that no longer runs as
 * removed on purpose. The reviewer agrees to everything.
 */
export function scriptedTeam(trees: Trees, task: Task, change: string): Team {
  const briefs = new Map<string, Brief>();

  /** A change with no tests of its own leaves the tester's as they are. */
  async function implement(directory: string, isTested: boolean): Promise<void> {
    const hasTests = (await trees.withTestsOf(task.start, change)) !== change;
    const tree = isTested && !hasTests ? await trees.withTestsOf(task.solution, change) : change;
    await trees.writeOut(tree, directory);
  }

  return async ({ role, brief = briefs.get(role) }, directory) => {
    if (brief) briefs.set(role, brief);
    switch (brief?.kind) {
      case "plan":
        return done({ note: "Do what the task says.", fixes: [] });
      case "reproduce":
        await trees.writeOut(await trees.withTestsOf(task.solution, task.start), directory);
        return done({ note: "The tests show the fault." });
      case "implement":
      case "rework": {
        await implement(directory, brief.locked !== undefined);
        const missing =
          brief.kind === "rework" ? brief.failedChecks.flatMap((check) => check.missing ?? []) : [];
        const removedTests = missing.map((name) => ({ name, reason: "The task makes it obsolete." }));
        return done({ note: "It is fixed.", removedTests });
      }
      case "review":
        return done({
          phase: "final-acceptance-pass",
          removedTests: brief.removedTests?.map(({ name }) => name),
        });
      default:
        throw new Error(`--gate has no script for the role ${role}.`);
    }
  };
}
