import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const isLong = ({ moduleId }: TestSpecification) => /\/(e2e\/install|simulation)\.test\.ts$/.test(moduleId);

/** These two files take minutes. Started late, they would run on alone after all the others. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return (await super.sort(files)).sort((a, b) => Number(isLong(b)) - Number(isLong(a)));
  }
}

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "fast",
          include: ["tests/**/*.test.ts"],
          exclude: ["tests/e2e/**"],
          // Loading the product anew for each file costs over a minute. So a test restores any global that it changes.
          isolate: false,
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "e2e",
          include: ["tests/e2e/**/*.test.ts"],
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
    sequence: { sequencer: LongestFirst },
    // An end-to-end test often waits, so it takes three to keep two cores busy.
    maxWorkers: 3,
  },
});
