import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Classification } from "../../../src/contract/failures.ts";
import { classifyFailure } from "../../../src/host/failures/index.ts";
import { wordingOf, wordings } from "../../../src/host/failures/wording.ts";
import { classifyRetryStatus } from "../../../src/plugin/v1/retry-status.ts";
import { classifySessionError } from "../../../src/plugin/v1/session-error.ts";

const now = Date.parse("2030-01-01T00:00:00Z");
const inSeconds = (seconds) =>
  seconds === undefined ? undefined : new Date(now + seconds * 1000).toISOString();
const body = (error) => JSON.stringify({ error });

describe("a provider's error", () => {
  it.each(wordings)("is $kind when it says $sample", (rule) => {
    expect(wordingOf(rule.sample)).toBe(rule);
  });

  it.each([
    [
      "quota_limited",
      { message: "Rate limit. Retry in 2s", responseBody: body({ type: "GoUsageLimitError" }) },
    ],
    ["quota_limited", { message: "Rate limit", headers: { "Retry-After": "14400" } }],
    ["quota_limited", { providerID: "zai", responseBody: body({ code: "1310" }) }],
    ["rate_limited", { message: "Tokens per day used up. Try again in 3m" }],
    [
      "billing",
      { statusCode: 400, responseBody: body({ type: "invalid_request_error", message: "No credits" }) },
    ],
    ["auth", { responseBody: body({ metadata: { raw: body({ code: "invalid_api_key" }) } }) }],
    ["overloaded", { statusCode: 503, headers: { "retry-after": "7200" } }],
    ["unknown", { statusCode: 418, message: "Odd" }],
  ])("is %s for %j", (kind, error) => {
    expect(classifyFailure(error, now).kind).toBe(kind);
  });

  it.each([
    ["overloaded", 500, {}],
    ["overloaded", 521, {}],
    ["overloaded", undefined, { type: "api_error" }],
    ["overloaded", undefined, { type: "timeout_error" }],
    ["overloaded", undefined, { status: "INTERNAL" }],
    ["overloaded", undefined, { status: "DEADLINE_EXCEEDED" }],
    ["overloaded", 424, { type: "ModelStreamErrorException" }],
    ["overloaded", 409, { type: "conflict_error" }],
    ["invalid_request", 400, { type: "api_error" }],
    ["billing", 402, { type: "billing_error" }],
    ["auth", 403, { type: "permission_error" }],
    ["auth", 400, { type: "NotAuthorized" }],
    ["model_unavailable", 403, { code: "unsupported_country_region_territory" }],
    ["model_unavailable", 403, { message: "Country, region, or territory not supported" }],
    ["model_unavailable", 403, { type: "RegionError" }],
    [
      "model_unavailable",
      403,
      { message: "Access to these models is not allowed from unsupported countries" },
    ],
    ["model_unavailable", 400, { status: "FAILED_PRECONDITION", message: "User location is not supported" }],
    ["model_unavailable", 403, { type: "forbidden", message: "Request not allowed" }],
    ["model_unavailable", 403, { type: "FreeTierError" }],
    ["invalid_request", 403, { code: 403, message: "m1 requires moderation, and the input was refused" }],
  ])("is %s with the status %s and %j", (kind, statusCode, error) => {
    expect(classifyFailure({ statusCode, responseBody: body(error) }, now).kind).toBe(kind);
  });

  it.each([
    ["quota_limited", 7200, 402, { message: "Spending limit reached. It resets in 2 hours." }],
    ["quota_limited", 86_400, 429, { code: "insufficient_quota", resets_in_seconds: 86_400 }],
    ["quota_limited", undefined, 402, { message: "Out of credits until they renew on the 1st." }],
    [
      "quota_limited",
      600,
      403,
      { type: "permission_error", message: "Plan limit hit. Try again in 10 minutes." },
    ],
    ["billing", undefined, 429, { code: "insufficient_quota", retry_after: 1 }],
    ["auth", undefined, 401, { message: "Too many wrong keys. Try again in 10 minutes." }],
  ])("is %s, with a reset after %s s, for the status %i and %j", (kind, seconds, statusCode, error) => {
    const found = classifyFailure({ statusCode, responseBody: body(error) }, now);
    expect([found.kind, found.resetAt]).toEqual([kind, inSeconds(seconds)]);
  });

  it.each([
    [60, { headers: { "retry-after": "Tue, 01 Jan 2030 00:01:00 GMT" } }],
    [1.5, { headers: { "retry-after-ms": "1500", "retry-after": "2" } }],
    [90, { headers: { "x-ratelimit-reset": String(now + 90_000) } }],
    [90, { headers: { "x-ratelimit-reset": String(now / 1000 + 90) } }],
    [360.5, { headers: { "x-ratelimit-reset-tokens": "6m0.5s" } }],
    [undefined, { headers: { "x-ratelimit-reset-requests": "9h", "x-ratelimit-remaining-requests": "7" } }],
    [17, { responseBody: body({ details: [{ retryDelay: "17s" }] }) }],
    [93_600, { message: "It resets in 1 day and 2 hours." }],
    [3600, { message: "It resets at 2030-01-01T09:00:00+08:00" }],
    [54_000, { message: "It resets 3pm (UTC)" }],
    [undefined, { message: "It resets at 2030-01-01 09:00:00" }],
  ])("resets after %s s for %j", (seconds, error) => {
    expect(classifyFailure({ statusCode: 429, ...error }, now).resetAt).toBe(inSeconds(seconds));
  });

  it("loses names that only its body gives away, and stays short", () => {
    const responseBody = body({ message: `bluebird is over. ${"word ".repeat(200)}`, workspace: "bluebird" });
    expect(classifyFailure({ responseBody }, now).details).toMatch(/^\[id\] is over\..{486}…$/);
  });

  it("fits the contract whatever its fields hold", () => {
    const value = fc.oneof(fc.anything(), fc.json());
    const errors = fc.record({ message: value, statusCode: value, responseBody: value, headers: value });
    const holds = fc.property(fc.oneof(errors, value), (error) => {
      Classification.parse(classifyFailure(error, now));
      Classification.parse(classifySessionError({ name: "APIError", data: error }, undefined, now));
    });
    fc.assert(holds, { seed: 7, numRuns: 100 });
  });
});

