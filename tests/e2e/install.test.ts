import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import which from "which";
import { openCodeConfigFolder } from "../../src/contract/home.ts";
import { useBrowser } from "../dashboard/browser.ts";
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

/** A fresh home, whose OpenCode has no plugin, a comment in its config, and only `tools` on PATH. */
function useFreshHome() {
  const rig = useRig({ plugin: false });
  const configFile = () => join(openCodeConfigFolder(rig.env), "opencode.json");
  const readConfig = () => readFileSync(configFile(), "utf8");
  const editConfig = (from, to) => writeFileSync(configFile(), readConfig().replace(from, to));

  beforeAll(() => {
    const folder = join(rig.env.HOME, "tools");
    mkdirSync(folder);
    for (const tool of tools) symlinkSync(which.sync(tool, { path: rig.env.PATH }), join(folder, tool));
    Object.assign(rig.env, packed.env, { PATH: folder });
    editConfig('"model"', `${comment}\n  "model"`);
  });

  return {
    rig,
    readConfig,
    editConfig,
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
      expect(await run.ended()).toMatchObject({ status: "completed", checks: [{ status: "passed" }] });
      expect(project.read("sum.js")).toContain("a + b");
    },
  };
}

describe.each(sources)("from %s", (source) => {
  describe("OpenCode installs the plugin with no Node on PATH", () => {
    const { rig, run, readConfig, editConfig, expectTeamToWork } = useFreshHome();
    // OpenCode installs a spec with a name once, and one without at every start. One source tries each.
    const spec = () => (source === "a tarball" ? "opencode-team-relay@" : "") + packed.specs[source];

    test("and runs a team, when its config names the plugin", async () => {
      editConfig('"plugin": []', `"plugin": [${JSON.stringify(spec())}]`);
      await expectTeamToWork();
    });

    test("and runs a team, after `opencode plugin`", async () => {
      await rig.stopOpenCode();
      await rig.killHub();
      editConfig(/"plugin": \[.*\]/, '"plugin": []');

      await run("opencode", ["plugin", "--global", spec()]);

      const tui = readFileSync(join(openCodeConfigFolder(rig.env), "tui.json"), "utf8");
      expect(JSON.parse(tui).plugin).toEqual([spec()]);
      await expectTeamToWork();
    });

    test("and uninstall takes out what `opencode plugin` wrote", async () => {
      const { stdout } = await rig.cli(["uninstall"]);
      expect(stdout.match(/^Removed /gm)).toHaveLength(2);
      expect(readConfig()).not.toContain(spec());
      expect(readConfig()).toContain(comment);
    });
  });

  describe("npm installs the command", () => {
    const { rig, run, readConfig } = useFreshHome();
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
      expect(JSON.parse(stdout)).toMatchObject({ status: "completed", checks: [{ status: "passed" }] });
      expect(project.read("sum.js")).toContain("a + b");
    });

    describe("whose dashboard", () => {
      const open = useBrowser();

      test("shows that run", async () => {
        const page = await open((await command("dashboard", "--no-open")).stdout.trim());
        await page.getByText("Fix the sum").first().waitFor();
        expect(await page.getByRole("banner").evaluate((top) => getComputedStyle(top).display)).toBe("flex");
      });
    });

    test("whose install gives OpenCode /team, and whose uninstall leaves the config as it was", async () => {
      const before = readConfig();
      await command("install");
      expect(readConfig()).toContain(comment);
      const commands = await rig.request("GET", "/command", { directory: (await rig.project()).dir });
      expect(commands.map(({ name }) => name)).toContain("team");

      await command("uninstall");
      expect(readConfig()).toBe(before);
    });
  });
});
