import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { exitCodes } from "../../src/cli/exit-codes.ts";
import { runProgram } from "../../src/cli/program.ts";
import { supportedVersions } from "../../src/client/opencode-versions.ts";
import { startHub } from "../../src/hub.ts";
import { temporaryFolder, write as writeFiles } from "../rig/files.ts";
import { recorder } from "./doubles.ts";

const checkout = fileURLToPath(new URL("../..", import.meta.url));

let root: string;
let env: Record<string, string>;

const write = (path, content) => writeFiles(root, { [path]: content }, { mode: 0o755 });

/** An OpenCode that gives its version, and can do nothing else. */
const openCodeSays = (version) =>
  write("bin/opencode", `#!/bin/sh\n[ "$1" = --version ] && echo ${version}\n`);

beforeEach(() => {
  root = temporaryFolder();
  openCodeSays("opencode v2.2.5");
  const PATH = [join(root, "bin"), process.env.PATH].join(delimiter);
  env = { PATH, HOME: root, TEAM_RELAY_HOME: join(root, "relay"), TEAM_RELAY_PORT: "0" };
});

async function cli(...args) {
  const [out, err] = [recorder(), recorder()];
  const code = await runProgram(args, { env, cwd: root, out, err });
  return { code, stdout: out.written(), stderr: err.written() };
}

