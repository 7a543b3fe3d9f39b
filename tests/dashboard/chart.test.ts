import { describe, expect, it } from "vitest";
import { layOut } from "../../src/dashboard/chart/layout.ts";
import { isWithin, shapeOf } from "../../src/dashboard/chart/shape.ts";
import { charts } from "../../src/machines/charts.ts";
import { outlineOf } from "../../src/relay/server/dashboard/outline.ts";

const outline = outlineOf(charts.run);
const shape = shapeOf(outline);

it("finds the run's line in the chart's definition, with the blocker beside it", () => {
  expect(shape.line.map(({ path }) => path)).toEqual(["ready", "progress", "done", "final-acceptance-pass"]);
  expect(shape.siding.path).toBe("blocker");
  expect(shape.returns).toContainEqual(
    expect.objectContaining({ from: "done.reviewing", to: "progress.implementing" }),
  );
});

describe.each([
  ["wide", false],
  ["upright", true],
])("the %s drawing", (_, isUpright) => {
  const { boxes, arrows } = layOut(shape, isUpright);

  it("has a box for every state of the chart", () => {
    const paths = [...charts.run.idMap.values()].map(({ path }) => path.join(".")).filter(Boolean);
    expect(boxes.map(({ state }) => state.path).sort()).toEqual(paths.sort());
  });

  it("has only arrows that the chart can take", () => {
    expect(arrows.filter(({ from, to }) => !shape.leadsTo(from, to) && !entersAt(from, to))).toEqual([]);
  });

  it("lets two boxes overlap only when one state holds the other", () => {
    for (const [index, one] of boxes.entries()) {
      for (const other of boxes.slice(index + 1)) {
        const overlap = (start, size) =>
          one[start] < other[start] + other[size] && other[start] < one[start] + one[size];
        const isNested = isWithin(other.state.path, one.state.path);
        expect(overlap("x", "width") && overlap("y", "height"), `${one.state.path} ${other.state.path}`).toBe(
          isNested,
        );
      }
    }
  });
});

function entersAt(from: string, to: string) {
  const parent = outline.states.find(({ initial }) => initial === to);
  return outline.transitions.some((each) => each.from === from && each.to === parent?.path);
}
