import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parseTasks, readTaskFile } from "../../../src/cli/queue/task-file.ts";

const folder = mkdtempSync(join(tmpdir(), "tasks-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  const path = join(folder, "TODO.md");
  writeFileSync(path, content);
  return readTaskFile(path);
}

test.each([
  ["hyphens", "- Fix A\n- Add B\n"],
  ["mixed bullets with empty lines", "* Fix A\n\n\n+ Add B"],
  ["UTF-16", Buffer.from("\uFEFF- Fix A\r\n- Add B", "utf16le")],
  ["numbers", "1. Fix A\n1) Add B\n"],
  ["checkboxes", "- [ ] Fix A\n- [x] Old\n- [X] Older\n- [] Add B\n- ~~Dropped~~\n- [ ]\n-\n"],
  ["checkboxes with no bullet", "[ ] Fix A\n[x] Old\n☐ Add B\n✅ Older"],
  ["a word processor's bullets", "•\tFix A\n– Add B"],
  [
    "headings, a rule and a comment",
    "# Todo\n## Now\n- Fix A\n\n---\n<!--\n- Not yet\n-->\nLater\n-----\n- Add B",
  ],
  ["a section of what is done", "## Open\n- Fix A\n## Done\n- Old\n### March\n- Older\n## Next\n- Add B"],
  ["front matter", "---\ntags:\n  - work\n---\n- Fix A\n- Add B"],
  ["an indented list", "\t- Fix A\n\t- Add B"],
  ["a list indented below its title", "# Todo\n\n    - Fix A\n    - Add B"],
  ["plain lines", "Fix A  \n\n Add B\n"],
  ["plain lines with a title, a comment and a rule", "Todo\n====\n# soon\nFix A\n---\nAdd B"],
  ["Windows line ends and a byte order mark", "\uFEFF- Fix A\r\n- Add B\r\n"],
  ["no-break spaces and colours", "-\u00A0[\u00A0]\u00A0Fix\u00A0A\n\x1b[32m- Add B\x1b[0m"],
  ["old Mac line ends", "Fix A\rAdd B\r"],
])("a file with %s gives its two tasks", async (_, content) => {
  expect((await read(content)).tasks).toEqual(["Fix A", "Add B"]);
});

test.each([
  ["a wrapped line", "- Fix A\n  and more\nstill more\n- Add B", "Fix A\nand more\nstill more"],
  ["a second paragraph", "1. Fix A\n\n   Why: C.\n2. Add B", "Fix A\n\nWhy: C."],
  [
    "nested items that are open",
    "- Fix A\n  - [x] one\n  - [ ] two\n  - three\n- Add B",
    "Fix A\n- [ ] two\n- three",
  ],
  [
    "a code block",
    "- Fix A\n  ```\n  - [x] kept\n  # kept\n  ```\n- Add B",
    "Fix A\n```\n- [x] kept\n# kept\n```",
  ],
  ["a code block that is not indented", "- Fix A\n```sh\n- kept\n```\n- Add B", "Fix A\n```sh\n- kept\n```"],
  ["a code block among plain lines", "Fix A\n```\n- kept\n```\nAdd B", "Fix A\n```\n- kept\n```"],
  ["an indented line among plain lines", "Fix A\n  and more\nAdd B", "Fix A\n  and more"],
  ["markup", "- Fix `a_b` *in* <div> &amp; [x](y)\n- Add B", "Fix `a_b` *in* <div> &amp; [x](y)"],
  ["a link at its start", "- [x](y) is broken\n- Add B", "[x](y) is broken"],
  ["a tag at its start", "<div> is broken\nAdd B", "<div> is broken"],
  ["an issue's number at its start", "#12 is broken\nAdd B", "#12 is broken"],
  ["a label at its start", "[ui]: broken\nAdd B", "[ui]: broken"],
])("a task keeps %s", (_, content, first) => {
  expect(parseTasks(content).tasks).toEqual([first, "Add B"]);
});

test("an open checkbox below a ticked one is a task, and text outside the list is named", () => {
  expect(
    parseTasks("For Monday:\n- [x] Parser\n  - [ ] Fix A\n  - a note\n- Add B\n- [x] Lexer\nThanks!"),
  ).toEqual({
    tasks: ["Fix A", "Add B"],
    done: 2,
    leftOut: ["For Monday:", "Thanks!"],
  });
});

test.each([
  ["is empty", "# Todo\n\n", "has no task"],
  ["is UTF-16 with no byte order mark", Buffer.from("- Fix A", "utf16le"), "Save it as UTF-8"],
  ["is Latin-1", Buffer.from("- Fix café", "latin1"), "Save it as UTF-8"],
  ["mixes lines and a list", "Fix A\nAdd B\nDo C:\n- one\n", 'outside it, such as "Fix A"'],
  ["has too many tasks", "- Fix A\n".repeat(201), "has 201 tasks, and a queue holds 200"],
  ["is too long", "a".repeat(300_000), "longer than 256 KiB"],
])("a file that %s is refused with the cause", async (_, content, cause) => {
  await expect(read(content)).rejects.toThrow(cause);
});

test("a folder or a missing file is refused with the cause", async () => {
  await expect(readTaskFile(folder)).rejects.toThrow(/cannot be read \(EISDIR/);
  await expect(readTaskFile(join(folder, "none"))).rejects.toThrow(/cannot be read \(ENOENT/);
});
