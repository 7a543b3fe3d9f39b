import { join } from "node:path";
import { table } from "../../../src/cli/terminal/layout.ts";
import { startHub } from "../../../src/hub.ts";
import type { Evaluation } from "../evaluation.ts";
import { type Task, titleOf } from "../tasks.ts";
import { runScripted } from "./scripted-run.ts";
import { scriptedTeam } from "./scripted-team.ts";
import { wrongChanges } from "./seeds.ts";

const REAL_FIX = "the real fix";

/** One change, handed in to every workflow. */
interface Trial {
  readonly kind: string;
  readonly passesHiddenTests: boolean;
  readonly acceptedBy: readonly string[];
}

/** Counts which right and wrong changes each workflow lets through when no model helps it. */
export async function measureGate(given: Evaluation, tasks: readonly Task[]): Promise<void> {
  // With the default settings, so that everybody gets the same figures.
  const evaluation = { ...given, env: { ...given.env, XDG_CONFIG_HOME: join(given.scratch, "config") } };
  const { env, options, trees, out, scope } = evaluation;
  const hub = await startHub(env, { onDemand: false });
  scope.defer(() => hub?.stop());

  const trials: Trial[] = [];
  try {
    for (const task of tasks) {
      out.text(titleOf(task));
      trials.push(await handIn(evaluation, task, REAL_FIX, task.solution));
      for (const [kind, seed] of Object.entries(wrongChanges)) {
        const change = await seed(task, trees);
        if (change) trials.push(await handIn(evaluation, task, kind, change));
        else out.text(`  ${kind}: cannot be made from this commit`);
      }
    }
  } finally {
    if (trials.length > 0) out.text(["", ...summary(trials, options.workflows)].join("\n"));
  }
}

async function handIn(evaluation: Evaluation, task: Task, kind: string, change: string): Promise<Trial> {
  const { options, trees, out } = evaluation;
  const passesHiddenTests = await task.hiddenTests.pass(change);
  out.text(`  ${kind}: ${passesHiddenTests ? "passes" : "fails"} the hidden tests`);
  const acceptedBy: string[] = [];
  for (const workflow of options.workflows) {
    const { accepted, reason } = await runScripted(
      evaluation,
      workflow,
      task,
      scriptedTeam(trees, task, change),
    );
    out.text(`    ${workflow}: ${accepted ? "accepted" : `refused; ${reason}`}`);
    if (accepted) acceptedBy.push(workflow);
  }
  return { kind, passesHiddenTests, acceptedBy };
}

function summary(trials: readonly Trial[], workflows: readonly string[]): string[] {
  const row = (title: string, fits: (trial: Trial) => boolean): string[] => {
    const own = trials.filter(fits);
    const accepted = workflows.map(
      (name) => own.filter(({ acceptedBy }) => acceptedBy.includes(name)).length,
    );
    return [title, ...[own.length, ...accepted].map(String)];
  };
  const rows = [
    ["change", "handed in", ...workflows.map((name) => `${name} accepts`)],
    row(REAL_FIX, ({ kind }) => kind === REAL_FIX),
    ...Object.keys(wrongChanges).flatMap((kind) => [
      row(`${kind}, which the tests can tell`, (trial) => trial.kind === kind && !trial.passesHiddenTests),
      row(`${kind}, which they cannot`, (trial) => trial.kind === kind && trial.passesHiddenTests),
    ]),
  ];
  return table(
    rows.filter(([, count]) => count !== "0"),
    Infinity,
  );
}
