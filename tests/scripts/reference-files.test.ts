import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { referenceFiles } from "../../scripts/reference-files.ts";
import catalogue from "../../src/plugin/tools/catalogue.json";

describe("the tools' catalogue and reference", () => {
  it.each(Object.entries(referenceFiles))("%s is what `npm run docs:reference` writes", (file, content) => {
    expect(readFileSync(file, "utf8")).toBe(content);
  });

  it("tell a model which arguments it must give", () => {
    expect(catalogue.room_join.parameters.required).toEqual(["roomCode"]);
    expect(catalogue.team_intervene.parameters.required).toEqual(["action"]);
  });
});
