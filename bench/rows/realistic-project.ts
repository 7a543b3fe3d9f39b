import { join } from "node:path";
import type { Finding, Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import { startModel } from "../stage/model.ts";
import { openRepository } from "../stage/project.ts";
import { type Registry, startRegistry } from "../stage/registry.ts";
import { createRealistic, runIn } from "../stage/repositories.ts";
import { profileOf, type RunTimes, timeRun } from "../stage/timed-run.ts";

const REQUEST_MS = 2000;

/** Each run starts from what the one before it landed. The first has one step, and fills the cache. */
export const realisticProject: Row = async ({ scope, driver, samples = 3 }) => {
  const model = await startModel(scope, driver);
  let registry: Registry | undefined;
  const project = await openRepository(scope, model, async (sandbox) => {
    registry = await startRegistry(scope, join(sandbox.root, "registry"));
    return createRealistic(sandbox, registry);
  });
  const installs = (): number => registry?.installs() ?? Number.NaN;
  const checks: number[] = [];
  async function run(steps: number): Promise<RunTimes> {
    checks.push(await timed(() => runIn(project.sandbox, project.directory, "npm test")));
    return timeRun(project, model, { steps, requestMs: REQUEST_MS });
  }

  const atStart = installs();
  const first = await run(1);
  const afterFirst = installs();
  const { one, four } = await interleave(samples, { four: () => run(4), one: () => run(1) });

  const against = (what: string, own: number[], baseline: number[], atMost?: number): Finding => ({
    what,
    unit: "ms",
    samples: own,
    baseline,
    ...(atMost && { target: { on: "ratio", atMost } }),
  });
  const inFiles = (runs: RunTimes[]): number[] => runs.map((each) => each.untilInFiles);
  const confirmed = (runs: RunTimes[]): number[] => runs.map((each) => each.untilConfirmed);
  return [
    against("the first run until the change is in the files, against the checks", inFiles([first]), checks),
    {
      what: "installs in the first run",
      unit: "",
      samples: [afterFirst - atStart],
      target: { on: "value", atLeast: 1, atMost: 1 },
    },
    against("a later run until the change is in the files, against the checks", inFiles(one), checks, 1.3),
    against("a later run until the change is confirmed, against the checks", confirmed(one), checks, 2.4),
    {
      what: "installs in all later runs",
      unit: "",
      samples: [installs() - afterFirst],
      target: { on: "value", atMost: 0 },
    },
    against(
      "four parallel steps until the change is in the files, against one",
      inFiles(four),
      inFiles(one),
      1.3,
    ),
    against(
      "four parallel steps until the change is confirmed, against one",
      confirmed(four),
      confirmed(one),
      1.3,
    ),
    ...profileOf(four, one, "four steps, against one"),
  ];
};
