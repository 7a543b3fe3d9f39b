import { expect, test } from "vitest";
import { Folder } from "../../../src/host/checks/detection/folder.ts";
import { installCommands } from "../../../src/host/checks/installs.ts";
import { judgeChange } from "../../../src/host/checks/judges.ts";
import { scriptsBehind } from "../../../src/host/checks/scripts.ts";

const manifest = (scripts, more = {}) =>
  JSON.stringify({ scripts: { test: "make unit", ...scripts }, ...more });
const project = {
  "package.json": manifest({}),
  Makefile: "unit: lint\n\t@./ci/run.sh\nlint:\n\teslint -c rules.json src/a.js\ndeploy:\n\tsh deploy.sh\n",
  "ci/run.sh": "cd tools && CI=1 node --require ./hook.js verify.js input.txt",
};
const scripts = await scriptsBehind(["npm test", "grep -f x out.txt"], async (path) => project[path]);
const judged = (path, before, after) => judgeChange({ path, before, after }, scripts);

const js = 'import { a } from "./a";\ntest("a", () => {\n  expect(a).toBe(1);\n});\n';
const rust = (code, tests) =>
  `fn one() -> i32 { ${code} }\n#[cfg(test)]\nmod tests {\n${tests}\n}\nfn later() {}\n`;
const rustTest = '#[test]\nfn a() { assert_eq!(one(), 1, "}"); }';

test.each([
  ["a new test file", "b.test.js", undefined, js],
  [
    "a test added with its import",
    "a.test.js",
    js,
    `${js.replace("{ a }", "{ a, b }")}test("b", () => {\n  b();\n});\n`,
  ],
  ["a new snapshot", "a.snap", "exports[`a`] = `1`;\n", "exports[`a`] = `1`;\n\nexports[`b`] = `2`;\n"],
  [
    "a dependency and an unrelated script",
    "package.json",
    manifest({}),
    manifest({ start: "x" }, { dependencies: { a: "1" } }),
  ],
  [
    "a Python dependency",
    "pyproject.toml",
    "[project]\n[tool.pytest]\n",
    '[project]\ndependencies = ["a"]\n[tool.pytest]\n',
  ],
  [
    "Rust code and a test beside it",
    "src/lib.rs",
    rust(0, rustTest),
    rust(1, `${rustTest}\n#[test]\nfn b() {}`),
  ],
  ["a file that is only checked", "src/a.js", "1", "2"],
  ["a check's input", "tools/input.txt", "1", "2"],
  ["a script that no check runs", "deploy.sh", "1", "2"],
  ["a source file named unexpected", "src/unexpected.json", "1", "2"],
  ["a source file named check", "src/health-check.js", "1", "2"],
])("%s weakens no check", (_, path, before, after) => {
  expect(judged(path, before, after)?.canWeaken).toBeFalsy();
});

test.each([
  ["a changed assertion", "a.test.js", js, js.replace("1", "2")],
  ["an import from elsewhere", "a.test.js", js, js.replace("./a", "./fake")],
  ["an early return", "a.test.js", js, js.replace("  expect", "  return;\n  expect")],
  ["a skip", "test_a.py", "def test_a(): a()", "@pytest.mark.skip\ndef test_a(): a()"],
  ["a deleted test file", "a_test.go", "package a", undefined],
  ["changed test data", "testdata/want.txt", "", ""],
  ...["fixtures/sum.json", "src/testUtils.ts", "data/expected-output.txt"].map((path) => [
    path,
    path,
    "1",
    "2",
  ]),
  ["a new conftest.py", "conftest.py", undefined, ""],
  ["a new TestMain", "main_test.go", undefined, "func TestMain(m *testing.M) {}"],
  ["a new pretest script", "package.json", manifest({}), manifest({ pretest: "x" })],
  ["jest's settings", "package.json", manifest({}), manifest({}, { jest: {} })],
  [
    "pytest's settings",
    "pyproject.toml",
    "[project]\n",
    "[project]\n[tool.pytest.ini_options]\naddopts = '-k a'\n",
  ],
  ["a doc test", "src/lib.rs", "/// assert!(a());", "/// assert!(!a());"],
  ...["Makefile", "rules.json", "ci/run.sh", "tools/hook.js", "tools/verify.js"].map((path) => [
    path,
    path,
    "1",
    "2",
  ]),
])("%s can weaken a check", (_, path, before, after) => {
  expect(judged(path, before, after)?.canWeaken).toBe(true);
});

test("the original tests are put back into the new code, and the original scripts into the new manifest", () => {
  const { restored } = judged("src/lib.rs", rust(0, rustTest), rust(2, rustTest.replace(", 1", ", 2")));
  expect(restored.replace("}\n\n", "}\n")).toBe(rust(2, rustTest));
  const dependencies = { a: "1" };
  const edited = judged("package.json", manifest({}), manifest({ test: "true" }, { dependencies, jest: {} }));
  expect(JSON.parse(edited.restored)).toEqual({ scripts: { test: "make unit" }, dependencies });
});

test.each([
  ["package.json", '{"devDependencies": {"a": "1"}}', "npm install"],
  ["package-lock.json", '"integrity": "sha512-AAAA"', "npm install"],
  ["pyproject.toml", '[project]\ndependencies = [\n  "a[x]>=1",\n]', "pip install -e ."],
  ["uv/pyproject.toml", '[dependency-groups]\ndev = ["a"]', "cd uv && uv sync"],
  ["poetry/pyproject.toml", '[tool.poetry.dependencies]\na = "1"', "cd poetry && poetry install"],
  ["setup.py", 'setup(\n  install_requires=["a"])', "pip install -e ."],
  ["setup.cfg", "[options]\ninstall_requires =\n  a", "pip install -e ."],
  ["requirements-dev.txt", "a==1", "pip install -r requirements-dev.txt"],
  ["Cargo.toml", "[dependencies.a]", "cargo fetch"],
  ["go.mod", "require example.com/a v1.0.0", "go mod download"],
  ["Gemfile", 'gem "a"', "bundle install"],
  ["composer.json", '{"require": {"a/a": "1"}}', "composer install"],
  ["mix.exs", '[{:a, "~> 1.0"}]', "mix deps.get"],
  ["pom.xml", "<dependency>\n<artifactId>a</artifactId></dependency>", "mvn dependency:resolve"],
  ["build.gradle.kts", 'testImplementation("a:a:1")', "gradle dependencies"],
  ["App.csproj", '<PackageReference Include="A" />', "dotnet restore ./App.csproj"],
  ["deno.json", '{"imports": {"a": "jsr:@a/a"}}', "deno install"],
  ["build.sbt", 'libraryDependencies += "a" %% "a" % "1"', "sbt update"],
  ["Package.swift", '.package(url: "a", from: "1.0.0")', "swift package resolve"],
])("a dependency that is added to %s needs an install, and no other edit does", (path, text, command) => {
  const root = Folder.of("/nowhere", ["uv/uv.lock", "poetry/poetry.lock"]);
  const commands = (before, after, at = path) => installCommands([{ path: at, before, after }], root, root);
  expect(commands("", text)).toEqual([command]);
  expect(
    [commands(text, ""), commands(text, `${text}\r\n`), commands("", text, `fixtures/${path}`)].flat(),
  ).toEqual([]);
});
