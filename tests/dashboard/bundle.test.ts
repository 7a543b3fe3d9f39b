import { expect, test } from "vitest";
import { pageAssets } from "../../src/relay/server/dashboard/assets.ts";

test("the page's script holds no zod, whose generated code the content security policy blocks", async () => {
  const script = await pageAssets()
    .find(({ url }) => url.endsWith("page.js"))
    .content();

  expect(script.includes("ZodError")).toBe(false);
});
