import type { Row } from "../row.ts";
import { interleave } from "../sampling.ts";
import { startModel } from "../stage/model.ts";
import { openRepository } from "../stage/project.ts";
import { createLarge } from "../stage/repositories.ts";
import { profileOf, type RunTimes, timeRun } from "../stage/timed-run.ts";

/** The model answers at once, so none of the relay's time hides behind it. */
export const largeRepository: Row = async ({ scope, driver, samples = 3 }) => {
  const model = await startModel(scope, driver);
  async function afterFirstRun(files: number): Promise<() => Promise<RunTimes>> {
    const project = await openRepository(scope, model, (sandbox) => createLarge(sandbox, files));
    const run = (): Promise<RunTimes> => timeRun(project, model, { steps: 1, requestMs: 0 });
    await run();
    return run;
  }
  const { small, large } = await interleave(samples, {
    small: await afterFirstRun(5000),
    large: await afterFirstRun(50_000),
  });
  // The check runs three times: on the change, on the old code for evidence, and as the confirmation.
  const own = (runs: RunTimes[], until: "untilConfirmed" | "untilTidied"): number[] =>
    runs.map((run) => run[until] - 3 * run.check);
  return [
    {
      what: "the relay's own time in a later run with 50,000 files, against 5,000",
      unit: "ms",
      samples: own(large, "untilConfirmed"),
      baseline: own(small, "untilConfirmed"),
      target: { on: "ratio", atMost: 4 },
    },
    {
      what: "the same with the tidying up after the report",
      unit: "ms",
      samples: own(large, "untilTidied"),
      baseline: own(small, "untilTidied"),
      target: { on: "ratio", atMost: 4 },
    },
    ...profileOf(large, small, "50,000 files, against 5,000"),
  ];
};
