import { misspelt, suggestion } from "../../contract/nearest.ts";
import { roles as builtInRoles } from "../../contract/roles.ts";
import { oneLine } from "../../contract/text.ts";
import { accessFor, type RoleDefinition, type Workflow, workflowLimits } from "../../contract/workflows.ts";
import { splitBrief } from "../stages/stage-kind.ts";
import {
  ACCEPTED,
  type Edge,
  FAILED,
  LANDING,
  type Node,
  nodesOf,
  successPath,
  VERIFYING,
} from "./routes.ts";

// What can be wrong with a workflow that has the right shape: its names, and the ways through its stages.

export interface Issue {
  /** The keys that lead to the place in the file. */
  path: readonly string[];
  cause: string;
}

type Roles = Record<string, RoleDefinition>;

/** A workflow with no issue always ends or blocks, and lands nothing that its judges have not passed. */
export function issuesOf(workflow: Workflow, roles: Roles = {}): Issue[] {
  const nodes = nodesOf(workflow).slice(0, workflow.stages.length);
  const names = nodes.flatMap((node) => [...targetIssues(node, nodes), ...roleIssues(node, roles)]);
  if (names.length > 0) return names;
  // One wrong edge shows in several of these, and the first says it best.
  for (const check of [endlessLoops, unreachableStages, unjudgedChanges]) {
    const issues = check(nodes);
    if (issues.length > 0) return issues;
  }
  return [
    ...nodes.flatMap((node) => [
      ...idleStageIssues(node, nodes),
      ...idleOutcomeIssues(node),
      ...successorIssues(node, nodes),
      ...briefIssues(node, nodes),
    ]),
    ...idleRoleIssues(nodes, roles),
  ];
}

export function rolesUsedBy(nodes: Node[]): string[] {
  return [...new Set(nodes.flatMap(({ kind, stage }) => kind.roles?.(stage).map(({ role }) => role) ?? []))];
}

function targetIssues({ stage }: Node, nodes: Node[]): Issue[] {
  const targets = [...nodes.map(nameOf), LANDING, FAILED];
  return Object.entries(stage.on ?? {})
    .filter(([, target]) => !targets.includes(target))
    .map(([outcome, target]) => ({
      path: ["stages", stage.name, "on", outcome],
      cause: `There is no stage "${oneLine(target, 80)}". ${suggestion(target, targets)}`,
    }));
}

function roleIssues({ stage, kind }: Node, roles: Roles): Issue[] {
  const known = [...new Set([...builtInRoles, ...Object.keys(roles)])];
  const path = ["stages", stage.name, "role" in stage ? "role" : "roles"];
  return (kind.roles?.(stage) ?? []).flatMap(({ role, handIn }) => {
    if (!known.includes(role)) {
      const cause = `There is no role "${oneLine(role, 80)}". ${suggestion(role, known)} Define any other under \`roles\`.`;
      return { path, cause };
    }
    const access =
      roles[role]?.access ?? (["planner", "reviewer", "judge"].includes(role) ? "read" : "write");
    if (accessFor(handIn) === "read" || access === "write") return [];
    const cause = `The stage ${stage.name} edits files, but the role ${role} may only read. Give it \`access: write\`, or name another role.`;
    return { path, cause };
  });
}

function endlessLoops(nodes: Node[]): Issue[] {
  const isFree = ({ spendsRound }: Edge): boolean => !spendsRound;
  // Only `on` leads backwards, so the last stage of a loop has the edge to point at.
  for (const node of nodes.toReversed()) {
    const loop = wayBetween(nodes, node, nameOf(node), isFree);
    if (!loop) continue;
    const cause = `The loop ${loop.join(" → ")} spends no round, so it could go on for ever. Only a failure may lead back.`;
    return [{ path: ["stages", nameOf(node), "on"], cause }];
  }
  return [];
}

function unreachableStages([first, ...others]: Node[]): Issue[] {
  if (!first) return [];
  const isReached = (name: string): boolean => wayBetween([first, ...others], first, name) !== undefined;
  const issues = others
    .map(nameOf)
    .filter((name) => !isReached(name))
    .map((name) => ({
      path: ["stages", name],
      cause: `No outcome leads to the stage ${name}. Lead one there with \`on\`, or remove it.`,
    }));
  if (issues.length > 0 || isReached(VERIFYING) || isReached(ACCEPTED)) return issues;
  return [{ path: ["stages"], cause: `No outcome leads to \`${LANDING}\`, so no run could succeed.` }];
}

