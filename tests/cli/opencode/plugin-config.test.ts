import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { ownSpec } from "../../../src/cli/install/spec.ts";
import { configWithPlugin } from "../../../src/cli/opencode/plugin-config.ts";
import { temporaryFolder } from "../../rig/files.ts";

let root: string;
beforeEach(() => {
  root = temporaryFolder();
  mkdirSync(join(root, "opencode"));
});

const configFor = (content?: string) =>
  JSON.parse(configWithPlugin({ XDG_CONFIG_HOME: root, OPENCODE_CONFIG_CONTENT: content }, root));

test("names this package when nothing else does", () => {
  expect(configFor()).toEqual({ plugin: [ownSpec] });
});

test("keeps what the variable held", () => {
  expect(configFor('{"model": "a/b", /* mine */ "plugin": ["other"],}')).toEqual({
    model: "a/b",
    plugin: [ownSpec, "other"],
  });
});

test.each([
  { plugin: [["opencode-team-relay", { maxRounds: 1 }]] },
  { plugins: [{ package: "opencode-team-relay", options: { maxRounds: 1 } }] },
])("carries along the options of the user's own entry, which it replaces: %j", (config) => {
  writeFileSync(join(root, "opencode", "opencode.json"), JSON.stringify(config));
  expect(configFor().plugin).toEqual([[ownSpec, { maxRounds: 1 }]]);
});

test.each(["{oops", "[]"])("refuses the content %s by the variable's name", (content) => {
  expect(() => configFor(content)).toThrow(/^OPENCODE_CONFIG_CONTENT cannot be read: /);
});
