import fc from "fast-check";
import { getNodeValue } from "jsonc-parser";
import { describe, expect, it } from "vitest";
import { appendItem, removeItem } from "../../../src/cli/install/edits.ts";
import { parseJsonc } from "../../../src/client/settings/jsonc.ts";

const gap = fc
  .array(fc.constantFrom(" ", "\t", "\n", "\r\n", "// a, ]\n", "/* b, ] */"), { maxLength: 3 })
  .map((parts) => parts.join(""));
const list = fc
  .tuple(fc.array(fc.tuple(gap, gap), { maxLength: 4 }), fc.boolean(), gap)
  .map(([gaps, trailingComma, end]) => {
    const items = gaps.map(([before, after], index) => `${before}"p${index}"${after}`);
    return `[${items.join(",")}${trailingComma && items.length > 0 ? "," : ""}${end}]`;
  });
const values = (text) => getNodeValue(parseJsonc(text));
const comments = (text) => text.match(/\/\/[^\r\n]*|\/\*.*?\*\//g);
const seeded = { seed: 1, numRuns: 500 };

describe("edits of a list in any layout", () => {
  it("append one item and keep every comment", () => {
    fc.assert(
      fc.property(list, (text) => {
        const edited = appendItem(text, parseJsonc(text), '"new"');
        expect(values(edited)).toEqual([...values(text), "new"]);
        expect(comments(edited)).toEqual(comments(text));
      }),
      seeded,
    );
  });

  it("remove one item and keep every comment", () => {
    fc.assert(
      fc.property(list, (text) => {
        for (const [index, item] of parseJsonc(text).children.entries()) {
          const edited = removeItem(text, item);
          expect(values(edited)).toEqual(values(text).toSpliced(index, 1));
          expect(comments(edited)).toEqual(comments(text));
        }
      }),
      seeded,
    );
  });
});
