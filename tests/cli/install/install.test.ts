import { chmodSync, existsSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { install, uninstall } from "../../../src/cli/install/index.ts";
import { ownSpec } from "../../../src/cli/install/spec.ts";
import { folders, refusal } from "../../client/settings/folders.ts";

const config = "config/opencode/opencode.json";
const tui = "config/opencode/tui.json";
const own = JSON.stringify(ownSpec);

function machine(files) {
  const place = folders(files);
  const options = { env: place.env, cwd: place.path("app/src") };
  return {
    ...place,
    install: (project = false) => install({ ...options, project }).join("\n"),
    uninstall: () => uninstall(options).join("\n"),
    plugins: (name) => JSON.parse(place.read(name)).plugin,
  };
}

describe("install", () => {
  it("creates the user's config and tui.json, and changes nothing the second time", () => {
    const { install, plugins, path } = machine();
    expect(install()).toContain(`Added ${ownSpec} to ${path(config)}.`);
    expect(install()).toBe(`Already installed in ${path(config)}.\nAlready installed in ${path(tui)}.`);
    expect([plugins(config), plugins(tui)]).toEqual([[ownSpec], [ownSpec]]);
    expect(readdirSync(path("config/opencode"))).toEqual(["opencode.json", "tui.json"]);
  });

  it.each([
    ['{"plugin": ["a"]}', `{"plugin": ["a", ${own}]}`],
    ['{"plugin": [\n  "a",\n],}', `{"plugin": [\n  "a",\n  ${own},\n],}`],
    [
      '\uFEFF{\r\n\t// mine\r\n\t"plugin": [\r\n\t\t"a" // why a\r\n\t]\r\n}',
      `\uFEFF{\r\n\t// mine\r\n\t"plugin": [\r\n\t\t"a", // why a\r\n\t\t${own}\r\n\t]\r\n}`,
    ],
  ])("turns %j into %j, and uninstall turns it back", (before, after) => {
    const { install, uninstall, read } = machine({ [config]: before });
    install();
    expect(read(config)).toBe(after);
    uninstall();
    expect(read(config)).toBe(before);
  });

  it.each([
    ['{\n    "model": "a/b" // best\n}\n', `{\n    "model": "a/b", // best\n    "plugin": [${own}]\n}\n`],
    ["// later", `// later\n{\n  "plugin": [${own}]\n}\n`],
    ["", `{\n  "plugin": [${own}]\n}\n`],
  ])("adds the list to %j", (before, after) => {
    const { install, read } = machine({ [config]: before });
    install();
    expect(read(config)).toBe(after);
  });

  it("joins the user's list that is in effect, because a new list would hide it", () => {
    const { install, plugins } = machine({
      [`${config}c`]: {},
      [config]: { plugin: ["a"] },
      "config/opencode/config.json": { plugin: ["opencode-team-relay"] },
    });
    install();
    expect([plugins(`${config}c`), plugins(config)]).toEqual([undefined, ["a", ownSpec]]);
  });

  it("leaves another copy and its options in place, and says how to switch", () => {
    const plugin = [["opencode-team-relay@0.1.0", { maxRounds: 5 }]];
    const { install, plugins } = machine({ [config]: { plugin } });
    expect(install()).toContain("as opencode-team-relay@0.1.0. To use this copy instead");
    expect(plugins(config)).toEqual(plugin);
  });

  it("takes over the entry of a copy that is gone, with its options", () => {
    const { install, plugins } = machine({
      [config]: { plugin: [["./opencode-team-relay", { maxRounds: 5 }]] },
    });
    install();
    expect(plugins(config)).toEqual([[ownSpec, { maxRounds: 5 }]]);
  });

  it("with --project edits the project's config, and never its own config.json", () => {
    const { install, plugins, path } = machine({ "app/.opencode/opencode.jsonc": {}, "app/config.json": {} });
    install(true);
    expect(["app/.opencode/opencode.jsonc", "app/tui.json", "app/config.json"].map(plugins)).toEqual([
      [ownSpec],
      [ownSpec],
      undefined,
    ]);
    expect(existsSync(path("config"))).toBe(false);
  });

  it.skipIf(process.platform === "win32")("writes through a link and keeps the file's mode", () => {
    const { install, plugins, path } = machine({ "dotfiles/opencode.json": {}, [tui]: {} });
    chmodSync(path("dotfiles/opencode.json"), 0o600);
    symlinkSync(path("dotfiles/opencode.json"), path(config));
    install();
    expect(lstatSync(path(config)).isSymbolicLink()).toBe(true);
    expect(plugins("dotfiles/opencode.json")).toEqual([ownSpec]);
    expect(statSync(path(config)).mode & 0o777).toBe(0o600);
  });

  it.each([
    ['{\n  "a": 1\n  "b": 2\n}', "line 3, column 3"],
    ['{"plugin": "a"}', '"plugin" must be a list'],
    ['{"plugin": [], "plugin": []}', '"plugin" is given twice'],
    ["[]", "must hold one object"],
    [Buffer.from('{"name": "Zoë"}', "latin1"), "not UTF-8"],
  ])("changes no file when one cannot be edited: %#", (content, cause) => {
    const { install, read, path } = machine({ [config]: "{}", [tui]: content });
    const { message } = refusal(install);
    expect(message).toContain(path(tui));
    expect(message).toContain(cause);
    expect([read(config), read(tui)]).toEqual(["{}", content.toString()]);
  });

  it("says what to add by hand when it cannot write", () => {
    const { install } = machine({ config: "a file where the folder should be" });
    expect(install).toThrow(`Add ${own} to its "plugin" list yourself.`);
  });
});

describe("uninstall", () => {
  it("removes every entry from the user's and the project's files, and says where the data stays", () => {
    const { uninstall, read, plugins, path } = machine({
      [config]: `{"plugin": [${own}, "a", ["opencode-team-relay", {"maxRounds": 5}]]}`,
      [tui]: { plugin: [ownSpec] },
      "app/opencode.json": { plugin: ["b", "github:someone/opencode-team-relay"] },
    });
    const printed = uninstall();
    expect([read(config), plugins(tui), plugins("app/opencode.json")]).toEqual([
      '{"plugin": ["a"]}',
      [],
      ["b"],
    ]);
    expect(printed).toContain(`Removed ["opencode-team-relay",{"maxRounds":5}] from ${path(config)}.`);
    expect(printed).toContain(`stays in ${path("home/.local/share/opencode-team-relay")}.`);
  });

  it("creates nothing when the package is not installed", () => {
    const { uninstall, path } = machine();
    expect(uninstall()).toContain("neither your OpenCode config nor this project's");
    expect(existsSync(path("config"))).toBe(false);
  });
});
