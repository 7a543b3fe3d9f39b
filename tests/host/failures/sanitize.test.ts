import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { sanitize } from "../../../src/host/failures/index.ts";

describe("the sanitizer", () => {
  it.each([
    ["see https://example.com/w/1?k=2.", "see [url]."],
    ["at acme.example.com/v1", "at [url]"],
    ["ask dev+1@example.com.", "ask [email]."],
    ["from 192.0.2.7:80 and 2001:db8::1", "from [address] and [address]"],
    ["open /home/dev/My Files/a.txt now", "open [path] now"],
    ["open C:\\Users\\Some One\\a.txt now", "open [path] now"],
    ["got ab***yz and ab...yz", "got [id] and [id]"],
    ["for account bluebird", "for account [id]"],
    ["in workspace Blue Bird", "in workspace [id]"],
    ["project 'bluebird' is off", "project [id] is off"],
    ["you (bluebird) are over", "you [id] are over"],
    ["\x1b[31mred\x1b[0m\x1b]0;title\x07 s\u200bk-abc", "red [id]"],
  ])("turns %j into %j", (text, expected) => {
    expect(sanitize(text)).toBe(expected);
  });

  it.each([
    "vendor/claude-sonnet-4-5-20250929 took 202744 tokens > 200,000",
    "Qwen/Qwen3-235B-A22B-Instruct and us.anthropic.claude-3-haiku-20240307-v1:0",
    "Your account has hit its token limit. Retry in 1h23m45.5s, at 2030-01-01T07:41:44Z",
  ])("keeps %j", (text) => {
    expect(sanitize(text)).toBe(text);
  });

  it("removes a secret of any kind, whatever stands around it", () => {
    const forms = [
      "sk-#",
      "wrk_#",
      "org-#",
      "req_#",
      "https://a.example/#",
      "#@example.com",
      "/home/#/a",
      "key=#",
    ];
    const secrets = fc.stringMatching(/^[A-Za-z0-9]{12,40}$/);
    const holds = fc.property(
      fc.string(),
      fc.constantFrom(...forms),
      secrets,
      fc.string(),
      (a, form, secret, b) => {
        expect(sanitize(`${a} ${form.replace("#", secret)} ${b}`)).not.toContain(secret);
      },
    );
    fc.assert(holds, { seed: 7, numRuns: 500 });
  });
});
