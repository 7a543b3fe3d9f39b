import { join } from "node:path";
import { expect, test } from "vitest";
import { surveyProject } from "../../../src/host/environment/survey.ts";
import { hasBubblewrap } from "../../rig/containment.ts";
import { contents, sandbox, temporaryFolder, write } from "../workspace/sandbox.ts";

async function namedIn(files, check) {
  const { root, env } = sandbox({ "a.c": "", ...files });
  const settings = { checks: [check], setup: [], carry: [] };
  const survey = await surveyProject({ project: root, root, inPlace: false, settings, user: env });
  return survey.buildFolders.map(({ path }) => path.replace(env.HOME, "~"));
}

test.each([
  ["cmake -S . -B /srv/out && ctest --test-dir /srv/out", {}, ["/srv/out"]],
  [
    "make test",
    { Makefile: "BUILD ?= $(HOME)/out/app\ntest:\n\tcc a.c\nclean:\n\trm -rf $(BUILD)\n" },
    ["~/out/app"],
  ],
  [
    "npm test",
    { "package.json": '{"scripts": {"test": "tsc --outDir ~/out && node ~/out/t.js"}}' },
    ["~/out"],
  ],
  ["tsc", { "tsconfig.json": '{"compilerOptions": {"outDir": "/srv/out/"}}' }, ["/srv/out"]],
  ["./gradlew test", { "build.gradle": 'buildDir = file("/srv/out")' }, ["/srv/out"]],
  ["sh test.sh", { "test.sh": 'export CARGO_TARGET_DIR="/srv/out"\ncargo test' }, ["/srv/out"]],
  ["make test", { Makefile: "BUILD = /srv/out\ntest:\n\trm -rf $(BUILD)\n" }, []],
  [
    "sh test.sh",
    { "test.sh": "BUILD=build LLVM_BUILD_DIR=/opt/llvm OUT_DIR=/srv/$NAME OBJDIR=~/ cc -B /opt/cc" },
    [],
  ],
  ["sh test.sh", { "test.sh": "# BUILD=/srv/old\nOUT_DIR=/tmp OBJDIR=/dev/null cc a.c" }, []],
])("`%s` with %j builds into %j", async (check, files, expected) => {
  expect(await namedIn(files, check)).toEqual(expected);
});

test.runIf(hasBubblewrap)(
  "a check neither reads nor changes the user's build, and starts each round with none",
  async () => {
    const build = join(temporaryFolder(), "build");
    write(build, { program: "the user's" });
    const box = sandbox({
      "a.txt": "old",
      "test.sh": `BUILD="${build}"\n[ -e "$BUILD/program" ] || cp a.txt "$BUILD/program"\ncat "$BUILD/program"; touch "$BUILD/new"`,
    });
    const run = await box.startDetected({ settings: { checks: ["sh test.sh"] } });

    const outputs = [];
    for (const text of ["first", "second"]) {
      await run.step({ "a.txt": text });
      outputs.push((await run.check()).checks[0].output);
    }

    expect(outputs).toEqual(["first", "second"]);
    expect(contents(build)).toEqual({ program: "the user's" });
  },
);
