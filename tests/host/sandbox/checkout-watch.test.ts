import { expect, test } from "vitest";
import { watchCheckout } from "../../../src/host/sandbox/checkout-watch.ts";
import { sandbox, write } from "../workspace/sandbox.ts";

test("a change in an ignored folder is noticed, unless a tool fills that folder", async () => {
  const box = sandbox({ ".gitignore": "data/\ndist/\n" });
  write(box.root, { "data/dev.db": "rows", "data/old.csv": "", "dist/app.js": "" });
  const changes = await watchCheckout({ checkout: box.root, relayHome: box.home.root }, box.env);

  write(box.root, { "data/dev.db": "", "data/old.csv": null, "dist/app.js": "built" });

  expect(await changes()).toEqual(["data/dev.db", "data/old.csv"]);
});
