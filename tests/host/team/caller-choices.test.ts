import { expect, it } from "vitest";
import { Settings } from "../../../src/contract/settings/schema.ts";
import { withChoices } from "../../../src/host/team/caller-choices.ts";

it("lowers a budget and adds a limit, and raises none", () => {
  const settings = Settings.parse({ budget: { usd: 5, time: "1m" } });
  const { budget } = withChoices(settings, { budget: { usd: 50, requests: 10, tokens: 7 } });
  expect(budget).toEqual({ usd: 5, requests: 10, tokens: 7, time: 60_000 });
});

it.each([
  ["apply", ["apply", "branch", "pr"]],
  ["commit", ["apply", "branch", "commit", "pr"]],
  ["branch", ["branch", "pr"]],
  ["pr", ["branch", "pr"]],
])("lets a peer of an owner who lands by %s choose only %j", (own, allowed) => {
  const settings = Settings.parse({ land: own });
  for (const land of ["apply", "branch", "commit", "pr"]) {
    const choose = () => withChoices(settings, { land, origin: "a2a" }).land;
    if (allowed.includes(land)) expect(choose()).toBe(land);
    else expect(choose).toThrow("cannot choose");
  }
  expect(withChoices(settings, { patchOnly: true, origin: "a2a" }).patchOnly).toBe(true);
});

it("keeps to the patch alone in a caller's follow-up, and delivers a user's", () => {
  const follow = (choices) => withChoices(Settings.parse({}), choices, { land: "branch", patchOnly: true });
  expect(follow({ origin: "mcp" }).patchOnly).toBe(true);
  for (const choices of [{ origin: "cli" }, {}, { origin: "a2a", land: "apply" }])
    expect(follow(choices)).toMatchObject({ land: "apply", patchOnly: undefined });
});
