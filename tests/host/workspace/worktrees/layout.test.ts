import { expect, test } from "vitest";
import { sandbox } from "../sandbox.ts";

test("a run's directories have the checkout's empty folders, and its private files stay private", async () => {
  const box = sandbox({ ".gitignore": "/cache\n*.log\n" });
  box.sh("mkdir -p tmp/pids cache log; touch log/a.log key; chmod 600 key");
  const run = await box.start();
  await run.step({ key: "new" });
  const { checks } = await run.runChecks("ls -d cache log tmp/pids; ls -l key | cut -c1-10");
  expect(checks[0].output).toBe("cache\nlog\ntmp/pids\n-rw-------\n");
});
