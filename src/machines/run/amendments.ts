import type { Outputs } from "../commands.ts";
import { type Node, nodesOf } from "../workflow/routes.ts";
import { haltCommands } from "./jobs.ts";
import { nodeOf } from "./progress.ts";
import { actOn, type Run, when } from "./run.ts";
import { tellTeam, vacate } from "./slots.ts";

// A change of the task in mid-run. A stage whose workers can follow it goes on. From any other, the work goes back.

export const guards = {
  amendmentSendsBack: when((run) => sendsBack(run)),
  isGoingBack: when((run) => run.goingBackTo !== undefined),
  hasNoJobs: when((run) => run.jobs.length === 0),
};

export const actions = {
  amendTask: actOn("intervene.amend", (run, { by, note = "" }, out) => {
    const amendments = [...(run.amendments ?? []), { from: by, text: note.trim() }];
    run.amendments = amendments;
    // Every verdict, finding and commit message so far was about another task.
    run.revision += 1;
    run.findings = [];
    run.commitMessage = undefined;

    const node = nodeOf(run);
    if (node && sendsBack(run)) sendBack(run, node, out);
    else node?.kind.amend?.(run, node.stage, note);
    tellTeam(run, out, { type: "amend", amendments });
  }),
};

/** The stage that takes up an amendment which arrives in this one. */
export function stageForAmendment(nodes: Node[], from: Node): string {
  const earlier = nodes.slice(0, nodes.findIndex(({ stage }) => stage.name === from.stage.name) + 1);
  const nearest = (kind: string): Node | undefined => earlier.findLast(({ stage }) => stage.kind === kind);
  return (nearest("implement") ?? nearest("plan") ?? nearest("ask") ?? earlier[0] ?? from).stage.name;
}

function sendsBack(run: Run): boolean {
  const node = nodeOf(run);
  return node !== undefined && !node.kind.amend;
}

/** The run waits in `ready` until its jobs have stopped, since they use the worktree in which the work goes on. */
function sendBack(run: Run, node: Node, out: Outputs): void {
  const { failedChecks = [] } = node.kind.feedback?.(run, node.stage) ?? {};
  run.feedback = { failedChecks, findings: [] };
  run.goingBackTo = stageForAmendment(nodesOf(run.workflow), node);
  run.amendmentIsOpen = run.edited;
  run.comparison = null;
  haltCommands(run, out);
  for (const slot of run.slots) if (slot.assignment) vacate(run, slot, out);
}
