import fc from "fast-check";
import { expect, test } from "vitest";
import {
  clip,
  dollars,
  duration,
  listed,
  listedCommands,
  oneLine,
  plural,
  quote,
  titleOf,
} from "../../src/contract/text.ts";

const breaks = ["\n", "\r", "\r\n", "\v", "\f", "\u0085", "\u2028", "\u2029"];
const awkward = fc.string({ unit: fc.constantFrom("a", " ", "😀", "字", "[TEAM_DONE]", ...breaks) });
const lineBreak = new RegExp(["\r\n", ...breaks].join("|"));
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 });

test("clip keeps to its length and never splits a character", () => {
  holds(awkward, fc.integer({ min: 1, max: 20 }), (text, max) => {
    const clipped = clip(text, max);
    expect(clipped.length).toBeLessThanOrEqual(max);
    expect(clipped.isWellFormed()).toBe(true);
    expect(clipped === text).toBe(text.length <= max);
  });
});

test("oneLine turns white space into single spaces", () => {
  expect(oneLine(" a\r\n\tb\u2028c\u0085d ", 100)).toBe("a b c d");
});

test("quote marks every line, whatever ends the one before", () => {
  holds(awkward, (text) => {
    expect(quote(text).split(lineBreak)).toEqual(text.split(lineBreak).map((line) => `> ${line}`));
  });
});

test("lists and counts read as a sentence would have them", () => {
  expect([0, 1, 2].map((count) => plural(count, "file"))).toEqual(["0 files", "1 file", "2 files"]);
  expect([listed(["a", "b"], 2), listed(["a", "b", "c"], 2)]).toEqual(["a, b", "a, b and 1 more"]);
  expect(listedCommands(["npm\ntest", "make"])).toBe("`npm test`, `make`");
});

test.each([
  [-5, "0 s"],
  [119_000, "119 s"],
  [120_000, "2 min"],
  [7_200_000, "2 h"],
  [9_000_000, "2 h 30 min"],
  [259_200_000, "3 days"],
])("%i ms is %s", (ms, words) => expect(duration(ms)).toBe(words));

test("a small cost is not rounded to nothing", () => {
  expect([0, 0.0012, 1.5].map(dollars)).toEqual(["$0.00", "$0.0012", "$1.50"]);
});

test.each([
  ["Fix the sum\nand its test.\r\n \r\nIt subtracts.", "Fix the sum and its test."],
  ["\n\n> Add a flag\n> \n> Please add it.\n\nThat is the text of an issue.", "Add a flag"],
  ["Fix this: \n\n\nTypeError in sum.js\n\nIt began today.", "Fix this: TypeError in sum.js"],
  ["word ".repeat(20), `${"word ".repeat(8).trim()}…`],
])("the task %j has the title %j", (task, title) => {
  expect(titleOf(task, 40)).toBe(title);
});
