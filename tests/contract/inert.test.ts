import fc from "fast-check";
import { expect, test } from "vitest";
import { inert, inertJson } from "../../src/contract/inert.ts";

const anyText = fc.string({
  unit: fc
    .oneof(fc.integer({ min: 0, max: 0xa0 }), fc.integer({ min: 0x2020, max: 0x2070 }))
    .map((code) => String.fromCharCode(code)),
});
const controls = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;

test("spells out escapes, carriage returns and marks that reverse text", () => {
  expect(inert("\x1b]0;title\x07 a\rb \x9b2J \u202eabc")).toBe(
    "\\x1b]0;title\\x07 a\\x0db \\x9b2J \\u202eabc",
  );
});

test("keeps lines, tabs and every script as they are", () => {
  expect(inert("größe\t日本語 👩‍💻\r\nשלום")).toBe("größe\t日本語 👩‍💻\nשלום");
});

test("leaves nothing in any text that a terminal acts on", () => {
  const holds = (text) => !controls.test(inert(text).replace(/[\n\t]/g, ""));
  fc.assert(fc.property(anyText, holds), { seed: 1 });
});

test("writes JSON that is as harmless, and parses to the same value", () => {
  fc.assert(
    fc.property(anyText, (text) => {
      const json = inertJson({ [text]: text });
      expect(json).not.toMatch(controls);
      expect(JSON.parse(json)).toEqual({ [text]: text });
    }),
    { seed: 1 },
  );
});
