import { describe, expect, it } from "vitest";
import { nodeTests } from "../host/checks/project.ts";
import { call, read, shell, useRig, write } from "../rig/index.ts";
import { accept, done, requestsOf, startTeam } from "../rig/team.ts";

// The reviewer passes everything here, since these are the engine's own guards.

const rig = useRig();

const handIn = done({ note: "Done." });
const broken = (...titles) => `exports.broken = ${JSON.stringify(titles)};\n`;
/** Each test fails if `lib.js` lists it. */
const suite = (...titles) =>
  nodeTests(
    Object.fromEntries(titles.map((title) => [title, `!broken.includes("${title}"), "${title} went wrong"`])),
    'const { broken } = require("./lib.js");',
  );

async function start({
  files,
  task = "change the library",
  settings = {},
  plan = {},
  implementer,
  reviewer = () => accept,
}) {
  rig.script({ planner: () => done({ note: "Change lib.js.", ...plan }), implementer, reviewer });
  const project = await rig.project({ files, settings: { checks: ["node --test"], ...settings } });
  return { project, run: await startTeam(rig, project, { task }) };
}

/** The latest prompt in the role's request with that number. */
const promptOf = (role, request) => requestsOf(rig, role)[request].text;

describe("a change is judged by its tests", () => {
  it("goes on from an old failure, spends no round on a flaky test, and names the 100th of 200", async () => {
    const titles = Array.from({ length: 200 }, (_, n) => `case ${n + 1}`);
    const marker = 'require("path").join(require("os").tmpdir(), "flaked-once")';
    const failsOnce = `!lib.racy || fs.existsSync(${marker}) || fs.writeFileSync(${marker}, "")`;
    const logOf = ({ text }) => /The whole log: (\S+)/.exec(text)[1];
    const steps = [
      () => write("lib.js", broken("case 7", "case 100")),
      () => handIn,
      (request) => read(logOf(request), { limit: 5 }),
      (request) => shell(`grep -c 'case 100 went wrong' ${logOf(request)}`),
      () => write("lib.js", `${broken("case 7")}exports.racy = true;\n`),
      () => write("new.test.js", suite("is new")),
    ];
    const { run } = await start({
      files: {
        "lib.js": broken("case 7"),
        "a.test.js": suite(...titles),
        "b.test.js": nodeTests({ races: failsOnce }, 'const fs = require("fs"), lib = require("./lib.js");'),
      },
      plan: { note: "Change lib.js, and add new.test.js." },
      implementer: (request) => steps.shift()?.(request) ?? handIn,
    });

    const report = await run.report();

    for (const role of ["implementer", "reviewer"]) expect(promptOf(role, 0)).toContain("a.test.js > case 7");
    expect(requestsOf(rig, "planner").at(-1).text).toContain("a.test.js > case 7");
    expect(promptOf("implementer", 2)).toMatch(/fails in:\n> - a.test.js > case 100\n.*case 100 went wrong/);
    expect(requestsOf(rig, "implementer")[3].toolResults.at(-1)).toMatch(/TAP version|case 1\b/);
    expect(requestsOf(rig, "implementer")[4].toolResults.at(-1)).toMatch(/^[1-9]/);
    expect(report).toMatch(
      /201 tests passed, 1 failed\n.*too: "a.test.js > case 7"\n.*Flaky: "b.test.js > races"/,
    );
    expect(report).toMatch(/Confirmed in your directory.*Rounds of rework: 1 of/s);
    expect(report).not.toContain("Look twice");
  });

  it("a waiver covers only what the user named or saw", async () => {
    const { run, project } = await start({
      files: { "lib.js": broken(), "a.test.js": suite("one", "two", "three") },
      settings: { maxRounds: 1 },
      implementer: [
        write("lib.js", broken("one")),
        handIn,
        write("lib.js", broken("one", "two")),
        handIn,
        write("lib.js", broken("one", "three")),
        handIn,
      ],
    });
    const failing = async () => (await run.needs("rounds_used")).reason.match(/(?<=a.test.js > )\w+/g);

    expect(await failing()).toEqual(["one", "two"]);
    expect((await run.status()).checks).toMatchObject([
      { status: "failed", tests: { passed: 1, failed: 2 } },
    ]);
    await expect(run.intervene("waive", { tests: ["on"] })).rejects.toThrow("a.test.js > one");
    await rig.cli(["intervene", run.runId, "waive", "--test", "one"]);
    expect(await failing()).toEqual(["two"]);
    await run.intervene("extend");
    expect(await failing()).toEqual(["three"]);
    await run.intervene("waive");

    expect(await run.report()).toMatch(/waived by the user.*Confirmed in your directory/s);
    expect(project.read("lib.js")).toBe(broken("one", "three"));
  });

  it("a test that was to be fixed may not go, and only the user can allow a changed one", async () => {
    const hollow = suite("other") + nodeTests({ wanted: true }).split("\n").at(-2);
    const { run, project } = await start({
      files: { "lib.js": broken("wanted"), "a.test.js": suite("other", "wanted") },
      task: "Fix the failing test",
      implementer: [
        ...[
          write("a.test.js", suite("other")),
          done({ note: "Gone.", removedTests: { wanted: "It fails." } }),
        ],
        ...[write("a.test.js", hollow), handIn, handIn],
      ],
    });

    expect((await run.needs("tests_changed")).reason).toContain("wanted: passes only as it was changed");
    expect(promptOf("implementer", 2)).toMatch(/wanted\n.*it no longer runs/);
    expect(promptOf("implementer", 4)).toContain("wanted went wrong");
    expect(project.git("status", "--short")).toBe("");
    await run.intervene("approve");
    expect(await run.report()).toMatch(
      /Look twice.*a.test.js.*only as they were changed: "a.test.js > wanted"/s,
    );
  });

  it("any other test that goes needs a reason and the reviewer's consent by name", async () => {
    const { run } = await start({
      files: { "lib.js": broken(), "a.test.js": suite("stays", "goes") },
      implementer: [
        write("a.test.js", suite("stays")),
        handIn,
        done({ removedTests: { goes: "Obsolete." } }),
      ],
      reviewer: [accept, done({ phase: "final-acceptance-pass", removedTests: ["goes"] })],
    });

    expect(await run.report()).toContain('No longer run: "a.test.js > goes" (Obsolete.)');
    expect(promptOf("implementer", 2)).toContain("a.test.js > goes");
    expect(promptOf("reviewer", 1)).toContain("a.test.js > goes");
  });
});

