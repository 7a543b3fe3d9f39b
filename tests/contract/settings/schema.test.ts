import { describe, expect, it } from "vitest";
import { issuesIn } from "../../../src/client/settings/issues.ts";
import { Settings } from "../../../src/contract/settings/schema.ts";

const planner = (role) => ({ roles: { planner: role } });

describe("the settings schema", () => {
  it.each([
    [{ maxRounds: " 5" }, { maxRounds: 5 }],
    [{ budget: { usd: "2.50" } }, { budget: { usd: 2.5 } }],
    [{ approvePlan: "True" }, { approvePlan: true }],
    [{ a2a: { enabled: "false" } }, { a2a: { enabled: false } }],
    [{ land: "Branch" }, { land: "branch" }],
    [{ checks: "echo a, b" }, { checks: ["echo a, b"] }],
    [{ checks: '[ "$CI" = "" ]' }, { checks: ['[ "$CI" = "" ]'] }],
    [{ carry: "*.{pem,key}" }, { carry: ["*.{pem,key}"] }],
    [{ resumeWithin: "0s" }, { resumeWithin: 0 }],
    [
      planner({ fallback: "openrouter/meta/llama:free" }),
      planner({ fallback: ["openrouter/meta/llama:free"] }),
    ],
    [{ a2a: { host: "0.0.0.0", allowRemoteAccess: true } }, { a2a: { host: "0.0.0.0" } }],
  ])("reads %j as %j", (written, meant) => {
    expect(Settings.parse(written)).toMatchObject(meant);
  });

  it.each([
    [{ max_rounds: 1 }, "max_rounds is not a setting. Did you mean maxRounds?"],
    [{ roles: { security: { modle: "a/b" } } }, "roles.security.modle is not a setting. Did you mean model?"],
    [{ port: 1 }, "Did you mean a2a.port?"],
    [{ "budget.usd": 1 }, 'Nest its parts: {"budget": {"usd": …}}'],
    [{ budget: { dollars: 1 } }, "The keys here are usd, tokens, requests, time."],
    [planner({ model: "gpt-5" }), 'roles.planner.model is "gpt-5", but must be one "provider/model"'],
    [planner({ fallback: "a/b, c/d" }), 'roles.planner.fallback[0] is "a/b, c/d", but must be one'],
    [planner("a/b"), "must be an object with keys among model, variant"],
    [{ carry: ".env, .npmrc" }, "Write several as a list"],
    [{ checks: "" }, "must not be empty"],
    [{ checks: '["npm test"]' }, "without quotes around it"],
    [{ checks: ["scripts\test.bat"] }, "Write a backslash twice"],
    [{ setup: "scripts\new.bat" }, "Write a backslash twice"],
    [{ checks: ["npm\u00A0test"] }, "no-break space"],
    [{ checks: null }, "Remove it to get the default."],
    [{ approvePlan: "maybe" }, "must be true or false"],
    [{ maxRounds: 2.5 }, "must be a whole number"],
    [{ budget: { tokens: "1.000" } }, "must be a whole number"],
    [{ budget: { usd: "2,50" } }, "must be a number above 0"],
    [{ stallAfter: "300" }, 'needs a unit, such as "300s" or "300m"'],
    [{ stallAfter: "0s" }, "must be at least"],
    [{ checkTimeout: "25d" }, 'must be at most "24d"'],
    [{ retention: "6M" }, "m (minutes)"],
    [{ a2a: { host: "0.0.0.0" } }, "unless a2a.allowRemoteAccess is true"],
    [{ a2a: { publicUrl: "relay.example" } }, "starts with http"],
    [{ routing: { pairs: [{ sourceSessionID: "a" }] } }, "routing.pairs[0].targetSessionID is missing."],
  ])("refuses %j with one issue that says: %s", (written, issue) => {
    expect(issuesIn(written)).toEqual([expect.stringContaining(issue)]);
  });
});