describe("OpenCode's retry status", () => {
  it.each([
    ["Slow down", 14_400, undefined, "quota_limited", 14_400],
    ["Rate limit", 2, undefined, "rate_limited", 2],
    ["Rate limit", 2, { reason: "free_tier_limit" }, "quota_limited", 2],
    ["Daily limit. Resets in 3 hours", 2, undefined, "quota_limited", 10_800],
    ["Usage limit reached. Resets in 3 hours", 10_750, undefined, "quota_limited", 10_750],
    ["Usage limit reached. It will reset in 1 minute", 3, undefined, "quota_limited", 3],
    ["You exceeded your current quota", 2, undefined, "billing", undefined],
  ])("reads %j with a retry after %i s", (message, wait, action, kind, reset) => {
    const found = classifyRetryStatus({ attempt: 1, message, next: now + wait * 1000, action }, "p", now);
    expect([found.kind, found.resetAt]).toEqual([kind, inSeconds(reset)]);
  });
});

describe("OpenCode's session error", () => {
  it.each([
    ["APIError", { statusCode: 429, responseHeaders: { "retry-after": "7200" } }, "quota_limited", ""],
    ["ProviderAuthError", {}, "auth", "The provider needs a login."],
    ["ContextOverflowError", { message: "Full" }, "context_overflow", "Full"],
    [
      "UnknownError",
      { message: "Model not found: a/b\n  at run" },
      "model_unavailable",
      "Model not found: a/b",
    ],
    ["UnknownError", { message: "Failed query: insert 'rate limit'" }, "unknown", "Failed query"],
  ])("reads %s %j", (name, data, kind, details) => {
    expect(classifySessionError({ name, data }, "p", now)).toMatchObject({ kind, details });
  });
});
