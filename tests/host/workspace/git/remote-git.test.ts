import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { gitIn, onRemote } from "../../../../src/host/workspace/git/remote-git.ts";
import { eventually } from "../../../rig/eventually.ts";
import { isAlive, kill } from "../../../rig/processes.ts";
import { sandbox } from "../sandbox.ts";

/** A fetch from a remote whose `ssh` is this script. */
function fetchThrough(script, options) {
  const box = sandbox();
  const ssh = join(box.top, "ssh");
  writeFileSync(ssh, `#!/bin/sh\necho $$ > "$0.pid"\n${script}\n`, { mode: 0o755 });
  const git = gitIn(box.top, { ...box.env, GIT_SSH: ssh });
  return {
    result: onRemote(git, ["clone", "--quiet", "localhost:shop.git"], "fetch shop", options),
    pid: () => Number(readFileSync(`${ssh}.pid`, "utf8")),
  };
}

async function silentFetch(options) {
  const { result, pid } = fetchThrough("exec sleep 600", options);
  const ssh = await eventually(pid, { what: "ssh to start" });
  onTestFinished(() => isAlive(ssh) && kill(ssh));
  return { result, sshEnds: () => eventually(() => !isAlive(ssh), { what: "ssh to end" }) };
}

test("a transfer from a silent remote is given up, and its ssh ends too", async () => {
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  const { result, sshEnds } = await silentFetch();

  const [expire] = timers.mock.calls.find(([, ms]) => ms === 15 * 60_000);
  expire();

  await expect(result).rejects.toThrow(/^Could not fetch shop: It did not end in 15 minutes. Check/);
  await sshEnds();
});

test("a transfer that is no longer wanted ends at once, with its ssh", async () => {
  const wanted = new AbortController();
  const { result, sshEnds } = await silentFetch({ signal: wanted.signal });

  wanted.abort();

  await expect(result).rejects.toThrow("aborted");
  await sshEnds();
});

test.each([
  ["git@localhost: Permission denied (publickey).", "ssh-add"],
  ["Host key verification failed.", "git ls-remote"],
])("when ssh says %j, the error gives the next step", async (said, step) => {
  const { result } = fetchThrough(`echo '${said}' >&2; exit 255`);

  const { message } = await result.catch((error) => error);

  expect(message).toContain(said);
  expect(message).toContain(step);
});
