import { expect, test } from "vitest";
import { hasWrittenCall } from "../../../src/machines/signals/written-call.ts";

test.each([
  '<tool_call>\n{"name": "read"}',
  "<function=read>\n<parameter=path>a</parameter>",
  '<minimax:tool_call><invoke name="read">',
  "<|tool_calls_section_begin|>",
  "<｜tool▁calls▁begin｜>",
  '[TOOL_CALLS]read{"path": "a"}',
  "commentary to=functions.read json",
  "```tool_code\nprint(default_api.read(path='a'))",
  "<read>\n<filePath>a</filePath>\n</read>",
  '```json\n{\n  "name": "read",\n  "arguments": {"path": "a"}\n}\n```',
  '{"arguments": {"path": "a"}, "name": "read"}',
  'I will look.\nread(filePath="a")',
])("%j is a tool call written as text", (text) => {
  expect(hasWrittenCall(text)).toBe(true);
});

test.each([
  "I used the read tool, and then edit (twice).",
  'package.json now has {"name": "sum", "version": "1.0.0"}.',
  "The function read(path) returns <div>text</div>.",
])("%j is none", (text) => {
  expect(hasWrittenCall(text)).toBe(false);
});
