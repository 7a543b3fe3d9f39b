import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCommand } from "../../../src/host/checks/run-command.ts";
import { maskOf } from "../../../src/host/secrets/mask.ts";
import { isAlive, pidIn, read, temporaryFolder, timeoutMs, untilEnded } from "../workspace/sandbox.ts";

const env = { PATH: process.env.PATH, TERM: "xterm-kitty" };
const run = (command, options = {}) =>
  runCommand(command, { cwd: temporaryFolder(), env, timeoutMs, ...options });
const daemon = `"${process.execPath}" -e 'const c = child_process.spawn("sleep", ["60"], { detached: true, stdio: "inherit" }); fs.writeFileSync("daemon", String(c.pid));`;

test("a command has no input and only the given variables, and both streams come in order", async () => {
  expect(await run('cat; echo "$CI/$TERM"; echo 错 >&2; echo exit 0; exit 7')).toMatchObject({
    status: "failed",
    exitCode: 7,
    output: "/xterm-kitty\n错\nexit 0\n",
  });
});

test("a command that signals its own group still passes", async () => {
  expect((await run("trap '' TERM; kill 0")).status).toBe("passed");
});

test("a missing program or folder is a failure that says so", async () => {
  expect(await run("no-such-program")).toMatchObject({
    exitCode: 127,
    output: expect.stringContaining("not found"),
  });
  expect(await run("true", { cwd: join(temporaryFolder(), "gone") })).toMatchObject({
    status: "failed",
    output: expect.stringContaining("could not start"),
  });
});

test("long output keeps its head and tail, without terminal escapes", async () => {
  const { output } = await run(
    String.raw`printf '\033]0;a title\007\033[31mfirst\033[0m\b\r\n'; yes 中文 | head -n 2000000; echo last`,
  );
  expect(output).toMatch(/^first\n中文\n[中文\n]+\[….*…\][中文\n]+last\n$/);
  expect(Buffer.byteLength(output)).toBeLessThan(6144);
});

test("a timeout ends a command that ignores SIGTERM", async () => {
  let leader = 0;
  const onSpawn = async (pid) => {
    leader = pid;
  };
  const result = await run("trap '' TERM; sleep 600", { timeoutMs: 100, onSpawn });
  expect(result).toMatchObject({ status: "timed_out", exitCode: null });
  await untilEnded(leader);
});

test("an abort ends the whole tree, a child in a session of its own too", async () => {
  const cwd = temporaryFolder();
  const stop = new AbortController();
  const running = run(`(sleep 60 & echo $! > child); ${daemon}'`, { cwd, signal: stop.signal });
  const pids = [await pidIn(cwd, "child"), await pidIn(cwd, "daemon")];
  stop.abort(new Error("stopped"));
  await expect(running).rejects.toThrow("stopped");
  await Promise.all(pids.map(untilEnded));
});

test("a background child and a daemon are gone when their command returns, and a bystander is not", async () => {
  const cwd = temporaryFolder();
  const bystander = spawn("sleep", ["60"], { cwd });
  onTestFinished(() => void bystander.kill());

  const result = await run(`sleep 600 & echo $! > child; ${daemon} c.unref()'; echo done`, { cwd });

  expect(result).toMatchObject({ status: "passed", output: "done\n" });
  const pids = [await pidIn(cwd, "child"), await pidIn(cwd, "daemon"), bystander.pid];
  expect(pids.map(isAlive)).toEqual([false, false, true]);
});

test.runIf(process.platform === "linux")("so is a daemon that has dropped its environment", async () => {
  const cwd = temporaryFolder();
  await run(`env -i PATH="$PATH" ${daemon} c.unref()'`, { cwd });
  expect(isAlive(await pidIn(cwd, "daemon"))).toBe(false);
});

test("a secret is masked before the output is cut, so that no half of it stays", async () => {
  const mask = maskOf([{ TOKEN: "first-half-second-half" }]);
  const { output } = await run("printf '%1990s' ''; echo first-half-second-half; yes | head -n 9000", {
    mask,
  });
  expect(output).toMatch(/^ +\[masked\]\n/);
});

test("a command that could not be recorded never begins", async () => {
  const cwd = temporaryFolder();
  const onSpawn = () => Promise.reject(new Error("disk full"));
  await expect(run("touch begun", { cwd, onSpawn })).rejects.toThrow("disk full");
  expect(read(cwd, "begun")).toBeUndefined();
});
