import fc from "fast-check";
import { expect, test } from "vitest";
import { applyPatch, createPatch } from "../../../src/relay/engine/json-patch.ts";

const key = fc.constantFrom(
  "a",
  "",
  "0",
  "-",
  "a/b",
  "~1",
  "\0",
  "length",
  "constructor",
  "toJSON",
  "hasOwnProperty",
);
const text = fc.string({ unit: fc.constantFrom("a", "\0", "\ud83d", "\ude00"), maxLength: 3 });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, fc.constantFrom(null, undefined, 0, 1.5, false)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { maxKeys: 6 }),
  ),
}));
const json = fc.dictionary(key, value, { minKeys: 5 }).map((context) => JSON.stringify({ context }));

test("a patch takes any JSON to any other", () => {
  const property = fc.property(json, json, (before, after) => {
    const document = JSON.parse(before);
    applyPatch(document, createPatch(before, after));
    expect(sorted(document)).toBe(sorted(JSON.parse(after)));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a text that grows costs only what was added", () => {
  const start = "x".repeat(10_000);
  const patch = createPatch(JSON.stringify({ reply: start }), JSON.stringify({ reply: `${start}more` }));
  expect(JSON.parse(patch)).toEqual([{ op: "append", path: "/reply", value: "more" }]);
});

test.each(["replace", "append", "remove"])("a patch that would %s what is not there is refused", (op) => {
  expect(() => applyPatch({}, JSON.stringify([{ op, path: "/absent", value: "x" }]))).toThrow();
});

/** JSON with its keys in order. `toEqual` gives keys such as `constructor` a meaning. */
function sorted(document: unknown): string {
  return JSON.stringify(document, (_, each) =>
    each && typeof each === "object" && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );
}
