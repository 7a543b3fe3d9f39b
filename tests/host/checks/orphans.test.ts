import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { endAllRecorded } from "../../../src/host/checks/orphans.ts";
import { startTimeOf } from "../../../src/host/checks/processes.ts";
import { runPaths } from "../../../src/host/workspace/record.ts";
import { isAlive, pidIn, sandbox, untilEnded, write } from "../workspace/sandbox.ts";

const endOrphans = ({ home }) => endAllRecorded(runPaths(home, "run_1").commands);

test("a recorded process is ended only if it began when the record says", async () => {
  const box = sandbox({}, { repository: false });
  const child = spawn("sleep", ["60"], { detached: true });
  onTestFinished(() => void child.kill());
  const record = (startTime) =>
    write(runPaths(box.home, "run_1").commands, {
      "project/c.json": JSON.stringify({ pid: child.pid, startTime }),
    });

  record(await startTimeOf(process.pid));
  await endOrphans(box);
  expect(isAlive(child.pid)).toBe(true);

  record(await startTimeOf(child.pid));
  await endOrphans(box);
  await untilEnded(child.pid);
});

test("a check that this host still waits for is no orphan", async () => {
  const box = sandbox();
  const run = await box.start({ isolation: "none" });
  const checkReport = run.runChecks("echo $$ > pid; until [ -e go ]; do sleep 0.02; done");
  await pidIn(box.root, "pid");
  await endOrphans(box);
  write(box.root, { go: "" });
  expect((await checkReport).checks[0].status).toBe("passed");
});
