import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { manualFile, renderManual, renderSchema, schemaFile } from "../../scripts/settings-reference.ts";
import { loadSettings } from "../../src/client/settings/load.ts";
import { keysOf, settingsJsonSchema } from "../../src/contract/settings/json-schema.ts";
import { folders } from "../client/settings/folders.ts";

const read = (file) => readFileSync(file, "utf8").replaceAll("\r\n", "\n");
const stale = "Run `npm run docs:settings`";

describe("the settings reference", () => {
  it("has a current JSON Schema", () => {
    expect(read(schemaFile), stale).toBe(renderSchema());
  });

  it("has current tables in the manual", () => {
    expect(read(manualFile), stale).toBe(renderManual(read(manualFile)));
  });

  it("describes every key, and shows the defaults of preprocessed values too", () => {
    const keys = keysOf(settingsJsonSchema());
    expect(keys.filter(([, { description }]) => !description)).toEqual([]);
    expect(Object.fromEntries(keys)).toMatchObject({ maxRounds: { default: 3 }, land: { default: "apply" } });
  });

  it("opens with an example that loads", () => {
    const example = /```jsonc\n(.*?)```/s.exec(read(manualFile))[1];
    const { settings } = loadSettings(folders({ "app/.opencode/team-relay.json": example }));
    expect(settings.budget).toEqual({ usd: 5, requests: 1000, time: 5_400_000 });
  });
});
