import { expect, test } from "vitest";
import { toolUseOf } from "../../src/plugin/tool-use.ts";

const rules = { directory: "/project", root: "/project", nameOf: String, fileCommands: [] };

test.each(["name", "id"])("a skill that is called by its %s is put to the rules", (argument) => {
  expect(toolUseOf("skill", { [argument]: "release" }, rules).permissions).toEqual([
    { permission: "skill", pattern: "release" },
  ]);
});
