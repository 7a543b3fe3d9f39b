import { limits } from "../../contract/limits.ts";
import type { PlanStep } from "../../contract/signals.ts";
import { clip } from "../../contract/text.ts";
import { Fields, listOf, textOf } from "./fields.ts";
import { planIssues } from "./plan-issues.ts";

export type PlanReading = { steps: PlanStep[] } | { reason: string };

const maxTitleLength = 120;
const issuesShown = 5;
const stepShape = '{"id": "…", "title": "…", "instructions": "…", "dependsOn": [], "files": []}';

function titleOf(text: string): string {
  return clip(text.replace(/[\s\p{Cc}]+/gu, " ").trim(), maxTitleLength);
}

function firstLine(text: string): string {
  return (text.split("\n", 1)[0] ?? "").replace(/^#+ /, "");
}

/** A leading `/` or `..` stays, so that validation can name it. */
function normalisePath(path: string): string {
  const segments: string[] = [];
  for (const segment of path.split(/[\\/]/)) {
    if (segment === ".." && segments.length > 0 && segments.at(-1) !== "..") segments.pop();
    else if (segment !== "" && segment !== ".") segments.push(segment);
  }
  return (/^[\\/]/.test(path) ? "/" : "") + segments.join("/") || ".";
}

/** One string may hold several names, or say that there are none. */
function namesIn(value: unknown): string[] {
  if (typeof value !== "string") return listOf(value);
  return /^(?:none|n\/a|\[\])$/i.test(value) ? [] : listOf(value.split(/[,\n]/));
}

function stepsFrom(objects: object[]): PlanStep[] {
  const all = objects.map((object) => new Fields(object));
  const ids = all.map((fields) => textOf(fields.take("id", "stepId")));
  return all.map((fields, index) => {
    const instructions = textOf(fields.take("instructions", "instruction", "description", "details"));
    const dependsOn = fields.take("dependsOn", "dependencies", "depends", "deps");
    const namesOneStep = typeof dependsOn === "string" && ids.includes(dependsOn);
    return {
      id: ids[index] ?? "",
      title: titleOf(textOf(fields.take("title", "name")) || firstLine(instructions)),
      instructions,
      dependsOn: [...new Set(namesOneStep ? [dependsOn] : namesIn(dependsOn))],
      files: [...new Set(namesIn(fields.take("files", "file")).map(normalisePath))],
    };
  });
}

function refuse(issues: string[]): PlanReading {
  const more = issues.length > issuesShown ? [`(And ${issues.length - issuesShown} more.)`] : [];
  return { reason: [...issues.slice(0, issuesShown), ...more, "Send the whole plan again."].join(" ") };
}

function oneStepPlan(text: string): PlanReading {
  if (!/[\p{L}\p{N}]/u.test(text)) {
    return {
      reason: `The plan is empty. After [TEAM_DONE], write it as text or as {"steps": [${stepShape}]}.`,
    };
  }
  return {
    steps: [{ id: "1", title: titleOf(firstLine(text)), instructions: text, dependsOn: [], files: [] }],
  };
}

/** The planner's `steps`, or `text` as the only step when there are none. */
export function readPlan(written: unknown, text: string): PlanReading {
  const items: unknown[] = [written ?? []].flat();
  if (items.length === 0) return oneStepPlan(text);
  if (items.length > limits.planSteps) {
    return refuse([`The plan has ${items.length} steps, and the limit is ${limits.planSteps}. Merge some.`]);
  }
  const objects = items.filter((item) => typeof item === "object" && item !== null);
  if (objects.length < items.length) return refuse([`Each of "steps" must be an object: ${stepShape}.`]);

  const steps = stepsFrom(objects);
  const issues = planIssues(steps);
  return issues.length > 0 ? refuse(issues) : { steps };
}
