import { expect, test } from "vitest";
import {
  comparisonsIn,
  withEarlyReturns,
  withNegatedLine,
} from "../../../../bench/evaluate/gate/source-edits.ts";

test.each([
  ["\tif err != nil {", "\tif err == nil {"],
  ["  } else if (a === b) {", "  } else if (a !== b) {"],
  ["    elif value is not None:", "    elif value is None:"],
])("the comparison in %j is negated", (line, negated) => {
  const around = (middle: string) => `// if a == b\n${middle}\nsame = a == b`;

  expect(comparisonsIn(around(line))).toEqual([1]);
  expect(withNegatedLine(around(line), 1)).toBe(around(negated));
});

test.each([
  ["pkg > TestNew/empty", (name) => `func Test${name}(t *testing.T) {`, "return"],
  ["a.py > testNew[1-2]", (name) => `def test${name}(a,\n  b):`, "return"],
  ["a.test.js > New", (name) => `test("${name}", () => {`, "return;"],
  ["New", (name) => `require('tape')\ntest('${name}', (t) => {`, "return t.end();"],
])("the failing test %j returns at once, and the one beside it does not", (failing, head, statement) => {
  const file = `${head("Old")}\n${head("New")}\n`;

  expect(withEarlyReturns(file, [failing])).toBe(`${file}    ${statement}\n`);
});
