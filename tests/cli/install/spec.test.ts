import { fileURLToPath, pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { ownSpec, targetOf } from "../../../src/cli/install/spec.ts";
import { folders } from "../../client/settings/folders.ts";

describe("a plugin spec", () => {
  it.each([
    [ownSpec, "this"],
    [fileURLToPath(ownSpec), "this"],
    [`${ownSpec}/src/plugin/server.ts`, "file"],
    [`${ownSpec}/src/server.js`, "file"],
    ["opencode-team-relay", "copy"],
    ["opencode-team-relay@^0.1.0", "copy"],
    ["opencode-team-relay@file:../anywhere.tgz", "copy"],
    ["team@npm:opencode-team-relay@1", "copy"],
    ["github:someone/opencode-team-relay#main", "copy"],
    ["git+ssh://git@git.example/someone/opencode-team-relay.git", "copy"],
    ["https://files.example/opencode-team-relay-0.1.0.tgz", "copy"],
    ["file:opencode-team-relay-0.1.0.tgz", "copy"],
    ["./my clone", "copy"],
    ["file:./my clone", "copy"],
    ["<root>/my%20clone/", "copy"],
    ["git+<root>/my%20clone#main", "copy"],
    ["./moved/opencode-team-relay", "gone"],
    ["opencode-team-relay-extras", "other"],
    ["@someone/opencode-team-relay", "other"],
    ["github:opencode-team-relay/other", "other"],
    ["./opencode-team-relay", "other"],
    ["./my clone/.opencode/mine.ts", "other"],
    ["", "other"],
  ])("%s names: %s", (spec, target) => {
    const { path } = folders({
      "my clone/package.json": { name: "opencode-team-relay" },
      "opencode-team-relay/package.json": { name: "a-namesake" },
      "opencode-team-relay-0.1.0.tgz": "",
    });
    expect(targetOf(spec.replace("<root>", pathToFileURL(path("")).href), path(""))).toBe(target);
  });
});
