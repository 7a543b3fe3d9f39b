import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";

it("plain Node imports the classifier from the package's ./failures", () => {
  const program = `
    import { classifyFailure } from "opencode-team-relay/failures";
    const error = { message: "Rate limit reached", statusCode: 429, headers: { "retry-after": "20" } };
    console.log(JSON.stringify(classifyFailure(error, 0)));`;

  const printed = execFileSync(process.execPath, ["--input-type=module", "--eval", program], {
    encoding: "utf8",
  });

  expect(JSON.parse(printed)).toMatchObject({ kind: "rate_limited", resetAt: "1970-01-01T00:00:20.000Z" });
});
