import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import which from "which";
import { openCodeConfigFolder } from "../../src/contract/home.ts";
import { useBrowser } from "../dashboard/browser.ts";
import { testsAll } from "../rig/extent.ts";
import { useRig } from "../rig/index.ts";
import { sources, useSources } from "../rig/registry-sources.ts";
import { done, obedient, startTeam } from "../rig/team.ts";

const packed = useSources();

/** For a git URL OpenCode calls `git submodule`, a shell script that needs the last three. */
const tools = ["opencode", "git", "sh", "basename", "sed", "uname"];
const check = "git grep --quiet --fixed-strings 'a + b' sum.js";
const settings = { checks: [check] };
const team = { ...obedient, planner: [done({ note: "Make sum add.", fixes: [check] })] };
const comment = "// The model is scripted.";
const accepted = { status: "completed", checks: [{ status: "passed" }] };

/** A fresh home, whose OpenCode has no plugin, a comment in its config, and only `tools` on PATH. */
function useFreshHome(opencode: 1 | 2) {
  const rig = useRig({ opencode, plugin: false, config: { plugin: undefined, plugins: undefined } });
  const configFile = () => join(openCodeConfigFolder(rig.env), "opencode.json");
  const readConfig = () => readFileSync(configFile(), "utf8");
  const addToConfig = (line) =>
    writeFileSync(configFile(), readConfig().replace('"model"', `${line}\n  "model"`));

  beforeAll(() => {
    const folder = join(rig.env.HOME, "tools");
    mkdirSync(folder);
    for (const tool of tools) symlinkSync(which.sync(tool, { path: rig.env.PATH }), join(folder, tool));
    Object.assign(rig.env, packed.env, { PATH: folder });
    addToConfig(comment);
  });

  return {
    rig,
    readConfig,
    addToConfig,
    /** Rejects unless the program exits with 0. */
    async run(program: string, args: string[], PATH = rig.env.PATH) {
      const running = promisify(execFile)(program, args, { cwd: rig.env.HOME, env: { ...rig.env, PATH } });
      running.child.stdin.end();
      return running;
    },
    async expectTeamToWork() {
      const project = await rig.project({ settings });
      rig.script(team);
      const run = await startTeam(rig, project);
      expect(await run.ended()).toMatchObject(accepted);
      expect(project.read("sum.js")).toContain("a + b");
    },
  };
}

describe.each([2, 1] as const)("on OpenCode %i", (version) => {
  describe.each(sources.filter((source) => testsAll || version === 2 || source === "a tarball"))(
    "OpenCode installs the plugin from %s, with no Node on PATH",
    (source) => {
      const { rig, run, readConfig, addToConfig, expectTeamToWork } = useFreshHome(version);
      // OpenCode 1 installs a spec with a name once, and one without at every start. One source tries each.
      const spec = () => (source === "a tarball" ? "opencode-team-relay@" : "") + packed.specs[source];

      test("and runs a team, when its config names the plugin", async () => {
        addToConfig(`"plugin": [${JSON.stringify(spec())}],`);
        await expectTeamToWork();
      });

      test("and doctor warns if that happens at every start", async () => {
        const { checks } = JSON.parse((await rig.cli(["doctor", "--json"])).stdout);
        const expected =
          version === 1 && source === "a git URL"
            ? {
                status: "warning",
                message: expect.stringContaining(`write it as opencode-team-relay@${spec()}`),
              }
            : { status: "ok" };
        expect(checks.find(({ name }) => name === "plugin")).toMatchObject(expected);
      });

      // The command of OpenCode 2 takes no tarball.
      const isTaken = version === 1 || source !== "a tarball";
      test.runIf(isTaken)(
        "and runs a team after `opencode plugin`, whose entries uninstall takes out",
        async () => {
          await rig.stopOpenCode();
          await rig.killHub();
          await rig.cli(["uninstall"]);

          await run("opencode", ["plugin", version === 1 ? "--global" : "add", spec()]);
          await expectTeamToWork();

          const { stdout } = await rig.cli(["uninstall"]);
          expect(stdout.match(/^Removed /gm)).toHaveLength(version === 1 ? 2 : 1);
          expect(readConfig()).not.toContain('"plugin');
          expect(readConfig()).toContain(comment);
        },
      );
    },
  );

  // How npm installs the command does not depend on OpenCode, so one source stands for all on the older one.
  const npmSources = version === 2 ? (["a folder", ...sources] as const) : (["a tarball"] as const);
  describe.each(npmSources.filter((source) => testsAll || (version === 2 && source !== "a git URL")))(
    "npm installs the command from %s",
    (source) => {
      const { rig, run, readConfig, expectTeamToWork } = useFreshHome(version);
      const prefix = () => join(rig.env.HOME, "global packages");
      const withNode = () => [join(prefix(), "bin"), rig.env.PATH, process.env.PATH].join(delimiter);
      const command = (...args: string[]) => run("team-relay", args, withNode());

      beforeAll(async () => {
        const flags = ["--global", "--engine-strict", `--prefix=${prefix()}`];
        await run("npm", ["install", ...flags, packed.specs[source]], withNode());
      });

      test("which runs a team", async () => {
        const project = await rig.project({ settings });
        rig.script(team);
        const { stdout } = await command("run", "Fix the sum", "--dir", project.dir, "--json");
        expect(JSON.parse(stdout)).toMatchObject(accepted);
        expect(project.read("sum.js")).toContain("a + b");
      });

      describe("whose dashboard", () => {
        const open = useBrowser();

        test("shows that run", async () => {
          const page = await open((await command("dashboard", "--no-open")).stdout.trim());
          await page.getByText("Fix the sum").first().waitFor();
          expect(await page.getByRole("banner").evaluate((top) => getComputedStyle(top).display)).toBe(
            "flex",
          );
        });
      });

      test("whose install gives OpenCode a /team that works, and whose uninstall leaves the config as it was", async () => {
        const before = readConfig();
        await command("install");
        expect(readConfig()).toContain(comment);
        await expectTeamToWork();

        await command("uninstall");
        expect(readConfig()).toBe(before);
      });
    },
  );
});
