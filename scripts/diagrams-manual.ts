import { fileURLToPath } from "node:url";
import type { ChartOutline, StateOutline } from "../src/contract/dashboard.ts";
import { charts } from "../src/machines/charts.ts";
import { chartOf } from "../src/relay/engine/snapshots.ts";
import { defaultWorkflow } from "../src/relay/runs/workflows.ts";
import { outlineOf } from "../src/relay/server/dashboard/outline.ts";

export const manualFile: string = fileURLToPath(new URL("../docs/statecharts.md", import.meta.url));

/** Fills in each chart's place in the manual. A chart that has none is an error, so that none goes undrawn. */
export function renderManual(manual: string): string {
  return Object.keys(charts).reduce((text, name) => {
    const [start, end] = [`<!-- generated: ${name} -->`, "<!-- end -->"];
    const place = new RegExp(`${start}.*?${end}`, "s");
    if (!place.test(text)) throw new Error(`docs/statecharts.md needs a section with ${start} and ${end}.`);
    const outline = outlineOf(chartOf(charts, name, { workflow: defaultWorkflow() }));
    return text.replace(place, () => [start, diagramOf(outline), "", tableOf(outline), end].join("\n"));
  }, manual);
}

function diagramOf(outline: ChartOutline): string {
  const outcomes = new Map<string, Set<string>>();
  for (const { from, to, outcome } of outline.transitions) {
    const [source, target] = siblings(from, to);
    if (source === target) continue;
    const arrow = `${idOf(source)} --> ${idOf(target)}`;
    outcomes.set(arrow, new Set([...(outcomes.get(arrow) ?? []), ...(outcome ? [outcome] : [])]));
  }
  const arrows = [...outcomes].map(([arrow, names]) =>
    names.size > 0 ? `${arrow}: ${[...names].join(", ")}` : arrow,
  );
  const any = outline.transitions.some(({ from }) => from === "") ? [`state "any state" as ${idOf("")}`] : [];
  const lines = [...declare(outline), ...any, ...arrows];
  return ["```mermaid", "stateDiagram-v2", ...lines.map(indent), "```"].join("\n");
}

/** An arrow into or out of a compound state is drawn at its border, which keeps the picture readable. */
function siblings(from: string, to: string): [string, string] {
  const [source = "", target = ""] = [from, to].map((path) => path.split(".")[0]);
  return source === target && from !== source && to !== target ? [from, to] : [source, target];
}

function declare({ initial, states }: Pick<StateOutline, "initial" | "states">): string[] {
  const declarations = states.flatMap((state) => [
    `state "${state.name}" as ${idOf(state.path)}`,
    ...(state.states.length > 0 ? [`state ${idOf(state.path)} {`, ...declare(state).map(indent), "}"] : []),
  ]);
  return [...declarations, ...(initial ? [`[*] --> ${idOf(initial)}`] : [])];
}

function tableOf({ transitions }: ChartOutline): string {
  const rows = transitions.map(
    ({ from, to, label }) =>
      `| ${from ? `\`${from}\`` : "any state"} | ${label ? `\`${label}\`` : "otherwise"} | \`${to}\` |`,
  );
  const table = ["| from | event or guard | to |", "|---|---|---|", ...new Set(rows)];
  return ["<details><summary>Every transition</summary>", "", ...table, "", "</details>"].join("\n");
}

function idOf(path: string): string {
  return path.replace(/\W/g, "_") || "any";
}

function indent(line: string): string {
  return `  ${line}`;
}
