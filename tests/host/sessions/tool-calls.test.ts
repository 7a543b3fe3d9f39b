import { expect, test } from "vitest";
import { ToolCalls } from "../../../src/host/sessions/tool-calls.ts";

const shell = (command, output = "", more = {}) => ({ name: "bash", input: { command, ...more }, output });
const read = (path, offset = 0) => ({ name: "read", input: { path, offset }, output: `${path} ${offset}` });
const edit = (from, to) => ({ name: "edit", input: { from, to }, output: "Edited." });

/** After how many calls the turn counts as a loop, if it does within 300. */
function stoppedAfter(callAt) {
  const calls = new ToolCalls();
  for (let count = 0; count < 300; count++) {
    calls.add(callAt(count));
    if (calls.loop()) return count + 1;
  }
  return undefined;
}

test.each([
  ["one read", 6, () => read("sum.txt")],
  ["a cycle of three", 16, (count) => read(`${count % 3}.txt`)],
  ["an edit that is undone", 11, (count) => (count % 2 ? edit("a", "b") : edit("b", "a"))],
  ["a failing edit", 6, () => ({ ...edit("a", "b"), output: "Not found.", failed: true })],
  [
    "a command with a new description each time",
    6,
    (count) => shell("ls", "", { description: `Try ${count}` }),
  ],
  ["a long output that is saved anew", 6, (count) => shell("cat log", `Full output saved to: tool_${count}`)],
  [
    "a test run that differs only in its duration",
    21,
    (count) => shell("npm test", `1 failed in 1.${count}s`),
  ],
  ["a wait for something that never changes", 21, () => shell("sleep 5; cat status", "pending")],
  ["a loop after real work", 56, (count) => read("big.txt", Math.min(count, 50))],
])("%s is a loop after %i calls", (_, expected, callAt) => {
  expect(stoppedAfter(callAt)).toBe(expected);
});

test.each([
  ["paging through a file", (count) => read("big.txt", count * 100)],
  ["polling a result that changes", (count) => shell("cat progress", `${Math.floor(count / 4)} done`)],
  [
    "a test that fails alike after each edit",
    (count) => (count % 2 ? shell("npm test", "1 failed") : edit("a", count)),
  ],
  ["reading a hundred files again", (count) => read(`${count % 100}.txt`)],
])("%s is no loop", (_, callAt) => {
  expect(stoppedAfter(callAt)).toBeUndefined();
});

test("two turns have the same digest if the same calls succeeded, and a turn of failures has none", () => {
  const digestOf = (...made) => {
    const calls = new ToolCalls();
    for (const call of made) calls.add(call);
    return calls.digest();
  };
  const failing = { ...edit("a", "b"), failed: true };

  expect(digestOf(read("a"), read("b"))).toBe(digestOf(read("b"), failing, read("a"), read("a")));
  expect(digestOf(read("a"), read("b"))).not.toBe(digestOf(read("a")));
  expect(digestOf(failing)).toBeUndefined();
});
