import { describe, expect, it } from "vitest";
import { parseDuration } from "../../../src/contract/settings/duration.ts";

describe("parseDuration", () => {
  it.each([
    ["250ms", 250],
    ["90s", 90_000],
    [" 5 min ", 300_000],
    ["1h30m", 5_400_000],
    ["1 Hour 30 minutes", 5_400_000],
    ["1.5h", 5_400_000],
    ["30 days", 2_592_000_000],
    ["2w", 1_209_600_000],
  ])("reads %j as %i ms", (text, milliseconds) => {
    expect(parseDuration(text)).toBe(milliseconds);
  });

  it.each(["", "30", "1h30", "1,5h", "-5m", "1:30", "6M", "6 months", "about 5m", "5m!", "1 000 ms"])(
    "does not guess at %j",
    (text) => {
      expect(parseDuration(text)).toBeUndefined();
    },
  );
});