describe("before anything is started", () => {
  afterEach(() => expect(existsSync(env.TEAM_RELAY_HOME)).toBe(false));

  test.each([
    [[], "Usage: team-relay"],
    [["stats"], "Did you mean status?"],
    [["run"], "missing required argument 'task'"],
    [["run", " \n"], "The task is empty."],
    [["run", "x".repeat(300_000)], "task is longer than 256 KiB"],
    [["run", "Fix it", "--dir", "nowhere"], "nowhere does not exist. Name the project's folder with --dir."],
    [["run", "Fix it", "--dir", "bin/opencode"], "is not a directory"],
    [["inspect", "run-1", "--at", "-1"], "It must be a whole number."],
    [["intervene", "run-1", "retry", "--policy", "--note", "Now"], "takes only --target"],
  ])("bad usage exits with 2 and says why (%#)", async (args, message) => {
    expect(await cli(...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("a wrong setting is named with its file and the nearest key, in JSON too", async () => {
    write(".opencode/team-relay.json", '{"maxRound": 1}');
    const { code, stdout, stderr } = await cli("run", "Fix it", "--json");
    expect(code).toBe(2);
    expect(stderr).toMatch(/team-relay\.json:\n.*maxRound\b.*maxRounds/);
    expect(JSON.parse(stdout)).toEqual({ error: { code: "INVALID_SETTINGS", message: stderr.trimEnd() } });
  });

  test("a missing OpenCode is named, with how to get it", async () => {
    env.PATH = root;
    expect(await cli("run", "Fix it")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(
        "not found on PATH. Install OpenCode with `npm install -g @opencode/cli`",
      ),
    });
  });

  test.each(["1.14.48", "1.18.9", "2.2.4", "3.0.0"])(
    "run refuses OpenCode %s, and install names the versions that work",
    async (version) => {
      openCodeSays(version);
      const stderr = expect.stringContaining(`is OpenCode ${version}. ${supportedVersions}`);
      expect(await cli("run", "Fix it")).toMatchObject({ code: 1, stderr });
      expect(await cli("install")).toEqual({
        code: 0,
        stdout: expect.not.stringContaining("<task>"),
        stderr,
      });
    },
  );

  test("an OpenCode that gives no version is quoted", async () => {
    openCodeSays("The postinstall script was not run");
    expect((await cli("run", "Fix it")).stderr).toMatch(/gave no version.*postinstall script/s);
  });

  test.each([
    ["1.18.33", "Restart OpenCode", "Restart OpenCode"],
    ["opencode v2.10.0", "needs no restart", "opencode service restart"],
  ])("install and uninstall say what %s needs next", async (version, afterInstall, afterUninstall) => {
    openCodeSays(version);
    expect((await cli("install")).stdout).toContain(afterInstall);
    const { stdout } = await cli("uninstall");
    expect(stdout).toContain(afterUninstall);
    expect(stdout).toContain(`stays in ${env.TEAM_RELAY_HOME}.`);
  });

  test("stop has nothing to do", async () => {
    expect(await cli("stop")).toMatchObject({ code: 0, stdout: "No hub is running.\n" });
  });

  test("the help explains every exit code", async () => {
    const { stdout } = await cli("--help");
    for (const code of Object.values(exitCodes)) expect(stdout).toMatch(new RegExp(`\\s${code} [a-z]`));
  });

  test("the manual names every command and flag", async () => {
    const page = (name) => readFileSync(join(checkout, "docs", `${name}.md`), "utf8");
    const commands = (await cli("--help")).stdout.match(/(?<=^ {2})[a-z]+/gm);
    expect(commands).toContain("intervene");
    for (const command of commands) {
      expect(page("commands")).toContain(`\`${command}`);
      const manual = page(command === "worker" ? "cluster" : "commands");
      const flags = (await cli(command, "--help")).stdout.match(/(?<=^ {2})--[a-z-]+/gm) ?? [];
      for (const flag of flags) expect(manual).toContain(flag);
    }
  });
});

test("a hub that cannot start is the reason given, by run and by doctor", async () => {
  write("relay", "a file where the folder should be");
  expect(await cli("run", "Fix it")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`hub could not start in ${env.TEAM_RELAY_HOME}`),
  });
  const { code, stdout } = await cli("doctor");
  expect(code).toBe(1);
  expect(stdout).toMatch(/✗ hub +The Team Relay hub could not start/);
});

describe("with a hub that has no runs", () => {
  beforeEach(async () => (await startHub(env, { onDemand: false })).stop);

  test("the reading commands say so, and stop ends it", async () => {
    expect(JSON.parse((await cli("runs", "--json")).stdout)).toEqual({ runs: [], setAside: [], total: 0 });
    expect((await cli("runs")).stdout).toContain("No runs yet.");
    expect(await cli("verify")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Checked 0 journals"),
    });
    for (const command of ["status", "watch", "resume", "cleanup", "inspect", "events"])
      expect(await cli(command, "run-1")).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("run-1"),
      });
    expect((await cli("intervene", "run-1", "explode")).stderr).toContain("must be one of retry, reassign");

    expect((await cli("stop")).stdout).toContain("The hub has stopped.");
    expect(existsSync(join(env.TEAM_RELAY_HOME, "hub.json"))).toBe(false);
  });

  const problems = async () => {
    const { code, stdout } = await cli("doctor", "--json");
    // Whether there is a sandbox depends on the machine.
    return {
      code,
      checks: JSON.parse(stdout).checks.filter(({ name, status }) => status !== "ok" && name !== "sandbox"),
    };
  };

  test("doctor names the versions that work, and a wrong setting", async () => {
    openCodeSays("1.14.48");
    write(".opencode/team-relay.json", '{"land": "sea"}');
    expect(await problems()).toMatchObject({
      code: 1,
      checks: [
        { name: "opencode", status: "failed", message: expect.stringContaining(supportedVersions) },
        { name: "plugin", status: "warning" },
        { name: "settings", status: "failed" },
        { name: "checks", status: "warning" },
      ],
    });
  });

  test("doctor prints what a run would execute", async () => {
    openCodeSays("1.14.48");
    write("api/package.json", '{"scripts": {"test": "a", "lint": "b"}, "dependencies": {"c": "1"}}');
    const { checks } = JSON.parse((await cli("doctor", "--json")).stdout);
    expect(checks.find(({ name }) => name === "checks").message).toMatch(
      /checks with `cd api && npm test`\. It also tries `cd api && npm run lint`.* Setup: `cd api && npm install`/,
    );
  });

  test("doctor does not take an entry in the config for a plugin that works", async () => {
    await cli("install");
    expect(await problems()).toMatchObject({
      code: 1,
      checks: [{ name: "plugin", status: "failed", message: expect.stringContaining("did not start") }],
    });
  });
});
