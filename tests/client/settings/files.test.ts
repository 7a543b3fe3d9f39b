import { symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { loadSettings } from "../../../src/client/settings/load.ts";
import { folders } from "./folders.ts";

const file = "app/.opencode/team-relay.json";
const clean = '{\n  "maxRounds": 5,\n  "checks": ["make prüfen"]\n}\n';
const load = (content) => loadSettings(folders({ [file]: content })).settings;
const utf16 = (text) => Buffer.from(text, "utf16le");

describe("a settings file", () => {
  it.each([
    ["a byte order mark", `\uFEFF${clean}`],
    ["UTF-16 LE", utf16(`\uFEFF${clean}`)],
    ["UTF-16 BE", utf16(`\uFEFF${clean}`).swap16()],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["comments", `// mine\n${clean.replace("5,", "5, /* more */")}`],
    ["trailing commas", clean.replace('"]', '",],')],
    ["a $schema", clean.replace("{", '{"$schema": "./team-relay.schema.json",')],
  ])("with %s reads like a clean one", (_, content) => {
    expect(load(content)).toMatchObject({ maxRounds: 5, checks: ["make prüfen"] });
  });

  it.each(["", " \n", "\uFEFF", "// nothing yet"])("that holds only %j sets nothing", (content) => {
    expect(load(content)).toEqual(load("{}"));
  });

  it.each([
    [
      clean.replace("5,", "5").replaceAll("\n", "\r\n"),
      'line 3, column 3, at `"checks"`: a comma is missing',
    ],
    ["{'maxRounds': 5}", "line 1, column 2, at `'maxRounds'`: keys and text need straight double quotes"],
    ['{\u00A0"maxRounds": 5}', "at `<U+00A0>`"],
    ['{"checks": ["C:\\work\\x.bat"]}', "a backslash must be written twice"],
    ['{"maxRounds": 5', "line 1, column 16, at the end: close brace expected"],
    ["```json\n{}\n```", "remove the Markdown fence"],
    ["{}\n{}", "line 2, column 1"],
    ['{"budget": {"usd": 1,\n "usd": 2}}', 'line 2, column 2: "usd" is given twice'],
    ['{"__proto__": {"maxRounds": 9}}', "__proto__ is not a setting"],
    ["[]", "The content is [], but must be an object"],
    ["null", "The content is null"],
    [Buffer.from(clean, "latin1"), "Save it as UTF-8"],
    [utf16(clean), "Save it as UTF-8"],
  ])("is refused with the cause: %#", (content, cause) => {
    expect(() => load(content)).toThrow(cause);
  });

  it("is refused when it exists as both .json and .jsonc", () => {
    const sources = folders({ [file]: {}, [`${file}c`]: {} });
    expect(() => loadSettings(sources)).toThrow(`${sources.path(`${file}c`)} exists too`);
  });

  it.each(["team-relay.JSON", "Team-Relay.json", "TEAM-RELAY.Jsonc"])("is read under the name %s", (name) => {
    expect(loadSettings(folders({ [`app/.opencode/${name}`]: clean })).settings.maxRounds).toBe(5);
    expect(loadSettings(folders({ [`config/opencode/${name}`]: clean })).settings.maxRounds).toBe(5);
  });

  it.each([
    "team-relay.json.txt",
    "team-relay.json.json",
    "team_relay.json",
    "teamrelay.jsonc",
    "team-relay.yml",
  ])("is refused under the name %s, unless there is one with the right name", (name) => {
    const sources = folders({ [`app/.opencode/${name}`]: clean });
    expect(() => loadSettings(sources)).toThrow(`${name}:\n- Settings are read only from a JSON file named`);

    sources.write(file, { maxRounds: 2 });
    expect(loadSettings(sources).settings.maxRounds).toBe(2);
  });

  it.each(["team-relay.json.bak", "team-relay.json~", "team-relay.schema.json", "team-relay.example.json"])(
    "is not the file %s",
    (name) => {
      expect(loadSettings(folders({ [`app/.opencode/${name}`]: clean })).settings).toEqual(load("{}"));
    },
  );

  it("is not skipped in silence when it is a broken link", () => {
    const sources = folders({ "app/.opencode/other": "" });
    symlinkSync(sources.path("moved.json"), sources.path(file));
    expect(() => loadSettings(sources)).toThrow("It cannot be read: ENOENT");
  });
});
