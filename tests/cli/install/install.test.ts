import { chmodSync, existsSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { install } from "../../../src/cli/install/install.ts";
import { ownSpec } from "../../../src/cli/install/spec.ts";
import { uninstall } from "../../../src/cli/install/uninstall.ts";
import { folders, refusal } from "../../client/settings/folders.ts";

const config = "config/opencode/opencode.json";
const tui = "config/opencode/tui.json";
const own = JSON.stringify(ownSpec);

function machine(files, env = (_path) => ({})) {
  const place = folders(files);
  const options = { env: { ...place.env, ...env(place.path) }, cwd: place.path("app/src") };
  return {
    ...place,
    install: (project = false) => install({ ...options, project }).lines.join("\n"),
    uninstall: () => uninstall(options).lines.join("\n"),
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

  it.each(['{\n    "model": "a/b" // best\n}\n', '{"model": "a/b"}', '{\n  "plugins": ["a"],\n}', "{}"])(
    "and uninstall leave %j as it was, with no empty list",
    (before) => {
      const { install, uninstall, read } = machine({ [config]: before });
      install();
      expect(read(config)).toContain(`"plugin": [${own}]`);
      uninstall();
      expect(read(config)).toBe(before);
    },
  );

  it("moves an entry that only OpenCode 2 reads to the list that both read, with its options", () => {
    const { install, read } = machine({
      [config]: '{"plugins": [{"package": "opencode-team-relay", "options": {/* few */ "maxRounds": 5}}]}',
    });
    expect(install()).toContain('Moved opencode-team-relay to the "plugin" list');
    expect(read(config)).toBe('{"plugin": [["opencode-team-relay", {/* few */ "maxRounds": 5}]]}');
    expect(install()).not.toContain("Moved");
  });

  it("moves it to another file when that file's list would hide a new one", () => {
    const { install, read, plugins } = machine({
      [`${config}c`]: { plugin: ["a"] },
      [config]: { plugins: ["b", ownSpec] },
    });
    install();
    expect([plugins(`${config}c`), read(config)]).toEqual([["a", ownSpec], '{"plugins":["b"]}']);
  });

  it("gives OpenCode 2 an entry of its own when the list is in config.json, which it does not read", () => {
    const { install, read, plugins } = machine({ "config/opencode/config.json": { plugin: ["a"] } });
    install();
    expect(plugins("config/opencode/config.json")).toEqual(["a", ownSpec]);
    expect(JSON.parse(read(config))).toEqual({ $schema: expect.any(String), plugins: [ownSpec] });
  });

  it("follows OPENCODE_CONFIG_DIR, which OpenCode 2 reads in place of the user's folder", () => {
    const { install, uninstall, read } = machine({}, (path) => ({ OPENCODE_CONFIG_DIR: path("mine") }));
    install();
    expect(read("mine/opencode.json")).toContain(own);
    uninstall();
    expect(read("mine/opencode.json")).not.toContain(own);
  });

  it("replaces the path of a file, which OpenCode 2 does not load, with its folder", () => {
    const { install, plugins } = machine({ [config]: { plugin: [`${ownSpec}/src/plugin/server.ts`] } });
    expect(install()).toContain("which is not a folder");
    expect(plugins(config)).toEqual([ownSpec]);
  });

  it("does not quote a broken file, which may hold a key", () => {
    const { message } = refusal(machine({ [config]: '{"apiKey": sk-private}' }).install);
    expect(message).toContain("line 1, column 12");
    expect(message).not.toContain("sk-");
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
    ['{"plugins": {}}', '"plugins" must be a list'],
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
  it("removes every entry from the user's and the project's files", () => {
    const { uninstall, read, plugins, path } = machine({
      [config]: `{"plugin": [${own}, "a", ["opencode-team-relay", {"maxRounds": 5}]]}`,
      [tui]: { plugin: [ownSpec] },
      "app/opencode.json": { plugin: ["b", "github:someone/opencode-team-relay"] },
    });
    const printed = uninstall();
    expect([read(config), plugins(tui), plugins("app/opencode.json")]).toEqual([
      '{"plugin": ["a"]}',
      undefined,
      ["b"],
    ]);
    expect(printed).toContain(`Removed ["opencode-team-relay",{"maxRounds":5}] from ${path(config)}.`);
  });

  it("removes the entries of OpenCode 2, also the one that it copied from tui.json", () => {
    const cli = "config/opencode/cli.json";
    const { uninstall, read } = machine({
      [config]: { plugins: ["-opencode.plan", { package: ownSpec, options: { maxRounds: 5 } }] },
      [cli]: { plugins: [ownSpec], theme: { name: "nord" } },
    });
    uninstall();
    expect([read(config), read(cli)]).toEqual([
      '{"plugins":["-opencode.plan"]}',
      '{"theme":{"name":"nord"}}',
    ]);
  });

  it("keeps a list that holds a comment", () => {
    const { uninstall, read } = machine({ [config]: `{"plugin": [${own} /* "a" is off */]}` });
    uninstall();
    expect(read(config)).toBe('{"plugin": [/* "a" is off */]}');
  });

  it("creates nothing when the package is not installed", () => {
    const { uninstall, path } = machine();
    expect(uninstall()).toContain("neither your OpenCode config nor this project's");
    expect(existsSync(path("config"))).toBe(false);
  });
});
