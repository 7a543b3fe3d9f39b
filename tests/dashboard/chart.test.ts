import { describe, expect, it } from "vitest";
import { layOut } from "../../src/dashboard/chart/layout.ts";
import { shapeOf } from "../../src/dashboard/chart/shape.ts";
import { compile } from "../../src/machines/workflow/compile.ts";
import { nodesOf } from "../../src/machines/workflow/routes.ts";
import { defaultWorkflow } from "../../src/relay/runs/workflows.ts";
import { outlineOf } from "../../src/relay/server/dashboard/outline.ts";
import { audited, long, question, unchecked } from "./workflows.ts";

const team = defaultWorkflow();
const lastName = (path) => path.split(".").at(-1);

it("finds the run's line in the chart's definition, with the blocker beside it", () => {
  const shape = shapeOf(outlineOf(compile(team)));
  expect(shape.line.map(({ state }) => state.path)).toEqual([
    "ready",
    "progress",
    "done",
    "final-acceptance-pass",
  ]);
  expect(shape.siding.path).toBe("blocker");
  expect(shape.onward[0]).toEqual({ from: "ready", to: "progress.planning", label: "" });
  expect(shape.detours).toContainEqual({
    from: "done.reviewing",
    to: "progress.implementing",
    label: "rejected",
  });
});

it.each([audited, long])("keeps the stages of $name in their order, in and out of `done`", (workflow) => {
  const { stops } = shapeOf(outlineOf(compile(workflow)));
  const own = workflow.stages.map(({ name }) => name);
  expect(stops.map(({ name }) => name).slice(1, -1)).toEqual([
    ...own,
    "verifying",
    "landing",
    "confirming",
    "committing",
  ]);
});

describe.each(
  [team, question, unchecked, audited, long].flatMap((workflow) => [
    ["wide", workflow.name, workflow],
    ["upright", workflow.name, workflow],
  ]),
)("the %s drawing of the workflow %s", (form, _, workflow) => {
  const chart = compile(workflow);
  const shape = shapeOf(outlineOf(chart));
  const { boxes, arrows } = layOut(shape, form === "upright");

  it("has a box for every state that a run can be in", () => {
    const states = [...chart.idMap.values()].filter(
      ({ type, path }) => type !== "history" && path.length > 0,
    );
    expect([...new Set(boxes.map(({ state }) => state.path))].sort()).toEqual(
      states.map(({ path }) => path.join(".")).sort(),
    );
  });

  it("has a labelled arrow for each outcome, and no arrow that the chart cannot take", () => {
    const drawn = arrows.flatMap(({ from, to, label }) =>
      label?.text ? label.text.split(", ").map((outcome) => [lastName(from), outcome, lastName(to)]) : [],
    );
    const edges = nodesOf(workflow).flatMap(({ stage, edges }) =>
      edges.map(({ outcome, target }) => [stage.name, outcome, target]),
    );
    expect(drawn.sort()).toEqual(edges.sort());
    expect(arrows.filter(({ from, to }) => !shape.leadsTo(from, to))).toEqual([]);
  });

  it("writes no label over another", () => {
    const spans = arrows.flatMap(({ label }) => {
      if (!label?.text) return [];
      const width = label.text.length * 5.5;
      const left = label.at[0] - { start: 0, middle: width / 2, end: width }[label.anchor];
      return { text: label.text, left, right: left + width, y: label.at[1] };
    });
    const clashes = spans.flatMap((one, index) =>
      spans
        .slice(index + 1)
        .filter((other) => Math.abs(one.y - other.y) < 10 && one.left < other.right && other.left < one.right)
        .map((other) => [one.text, other.text]),
    );
    expect(clashes).toEqual([]);
  });

  it("lets two boxes overlap only when one state holds the other", () => {
    for (const [index, one] of boxes.entries()) {
      for (const other of boxes.slice(index + 1)) {
        const overlap = (start, size) =>
          one[start] < other[start] + other[size] && other[start] < one[start] + one[size];
        const isNested = one.holds?.includes(other.state.path) ?? false;
        expect(overlap("x", "width") && overlap("y", "height"), `${one.state.path} ${other.state.path}`).toBe(
          isNested,
        );
      }
    }
  });
});
