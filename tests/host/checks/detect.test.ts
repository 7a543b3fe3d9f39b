import { join } from "node:path";
import { expect, test } from "vitest";
import { detect } from "../../../src/host/checks/detect.ts";
import { sandbox, temporaryFolder, write } from "../workspace/sandbox.ts";

const detectIn = (root, env = {}) => detect({ root, project: root }, env);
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
    "pytest in a list that PowerShell wrote",
    { "requirements.txt": Buffer.from("\uFEFFpytest==8.0\r\n", "utf16le") },
    ["pytest"],
    [],
  ],
  [
    "poetry",
    { "pyproject.toml": "[tool.pytest]", "poetry.lock": "" },
    ["poetry run pytest"],
    ["poetry install"],
  ],
  ["make", { Makefile: "test := 1\ncheck: all\n" }, ["make check"], []],
  ["maven", { "pom.xml": "", "module/pom.xml": "" }, ["mvn test"], []],
  ["maven's wrapper", { "pom.xml": "", mvnw: "" }, ["./mvnw test"], []],
  ["gradle's wrapper beside a pom", { gradlew: "", "pom.xml": "" }, ["./gradlew test"], []],
  ["gradle", { "build.gradle.kts": "" }, ["gradle test"], []],
  ["a .NET solution", { "App.sln": "", "App/App.csproj": "" }, ["dotnet test"], []],
  ["a solution beside a project", { "My App.sln": "", "App.csproj": "" }, ["dotnet test './My App.sln'"], []],
  ["rspec", { Gemfile: "", "spec/a_spec.rb": "" }, ["bundle exec rspec"], ["bundle install"]],
  ["minitest", { Gemfile: "", "test/a_test.rb": "" }, ["bundle exec rake test"], ["bundle install"]],
  ["a Gemfile for a site", { Gemfile: 'gem "jekyll"' }, [], []],
  [
    "composer's script",
    { "composer.json": '{"scripts": {"test": ["pest"]}}' },
    ["composer test"],
    ["composer install"],
  ],
  [
    "phpunit",
    { "composer.json": "{}", "phpunit.xml.dist": "" },
    ["vendor/bin/phpunit"],
    ["composer install"],
  ],
  ["rails", { Gemfile: "", "bin/rails": "" }, ["bundle exec rails test"], ["bundle install"]],
  ["sbt", { "build.sbt": "" }, ["sbt test"], []],
  ["swift", { "Package.swift": "" }, ["swift test"], []],
  ["mix", { "mix.exs": "" }, ["mix test"], ["mix deps.get"]],
  [
    "cmake",
    { "CMakeLists.txt": "include(CTest)" },
    ["cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"],
    [],
  ],
  ["just", { justfile: "test *args: build\n  run {{args}}\n" }, ["just test"], []],
  ["a recipe that needs an argument", { justfile: "test := 'a'\ncheck name:\n  run\n" }, [], []],
  ["deno", { "deno.json": '{"tasks": {"test": "deno test -A"}}' }, ["deno task test"], []],
  [
    "manifests only in subfolders",
    {
      "services/api/go.mod": "",
      "services/api/tools/go.mod": "",
      "it's $(web)/package.json": manifest()["package.json"],
      "examples/demo/Cargo.toml": "",
      "node_modules/a/package.json": manifest()["package.json"],
    },
    ["cd 'it'\\''s $(web)' && npm test", "cd services/api && go test ./..."],
    ["cd 'it'\\''s $(web)' && npm install"],
  ],
])("checks and setup are detected for %s", async (_, files, checks, setup) => {
  expect(await detectIn(temporaryFolder(files))).toMatchObject({ checks, setup });
});

test("what git ignores is not detected, because no worktree has it", async () => {
  const { root, env } = sandbox({
    "web/package.json": manifest()["package.json"],
    ".gitignore": "*-lock.json\nold/",
  });
  write(root, { "web/package-lock.json": "", "old/go.mod": "" });
  expect(await detectIn(root, env)).toMatchObject({
    checks: ["cd web && npm test"],
    setup: ["cd web && npm install"],
  });
});