/** Looks for a way from a change to the landing that avoids every success of one judge. */
function unjudgedChanges(nodes: Node[]): Issue[] {
  const subjectsOf = ({ kind, stage }: Node): string[] => kind.judges?.(stage) ?? [];
  const changers = nodes.filter(({ kind }) => kind.changesFiles).toReversed();
  return [...new Set(nodes.flatMap(subjectsOf))].flatMap((subject) => {
    const avoidsIt = ({ spendsRound }: Edge, from: Node): boolean =>
      spendsRound || !subjectsOf(from).includes(subject);
    const [way] = changers.flatMap((node) => {
      const found = wayBetween(nodes, node, VERIFYING, avoidsIt);
      return found ? [found.slice(0, -1)] : [];
    });
    if (!way) return [];
    const [changer = ""] = way;
    const cause = `What ${changer} changes could land without passing ${oneLine(subject, 200)}, by the way ${[...way, LANDING].join(" → ")}. Every check and review must pass after the last change.`;
    return { path: ["stages", changer], cause };
  });
}

function idleStageIssues(node: Node, nodes: Node[]): Issue[] {
  const { name } = node.stage;
  if (!node.kind.needsChange || earlierThan(node, nodes).some(({ kind }) => kind.changesFiles)) return [];
  const cause = `No stage before ${name} changes files, so it would have nothing to judge. To get an opinion on the code as it is, use \`kind: ask\`.`;
  return [{ path: ["stages", name], cause }];
}

function idleOutcomeIssues({ stage, kind, edges }: Node): Issue[] {
  return Object.keys(stage.on ?? {})
    .filter((outcome) => !edges.some((edge) => edge.outcome === outcome))
    .map((outcome) => ({
      path: ["stages", stage.name, "on", outcome],
      cause: `${outcome} cannot happen, since no ${kind.returnsTo?.[outcome]} stage comes before ${stage.name}. Add one, or remove this outcome.`,
    }));
}

function successorIssues(node: Node, nodes: Node[]): Issue[] {
  const { name, kind } = node.stage;
  const path = ["stages", name];
  const { next, later } = node.kind.needs?.(node.stage) ?? {};
  const following = successPath(nodes, node).map(({ stage }) => stage.kind);
  if (next && following[0] !== next)
    return [{ path, cause: `The stage after ${name} must be of the kind ${next}.` }];
  if (later && !following.includes(later))
    return [{ path, cause: `A stage of the kind ${later} must come after ${name}.` }];
  const isNeeded = nodes.some(
    (other) => other.kind.needs?.(other.stage).next === kind && successPath(nodes, other)[0] === node,
  );
  return node.kind.needsCandidates && !isNeeded
    ? [{ path, cause: `${name} would have nothing to pick from. Give the stage before it \`candidates\`.` }]
    : [];
}

/** Its author expects the role to work, as a further reviewer or in place of a built-in one, and it never would. */
function idleRoleIssues(nodes: Node[], roles: Roles): Issue[] {
  const used = rolesUsedBy(nodes);
  const needNoStage: string[] = [...builtInRoles, ...used];
  return Object.keys(roles)
    .filter((name) => !needNoStage.includes(name))
    .map((name) => {
      const meant = misspelt(name, used);
      const advice = meant
        ? `Did you mean ${meant}?`
        : "Name it in a stage's `role` or `roles`, or remove it.";
      return { path: ["roles", name], cause: `No stage uses the role ${name}. ${advice}` };
    });
}

function briefIssues(node: Node, nodes: Node[]): Issue[] {
  const { name, brief } = node.stage;
  if (typeof brief !== "string") return [];
  const path = ["stages", name, "brief"];
  const placeholders = splitBrief(brief).filter((_, index) => index % 2 === 1);
  if (placeholders.length > workflowLimits.placeholders)
    return [{ path, cause: `A brief may have up to ${workflowLimits.placeholders} placeholders.` }];
  const known = ["task", ...earlierThan(node, nodes).map(nameOf)];
  return [...new Set(placeholders)]
    .filter((placeholder) => !known.includes(placeholder))
    .map((placeholder) => ({
      path,
      cause: `{{${oneLine(placeholder, 80)}}} is neither the task nor a stage that can come before ${name}. ${suggestion(placeholder, known)}`,
    }));
}

function earlierThan(node: Node, nodes: Node[]): Node[] {
  return nodes.filter((other) => other !== node && wayBetween(nodes, other, nameOf(node)));
}

/** The names along a shortest way of at least one edge, or undefined if there is none. */
function wayBetween(
  nodes: Node[],
  start: Node,
  goal: string,
  mayTake: (edge: Edge, from: Node) => boolean = () => true,
): string[] | undefined {
  const ways = new Map([[start, [nameOf(start)]]]);
  for (const [from, way] of ways)
    for (const { target } of from.edges.filter((edge) => mayTake(edge, from))) {
      if (target === goal) return [...way, target];
      const next = nodes.find((node) => nameOf(node) === target);
      if (next && !ways.has(next)) ways.set(next, [...way, target]);
    }
  return undefined;
}

function nameOf({ stage }: Node): string {
  return stage.name;
}
