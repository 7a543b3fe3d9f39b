import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { probeSandbox } from "../../../src/client/sandbox.ts";
import { mountOptions } from "../../../src/host/sandbox/mounts.ts";
import { personalFiles } from "../../../src/host/sandbox/users-files.ts";
import { read, temporaryFolder } from "../workspace/sandbox.ts";

const { command } = await probeSandbox(process.env);

test.skipIf(!command)(
  "in the home folder, a worker can write to its worktree and to tools' folders, and to nothing else",
  () => {
    const writable = ["relay/worktrees/run/lane/a", ".cache/a", ".ssh/known_hosts", "go/a", "sdk/cache/a"];
    const guarded = [
      ".bashrc",
      ".ssh/config",
      ".config/opencode/opencode.json",
      "notes.txt",
      "src/other/a",
      "src/app/a",
    ];
    const files = [...writable, ...guarded];
    const HOME = temporaryFolder(Object.fromEntries([...files, "sdk/bin/tool"].map((path) => [path, ""])));
    const checkout = join(HOME, "src/app");
    const env = {
      HOME,
      PWD: join(HOME, "src/other"),
      PATH: `${HOME}/sdk/bin:${checkout}/bin:${process.env.PATH}`,
    };
    const relayHome = join(HOME, "relay");
    const territory = {
      checkout,
      relayHome,
      worktree: join(relayHome, "worktrees/run/lane"),
      runFolder: join(relayHome, "runs/run"),
    };
    const mounts = mountOptions(territory, env, { readOnly: personalFiles(env, checkout), hiddenFiles: [] });

    const script = 'for file; do echo written | tee "$HOME/$file"; done';
    spawnSync(command[0], [...command.slice(1), ...mounts, "--", "sh", "-c", script, "sh", ...files], {
      env,
    });

    expect(files.filter((path) => read(HOME, path))).toEqual(writable);
  },
);
