import { expect, it } from "vitest";
import { splitFlags } from "../../../src/plugin/commands/flags.ts";

it.each([
  ["fix it", { task: "fix it" }],
  [" --workflow solo --land=Branch fix\n  'it'", { workflow: "solo", land: "branch", task: "fix\n  'it'" }],
  ['--workflow "my own" fix it', { workflow: "my own", task: "fix it" }],
  ["—workflow solo fix it", { workflow: "solo", task: "fix it" }],
  ["-workflow solo fix it", { workflow: "solo", task: "fix it" }],
  ["--workflow: solo fix it", { workflow: "solo", task: "fix it" }],
  ["--remote --land pr fix it", { remote: true, land: "pr", task: "fix it" }],
  ["--help prints nothing", { task: "--help prints nothing" }],
  ["-- -w is ignored", { task: "-w is ignored" }],
  ["add --workflow solo to the docs", { task: "add --workflow solo to the docs" }],
  ["--lang is ignored --land branch", { task: "--lang is ignored --land branch" }],
  ["--workflow solo -- --land is ignored", { workflow: "solo", task: "--land is ignored" }],
])("takes only leading flags from %j", (typed, split) => {
  expect(splitFlags(typed)).toEqual(split);
});

it.each([
  ["--workflw solo fix it", "Did you mean --workflow?"],
  ["-w ask why is it slow?", "There is no flag -w. Did you mean --workflow?"],
  ...["--help", " -h ", "help", "?", "--workflow solo --help"].map((typed) => [typed, "Usage: /team"]),
  ["--workflow", "--workflow needs a value"],
  ["--workflow --land branch fix it", "--workflow needs a value"],
  ["--land apply --land branch fix it", "given twice"],
  ["--remote=yes fix it", "takes no value"],
  ["--land fix it", "land must be one of apply, branch"],
])("refuses %j", (typed, cause) => {
  expect(() => splitFlags(typed)).toThrow(cause);
});
