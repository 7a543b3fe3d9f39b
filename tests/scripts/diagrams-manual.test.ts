import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { manualFile, renderManual } from "../../scripts/diagrams-manual.ts";

const manual = readFileSync(manualFile, "utf8").replaceAll("\r\n", "\n");

it("has current state diagrams in the manual", () => {
  expect(manual, "Run `npm run docs:diagrams`").toBe(renderManual(manual));
});

it("refuses a manual that leaves a chart out", () => {
  expect(() => renderManual(manual.replace("generated: worker", ""))).toThrow("generated: worker");
});

it("names events, outcomes, plain guards and combined guards", () => {
  const rendered = renderManual(manual);
  expect(rendered).toContain("| any state | `intervene.cancel` | `canceled` |");
  expect(rendered).toContain("| `progress.checking` | `passed` | `done.reviewing` |");
  expect(rendered).toContain("progress_checking --> progress_implementing: failed");
  expect(rendered).toContain("| `paused` | `not isPaused` | `ready` |");
});
