import { join } from "node:path";
import { expect, test } from "vitest";
import { detectChecks, detectSetup } from "../../../src/host/checks/detect.ts";
import { temporaryFolder } from "../workspace/sandbox.ts";

const manifest = (fields = {}) => ({
  "package.json": JSON.stringify({
    scripts: { test: "vitest" },
    devDependencies: { vitest: "4" },
    ...fields,
  }),
});
const placeholder = { scripts: { test: 'echo "Error: no test specified" && exit 1' }, devDependencies: {} };

test.each([
  ["an empty folder", {}, [], []],
  ["npm", { ...manifest(), "package-lock.json": "" }, ["npm test"], ["npm ci"]],
  ["npm without a lock file", manifest(), ["npm test"], ["npm install"]],
  ["a package that needs nothing", manifest({ devDependencies: undefined }), ["npm test"], []],
  ["npm's placeholder", { ...manifest(placeholder), "package-lock.json": "" }, [], []],
  ["a broken manifest", { "package.json": "{" }, [], []],
  ["pnpm", { ...manifest(), "pnpm-lock.yaml": "" }, ["pnpm test"], ["pnpm install --frozen-lockfile"]],
  ["yarn 1", { ...manifest(), "yarn.lock": "" }, ["yarn test"], ["yarn install --frozen-lockfile"]],
  ["yarn 4", { ...manifest(), "yarn.lock": "__metadata:" }, ["yarn test"], ["yarn install --immutable"]],
  ["bun", { ...manifest(), "bun.lock": "" }, ["bun run test"], ["bun install --frozen-lockfile"]],
  [
    "packageManager",
    { ...manifest({ packageManager: "pnpm@9" }), "yarn.lock": "" },
    ["pnpm test"],
    ["pnpm install"],
  ],
  [
    "cargo beside go",
    { "Cargo.toml": "", "go.mod": "", Makefile: "test:" },
    ["cargo test", "go test ./..."],
    [],
  ],
  ["pytest", { "tests/test_a.py": "" }, ["pytest"], []],
  [
    "poetry",
    { "pyproject.toml": "[tool.pytest]", "poetry.lock": "" },
    ["poetry run pytest"],
    ["poetry install"],
  ],
  ["make", { Makefile: "test := 1\ncheck: all\n" }, ["make check"], []],
])("checks and setup are detected for %s", async (_, files, checks, setup) => {
  const project = temporaryFolder(files);
  expect([await detectChecks(project), await detectSetup(project)]).toEqual([checks, setup]);
});

test("a package of a monorepo uses the lock file at the repository's root", async () => {
  const root = temporaryFolder({
    ".git": "",
    "pnpm-lock.yaml": "",
    "app/package.json": manifest()["package.json"],
  });
  expect(await detectSetup(join(root, "app"))).toEqual(["pnpm install --frozen-lockfile"]);
});
