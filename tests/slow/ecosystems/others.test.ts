import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { read, sandbox } from "../../host/workspace/sandbox.ts";
import { asUser, expectOwnCodeIsJudged, requirePrograms } from "./sample.ts";

test("a package of a pnpm workspace whose sibling must be built", async (context) => {
  requirePrograms(context, "pnpm");
  const box = sandbox({
    ".gitignore": "node_modules/\ndist/\n",
    "package.json": '{"private": true}',
    "pnpm-workspace.yaml": "packages: [packages/*]\nupdateNotifier: false\noffline: true\n",
    "packages/calc/package.json": JSON.stringify({
      name: "calc",
      main: "dist/add.js",
      scripts: { build: "cp -r src dist" },
    }),
    "packages/calc/src/add.js": "exports.add = (a, b) => a + b;\n",
    "packages/app/package.json": JSON.stringify({
      scripts: { test: "node test.js" },
      dependencies: { calc: "workspace:*" },
    }),
    "packages/app/test.js": 'require("node:assert").equal(require("calc").add(2, 3), 5);\n',
  });
  asUser(box, "pnpm install --no-frozen-lockfile; pnpm -r build");
  const run = await box.startDetected({ project: join(box.root, "packages/app") });
  await expectOwnCodeIsJudged(box, run, "../calc/src/add.js", { prefix: "packages/app/" });
});

test("Go, in a subfolder", async (context) => {
  requirePrograms(context, "go");
  const box = sandbox({
    "my api/go.mod": "module calc\n\ngo 1.19\n",
    "my api/add.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
    "my api/add_test.go":
      'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fatal(Add(2, 3))\n\t}\n}\n',
  });
  const run = await box.startDetected({ variables: { GOPROXY: "off", GOFLAGS: "-vet=off" } });
  await expectOwnCodeIsJudged(box, run, "my api/add.go");
});

test.for(["in", "outside"])("Rust, with a target folder %s the checkout", async (place, context) => {
  requirePrograms(context, "cargo");
  const box = sandbox({
    ".gitignore": "/out\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs":
      "pub fn add(a: i32, b: i32) -> i32 { a + b }\n#[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n",
  });
  const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  const variables = {
    RUSTUP_HOME,
    CARGO_NET_OFFLINE: "true",
    CARGO_TARGET_DIR: join(place === "in" ? box.root : box.top, "out"),
  };
  await expectOwnCodeIsJudged(box, await box.startDetected({ variables }), "src/lib.rs");
  expect(read(variables.CARGO_TARGET_DIR, ".rustc_info.json")).toBeUndefined();
});

test("CMake", async (context) => {
  requirePrograms(context, "cmake", "cc", "make");
  const box = sandbox({
    "CMakeLists.txt":
      "cmake_minimum_required(VERSION 3.20)\nproject(calc C)\nenable_testing()\nadd_executable(add add.c)\nadd_test(add add)\n",
    "add.c":
      '#include <stdio.h>\nint main() { int a = 2, b = 3, sum = a + b; printf("%d\\n", sum); return sum != 5; }\n',
  });
  await expectOwnCodeIsJudged(box, await box.startDetected(), "add.c");
});

test("a justfile with a lint recipe", async (context) => {
  requirePrograms(context, "just");
  const box = sandbox({
    justfile: "test *flags:\n  node {{flags}} add.js\n\nlint:\n  node --check add.js\n",
    "add.js": 'require("node:assert").equal(((a, b) => a + b)(2, 3), 5);\n',
  });
  const run = await box.startDetected();
  expect((await run.check({ trials: run.survey.trialChecks })).adopted).toEqual(["just lint"]);
  await expectOwnCodeIsJudged(box, run, "add.js");
});

test("Rust compiles a dependency once for all directories, and the project's own code in each", async (context) => {
  requirePrograms(context, "cargo");
  const manifest = (name) =>
    `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n`;
  const dependency = sandbox({ "Cargo.toml": manifest("five"), "src/lib.rs": "pub const FIVE: i32 = 5;\n" });
  const box = sandbox({
    ".gitignore": "/target\nCargo.lock\n",
    "Cargo.toml": `${manifest("calc")}[dependencies]\nfive = { git = "${pathToFileURL(dependency.root)}" }\n`,
    "src/lib.rs": "#[test]\nfn adds() { assert_eq!(2 + 3, five::FIVE); }\n",
  });
  const variables = { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") };
  const first = await box.startDetected({ variables });
  expect((await first.check({ onBase: true })).checks[0].output).toContain("Compiling five");
  await first.remove();

  const second = await box.startDetected({ variables, runId: "run_2" });
  const output = await second.shell("cargo test 2>&1");
  expect(output).toContain("Compiling calc");
  expect(output).not.toContain("Compiling five");
  expect(await second.merge()).toMatchObject({ status: "unchanged" });
});
