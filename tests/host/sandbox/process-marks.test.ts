import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { endMarked, markOf, markVariables } from "../../../src/host/sandbox/process-marks.ts";
import { isAlive } from "../workspace/sandbox.ts";

test.skipIf(process.platform !== "linux")(
  "a daemon that the user's sessions go through outlives the command that started it",
  async () => {
    const mark = markOf(crypto.randomUUID());
    const titles = [
      "ssh: /tmp/control [mux]",
      "adb -L tcp:5037 fork-server server --reply-fd 4",
      "ssh example",
      "adb logcat",
    ];
    const env = { ...process.env, ...markVariables(mark) };
    const children = titles.map((argv0) => spawn("cat", { argv0, env }));
    onTestFinished(() => children.forEach((child) => void child.kill()));
    await Promise.all(children.map((child) => once(child, "spawn")));

    await endMarked(mark);

    expect(children.map(({ pid }) => isAlive(pid))).toEqual([true, true, false, false]);
  },
);
