import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { testsAll } from "./tests/rig/extent.ts";
import { oftenForkingNode } from "./tests/rig/tuning.ts";

const isLong = ({ moduleId }: TestSpecification) =>
  /\/(slow\/install|simulation|service-v2|chaos|cluster|cluster-failures|working-day)\.test\.ts$/.test(
    moduleId,
  );

/** These files take minutes. Started late, they would run on alone after all the others. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return (await super.sort(files)).sort((a, b) => Number(isLong(b)) - Number(isLong(a)));
  }
}

/** Most objects die young, and with V8's default of 16 MB for them, many would be copied first. */
const worker = { execArgv: ["--max-semi-space-size=64"], setupFiles: ["tests/rig/setup.ts"] };

/** Loading the product anew for each file costs over a minute. So a test restores any global that it changes. */
const quick = { ...worker, isolate: false, testTimeout: 60_000, hookTimeout: 60_000 };

/** Starting a program takes twice as long from a process that has loaded the hub, so these get workers of their own. */
const callingGit = ["tests/host/{checks,environment,forge,workspace}/**/*.test.ts"];

const patient = { ...worker, testTimeout: 180_000, hookTimeout: 180_000 };

/** These choose their versions of OpenCode themselves, or need none. */
const ignoringTheDefault = ["tests/e2e/{*-v1,*-v2,runtime,main-run,packaging-imports}.test.ts"];

/** These test the hub's rules and git, to which the version of OpenCode makes no difference. */
const aboutTheHub = ["tests/e2e/{acceptance,checks,interventions,worktrees}.test.ts"];

/** On OpenCode 1, CI has time only for the files about what differs most between the versions. */
const leftOutOnOne = [
  "tests/e2e/{a2a,cli,cli-demo,cli-doctor,environment,evidence,landing,mcp,queue}.test.ts",
  "tests/e2e/{containment,live-work,recovery,role-agents,rooms,runaway,users,workflows}.test.ts",
];

/** Each of these joins parts that other files test, so CI leaves them out. */
const overlapping = ["tests/slow/{evaluate-v2,working-day}.test.ts"];

/** These take long, so `npm test` leaves them to the slow tests. */
const lengthy = [
  "tests/e2e/{acceptance,cli-doctor,containment,interventions,recovery,runaway,users,worktrees}.test.ts",
];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "fast",
          include: ["tests/**/*.test.ts"],
          exclude: ["tests/e2e/**", "tests/slow/**", ...callingGit],
          ...quick,
        },
      },
      { test: { name: "git", include: callingGit, ...quick } },
      { test: { name: "e2e", include: ["tests/e2e/**/*.test.ts"], exclude: lengthy, ...patient } },
      {
        test: {
          name: "slow",
          include: ["tests/slow/**/*.test.ts", ...lengthy],
          exclude: testsAll ? [] : overlapping,
          ...patient,
        },
      },
      {
        test: {
          name: "opencode-1",
          include: ["tests/e2e/**/*.test.ts"],
          exclude: [...ignoringTheDefault, ...aboutTheHub, ...(testsAll ? [] : leftOutOnOne)],
          env: { TEST_OPENCODE: "1" },
          ...patient,
        },
      },
    ],
    env: oftenForkingNode,
    sequence: { sequencer: LongestFirst },
    // An end-to-end test often waits, so it takes three to keep two cores busy.
    maxWorkers: 3,
  },
});
