import fc from "fast-check";
import { expect, test } from "vitest";
import { defuse } from "../../../src/contract/defuse.ts";
import { describeProposal } from "../../../src/host/forge/body.ts";

const nothing = { task: "", checks: [], waived: [] };

test("the body has the task, the plan and the evidence", () => {
  const { title, body } = describeProposal("Make sum add", {
    task: "Fix the sum",
    plan: { note: "It subtracts.", steps: ["Change the sign", "Add a test"] },
    checks: [{ command: "npm test", status: "failed", tests: { passed: 3, failed: 1, skipped: 0 } }],
    waived: ["legacy"],
    evidence: { shown: [{ name: "adds", weak: false }], eitherWay: ["zero"], changesCode: true },
  });

  expect(title).toBe("Make sum add");
  for (const part of [
    "Fix the sum",
    "It subtracts.\n1. Change the sign\n2. Add a test",
    "npm test: failed (3 tests passed, 1 failed)",
    "Failed before, and pass now: adds",
    "Pass with or without the change: zero",
    "Waived by the user: legacy",
  ])
    expect(body).toContain(part);
});

test.each([
  "@octocat",
  "(@acme/everyone)",
  "Fixes #12",
  "closes: acme/app#12",
  "Resolves GH-12",
  "closes !12",
  "Fixes https://github.com/acme/app/issues/12",
  "FIXED:\n<https://github.com/acme/app/issues/12>",
])("%j reads the same, and no longer pings or closes", (text) => {
  const defused = defuse(text);

  expect(defused).not.toMatch(/@\w|[#!-]\d|(fixes|fixed):?\s+<?https/i);
  expect(defused.replaceAll("\u200b", "")).toBe(text);
  expect(defuse(defused)).toBe(defused);
});

test("ordinary text, addresses and links are left alone", () => {
  const text = "Mail me@example.com about C# and https://example.com/a#top!";

  expect(defuse(text)).toBe(text);
});

test("no text gets out of its code block, or past the forge's limits", () => {
  const pieces = ["`", "```", "````", "\n", "\r", "@a", "#1", "<img>", " ", "é".repeat(30_000)];
  const text = fc
    .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 12 })
    .map((all) => all.join(""));
  fc.assert(
    fc.property(text, (given) => {
      const proposal = {
        ...nothing,
        task: `x${given}`,
        plan: { note: given, steps: [given] },
        waived: [given],
      };
      const { title, body } = describeProposal(given, proposal);

      const outside = body.split(/^ {0,3}`{4,}(?:text)? *$/m).filter((_, index) => index % 2 === 0);
      expect(
        outside
          .join("")
          .replace(/## \w+|Made by .*/g, "")
          .trim(),
      ).toBe("");
      expect(title + body).not.toMatch(/(?<![a-z\d])@a|#1|\r/);
      expect([title.length <= 255, body.length < 65_536]).toEqual([true, true]);
    }),
    { seed: 1, numRuns: 200 },
  );
});
