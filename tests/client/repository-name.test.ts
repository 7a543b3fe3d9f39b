import { expect, test } from "vitest";
import { repositoryName } from "../../src/client/repository-name.ts";
import { Clone } from "../../src/cluster/worker/clone.ts";

test.each([
  "git@example.com:acme/shop.git",
  "example.com:/acme/shop",
  "ssh://git@example.com:2222/acme/shop.git",
  "https://ann:s3cret@Example.com/Acme/shop/",
])("%s has the repository's one name", (url) => {
  expect(repositoryName(url, "/")).toBe("example.com/acme/shop");
});

test.each(["/nowhere/Shop.git", "file:///nowhere/Shop.git/", "../Shop", "/nowhere/Shop/.git"])(
  "so has the path %s",
  (url) => expect(repositoryName(url, "/nowhere/else")).toBe("/nowhere/Shop"),
);

test.each(["https://ann:s3cret@example.com/shop", "https://s3cret@example.com/shop"])(
  "a worker takes no URL with a secret in it (%#)",
  (url) =>
    expect(() => new Clone(url, { root: "/", cwd: "/", env: {} })).toThrow(/^(?!.*s3cret).*no password/),
);