test("lint and typecheck scripts are to be tried, unless they watch or the tests run them", async () => {
  const scripts = {
    test: "npm run check-types && vitest",
    lint: "eslint .",
    typecheck: "tsc --watch",
    "check-types": "tsc",
  };
  const project = temporaryFolder({ ...manifest({ scripts }), Makefile: "test:\ntypecheck:\n" });
  expect(await detectIn(project)).toMatchObject({
    checks: ["npm test"],
    trialChecks: ["npm run lint", "make typecheck"],
  });
});

const member = (name, fields) => ({ [`packages/${name}/package.json`]: JSON.stringify({ name, ...fields }) });
const built = { main: "./dist/index.js", scripts: { build: "tsc" } };
const members = {
  ...member("app", {
    ...built,
    scripts: { build: "tsc", test: "vitest" },
    dependencies: { ui: "*", plain: "*" },
  }),
  ...member("ui", { ...built, dependencies: { core: "*" } }),
  ...member("core", built),
  ...member("unused", built),
  ...member("plain", { main: "index", scripts: { build: "typedoc" } }),
  "packages/plain/index.js": "",
};

test.each([
  [
    { "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "" },
    ["pnpm install --frozen-lockfile", "pnpm --filter core --filter ui run build"],
  ],
  [
    { ...manifest({ workspaces: ["packages/*"] }), "package-lock.json": "" },
    ["npm ci", "npm run build --workspace core --workspace ui"],
  ],
  [
    { ...manifest({ workspaces: ["packages/*"] }), "yarn.lock": "" },
    ["yarn install --frozen-lockfile", "yarn workspace core run build && yarn workspace ui run build"],
  ],
  [
    { ...manifest({ workspaces: ["packages/*"] }), "bun.lock": "" },
    ["bun install --frozen-lockfile", "bun run --filter core build && bun run --filter ui build"],
  ],
])("a package of a workspace has the siblings built that it loads", async (files, setup) => {
  const { root, env } = sandbox({ ...members, ...files });
  expect((await detect({ root, project: join(root, "packages/app") }, env)).setup).toEqual(setup);
});

test("a workspace with no test script of its own is installed once, and each package is tested", async () => {
  const { root, env } = sandbox({
    ...members,
    "package.json": "{}",
    "pnpm-workspace.yaml": "",
    "pnpm-lock.yaml": "",
  });
  expect(await detectIn(root, env)).toMatchObject({
    checks: ["cd packages/app && pnpm test"],
    setup: ["pnpm install --frozen-lockfile", "pnpm --filter core --filter ui run build"],
  });
});

test.each([
  ['import "../dist/index.js";', ["npm run build"]],
  ['import "../src/index.ts";', []],
])("a package whose test says %s has the setup %j", async (text, setup) => {
  const scripts = { build: "tsc", test: "node --test" };
  const project = temporaryFolder({
    "package.json": JSON.stringify({ ...built, scripts }),
    "test/a.js": text,
  });
  expect((await detectIn(project)).setup).toEqual(setup);
});

test("a project that the repository around it ignores is read from the disk", async () => {
  const { root, env } = sandbox({ ".gitignore": "code/" });
  write(root, { "code/app/go.mod": "" });
  expect((await detectIn(join(root, "code/app"), env)).checks).toEqual(["go test ./..."]);
});

test("each Python project in a subfolder has its own environment, and a committed one is never used", async () => {
  const project = (name) => ({ [`${name}/pyproject.toml`]: "[tool.pytest]", [`${name}/a.py`]: "" });
  const virtualenv = (path) => ({ [`${path}/pyvenv.cfg`]: "", [`${path}/bin/python`]: "" });
  const { root, top, env } = sandbox({
    ...project("api"),
    ...project("jobs"),
    "jobs/poetry.lock": "",
    ...virtualenv("jobs/.venv"),
    ".gitignore": "env/",
  });
  write(root, virtualenv("api/env"));
  write(top, virtualenv("base"));
  const detected = await detectIn(root, {
    ...env,
    CONDA_PREFIX: join(top, "base"),
    CONDA_DEFAULT_ENV: "base",
  });
  expect(detected).toMatchObject({
    checks: ["cd api && env/bin/pytest", "cd jobs && poetry run pytest"],
    setup: ["cd jobs && poetry install"],
    python: [{ prefix: join(root, "api/env"), virtualenv: "api/env" }],
  });
});