describe("the files that are checked are those that land", () => {
  it("an ignored file and a stale build go back, a leftover is shown once, and a regenerated file lands", async () => {
    const { run, project } = await start({
      files: {
        ".gitignore": "lib/\ndist/\n",
        "package.json": "{}",
        "run.sh": "",
        "src/a.js": "",
        "src/b.js": "",
        "check.sh": "set -e; mkdir -p dist; cp src/* dist; ls src > index.txt; sh run.sh; cat dist/b.js",
        "index.txt": "a.js\nb.js\n",
      },
      settings: { checks: ["sh check.sh"], setup: [] },
      implementer: [
        shell(
          "sh check.sh; rm src/b.js; mkdir lib; touch lib/helper.sh cover.out notes; echo '. lib/helper.sh' > run.sh",
        ),
        ...[handIn, shell("rm cover.out"), handIn],
        ...[shell("git add --force lib"), done({ note: "Added helper.sh." })],
        shell(`touch src/b.js src/c.js; echo '{"dependencies": {"left-pad": "1"}}' > package.json`),
        done({ note: "Added b.js and c.js." }),
      ],
    });

    const report = await run.report();

    expect(promptOf("implementer", 2)).toMatch(/cover.out.*notes/s);
    expect(promptOf("implementer", 4)).toMatch(/lib\/helper.sh is ignored by git.*git add --force/s);
    expect(promptOf("implementer", 6)).toContain("dist/b.js: No such file");
    expect(promptOf("reviewer", 0)).toMatch(/nor the plan names them:.*notes/);
    expect(report).toMatch(/^[^\n]*npm install.*It rewrote: index.txt.*confirmation.*left out/s);
    expect(project.read("index.txt")).toBe("a.js\nb.js\nc.js\n");
    expect(["lib/helper.sh", "cover.out"].map(project.exists)).toEqual([true, false]);
  });
});

it("a retry takes the corrected setup and checks, and the manager's model must ask for that", async () => {
  const { run, project } = await start({
    files: { "lib.js": broken(), ".gitignore": "tool\n" },
    settings: { setup: ["false"], checks: ["! grep -q one lib.js"], maxRounds: 1, confirm: false },
    implementer: [write("lib.js", broken("one")), handIn, write("lib.js", broken("one", "two")), handIn],
  });
  const correct = (settings) => project.write(".opencode/team-relay.json", JSON.stringify(settings));

  await run.needs("setup_failed");
  correct({ setup: 1 });
  await expect(run.intervene("retry")).rejects.toThrow("setup");
  correct({ setup: ["true"], checks: ["! grep -q one lib.js"] });
  await run.intervene("retry");

  await run.needs("rounds_used");
  correct({ setup: ["touch tool"], checks: ["ls tool"] });
  rig.script({ other: [call("relay_team_intervene", { action: "retry" }), "Retried."], reviewer: [accept] });
  const prompted = run.manager.prompt("Retry.");
  const question = await rig.waitForQuestion();
  expect(JSON.stringify(question)).toContain("checks `ls tool`; setup `touch tool`");
  await rig.answerQuestion(question, "Yes");
  await prompted;

  expect(await run.report()).toContain("`ls tool` passed");
});
