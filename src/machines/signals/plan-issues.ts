import type { PlanStep } from "../../contract/signals.ts";
import { quoted } from "./fields.ts";

const maxIdLength = 80;
const maxPathLength = 1024;

function isOutsideProject(path: string): boolean {
  return /^(?:\/|~\/|[a-z]:\/|\.\.(?:\/|$))/i.test(path);
}

function issuesOfStep(
  { id, instructions, dependsOn, files }: PlanStep,
  index: number,
  ids: string[],
): string[] {
  const name = id ? `Step ${quoted(id)}` : `Step number ${index + 1}`;
  const issues: string[] = [];
  if (!id) issues.push(`${name} has no "id".`);
  else if (id.length > maxIdLength) issues.push(`${name} has an id longer than ${maxIdLength} characters.`);
  else if (ids.indexOf(id) < index) issues.push(`${name} has a duplicate id: each step needs its own.`);
  if (!instructions) issues.push(`${name} has no "instructions".`);
  if (dependsOn.includes(id)) issues.push(`${name} depends on itself.`);

  const unknown = dependsOn.find((other) => !ids.includes(other));
  if (unknown) {
    const known = ids.filter(Boolean).map(quoted).join(", ");
    issues.push(`${name} depends on the unknown step ${quoted(unknown)}. The ids are ${known}.`);
  }
  const outside = files.find(isOutsideProject);
  if (outside)
    issues.push(`${name} names ${quoted(outside)}: "files" must be relative to the project, and in it.`);
  if (files.some((path) => path.length > maxPathLength)) {
    issues.push(`${name} names a path longer than ${maxPathLength} characters.`);
  }
  return issues;
}

function findCycle(steps: PlanStep[]): string[] | undefined {
  const dependencies = new Map(steps.map((step) => [step.id, step.dependsOn]));
  const cleared = new Set<string>();

  function search(ids: Iterable<string>, trail: string[]): string[] | undefined {
    for (const id of ids) {
      if (cleared.has(id)) continue;
      if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
      const cycle = search(dependencies.get(id) ?? [], [...trail, id]);
      if (cycle) return cycle;
      cleared.add(id);
    }
    return undefined;
  }
  return search(dependencies.keys(), []);
}

/** What keeps these steps from being scheduled, each as a sentence for the planner. */
export function planIssues(steps: PlanStep[]): string[] {
  const ids = steps.map((step) => step.id);
  const issues = steps.flatMap((step, index) => issuesOfStep(step, index, ids));
  if (issues.length > 0) return issues;
  const cycle = findCycle(steps);
  return cycle ? [`The dependencies form a cycle: ${cycle.map(quoted).join(" → ")}.`] : [];
}
