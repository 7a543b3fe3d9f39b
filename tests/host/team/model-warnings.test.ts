import { expect, test } from "vitest";
import { warningsOf } from "../../../src/host/team/model-warnings.ts";

const models = { unpriced: ["acme/flat"], without: { image: ["acme/flat"], pdf: [] } };
const shot = { mime: "image/png", filename: "shot.png" };
const plan = { kind: "plan", role: "first" };
const implement = { kind: "implement", role: "second" };

function warnings({ stages = [plan, implement], first = ["acme/big"], budget = {}, attachments = [shot] }) {
  const roles = { first: { models: first }, second: { models: ["acme/flat"] } };
  return warningsOf({ workflow: { stages }, settings: { budget, roles } }, attachments, models).join(" ");
}

test.each([
  ["a planner's fallback", { first: ["acme/big", "acme/flat"] }],
  ["an implementer with no planner", { stages: [implement] }],
  ["a role that answers", { stages: [plan, { kind: "ask", role: "second" }] }],
])("the start names an image that %s cannot see", (_, run) => {
  expect(warnings(run)).toMatch(/^acme\/flat cannot read images, and so will not see shot\.png\./);
});

test("it says nothing of a model that does not get the image, or that can read the attachment", () => {
  expect(warnings({})).toBe("");
  expect(warnings({ stages: [implement], attachments: [{ mime: "application/pdf" }] })).toBe("");
});

test("it names a model with no price only if there is a budget in dollars", () => {
  expect(warnings({ budget: { usd: 1 } })).toMatch(/^budget\.usd cannot limit acme\/flat,/);
  expect(warnings({ budget: { tokens: 1 } })).toBe("");
});
