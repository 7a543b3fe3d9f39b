import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { findOpenCode } from "../../../src/cli/opencode/find.ts";

const root = mkdtempSync(join(tmpdir(), "find-"));
afterAll(() => rmSync(root, { recursive: true }));

function folderWithOpenCode(name, mode = 0o755) {
  const folder = join(root, name);
  mkdirSync(folder);
  writeFileSync(join(folder, process.platform === "win32" ? "opencode.cmd" : "opencode"), "", { mode });
  return folder;
}

describe("findOpenCode", () => {
  it("takes the first one on PATH", () => {
    const first = folderWithOpenCode("with spaces");
    const PATH = [root, first, folderWithOpenCode("second")].join(delimiter);
    expect(dirname(findOpenCode({ PATH }))).toBe(first);
  });

  it("takes TEAM_RELAY_OPENCODE before PATH, and does not fall back when that is wrong", () => {
    const PATH = folderWithOpenCode("usual");
    const chosen = findOpenCode({ PATH: folderWithOpenCode("chosen") });
    expect(findOpenCode({ PATH, TEAM_RELAY_OPENCODE: chosen })).toBe(chosen);
    expect(findOpenCode({ TEAM_RELAY_OPENCODE: chosen })).toBe(chosen);
    expect(() => findOpenCode({ PATH, TEAM_RELAY_OPENCODE: "absent" })).toThrow(
      "TEAM_RELAY_OPENCODE is absent",
    );
  });

  it("reads the Windows spelling of PATH", () => {
    const Path = folderWithOpenCode("windows");
    expect(dirname(findOpenCode({ Path }))).toBe(Path);
  });

  it.skipIf(process.platform === "win32")("passes over a file that cannot be run", () => {
    expect(() => findOpenCode({ PATH: folderWithOpenCode("plain", 0o644) })).toThrow("not found");
  });

  it.each([{ PATH: root }, { PATH: "" }, {}])("says how to install it when it is missing (%#)", (env) => {
    expect(() => findOpenCode(env)).toThrow(
      expect.objectContaining({
        code: "OPENCODE_FAILED",
        message: expect.stringContaining("npm install -g"),
      }),
    );
  });
});
