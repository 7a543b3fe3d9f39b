import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { call, useRig } from "../rig/index.ts";
import { freePort } from "../rig/processes.ts";
import { commandResult, obedient, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ plugin: false });

const settings = { checks: ["node check.js"] };

async function projectWithPlugins(plugins: (project) => string[]) {
  const project = await rig.project({ settings });
  project.write(".opencode/opencode.json", JSON.stringify(rig.driver.pluginConfig(plugins(project))));
  return project;
}

describe("the plugin", () => {
  it("runs a team when only an untracked project config names it, twice and from two copies", async () => {
    const project = await projectWithPlugins(({ dir }) => {
      const copy = join(dirname(dir), "copy");
      for (const name of ["package.json", "src"])
        cpSync(join(rig.checkout, name), join(copy, name), { recursive: true });
      symlinkSync(join(rig.checkout, "node_modules"), join(copy, "node_modules"));
      return [rig.checkout, copy];
    });
    rig.script(obedient);

    expect(await (await startTeam(rig, project)).ended()).toMatchObject({ status: "completed" });
    expect(rig.requests).toHaveLength(4 + rig.driver.commandRequests);
    await (await project.session()).prompt("Hello.");
    expect(requestsOf(rig, "other")[0].tools.filter((tool) => tool === "relay_team_start")).toHaveLength(1);
  });

  it("runs a team when a relative path to an ignored folder names it", async () => {
    const project = await projectWithPlugins(({ dir, write }) => {
      write(".git/info/exclude", "vendor\n");
      symlinkSync(rig.checkout, join(dir, "vendor"));
      return ["../vendor"];
    });
    rig.script(obedient);

    expect(await (await startTeam(rig, project)).ended()).toMatchObject({ status: "completed" });
  });

  it("says at once when a relative path to it leads out of the project, and so nowhere from a worktree", async () => {
    const project = await projectWithPlugins(({ dir }) => {
      symlinkSync(rig.checkout, join(dirname(dir), "vendor"));
      return ["../../vendor"];
    });
    rig.script(obedient);

    const run = await startTeam(rig, project);

    expect((await run.needs("stuck")).reason).toMatch(/did not load in the worktree.*absolute path/);
  });

  it("runs a team in a project that OpenCode opened through a link", async () => {
    const project = await projectWithPlugins(() => [rig.checkout]);
    const directory = `${project.dir}-link`;
    symlinkSync(project.dir, directory);
    rig.script(obedient);

    const run = await startTeam(rig, project, { manager: await project.session({ directory }) });

    expect(await run.ended()).toMatchObject({ status: "completed" });
  });

  it("says why when the hub cannot start, and leaves OpenCode working", async () => {
    const project = await projectWithPlugins(() => [rig.checkout]);
    const home = join(dirname(project.dir), "damaged");
    mkdirSync(home);
    writeFileSync(
      join(home, "relay.db"),
      "This is no database, but it is long enough to be taken for one.".repeat(20),
    );
    const session = (await project.session()).on(
      await rig.secondOpenCode({ env: { TEAM_RELAY_HOME: home } }),
    );
    rig.script({ other: [call("relay_team_status", {}), "Hello to you."] });

    await session.command("team", "fix the failing test");
    const reply = await session.prompt("Hello.");

    expect(await commandResult(session)).toMatch(/hub could not start.*relay\.db.*Restore a backup/s);
    expect(rig.requests.at(-1).toolResults[0]).toContain("hub could not start");
    expect(reply.text).toBe("Hello to you.");
    expect(await session.children()).toEqual([]);
  });

  it("runs a team under `opencode serve` behind a proxy that does not answer", async () => {
    const project = await projectWithPlugins(() => [rig.checkout]);
    const proxy = `http://127.0.0.1:${await freePort()}`;
    // Only the scripted model is exempt, as a remote provider would be reached through a working proxy.
    const env = { HTTP_PROXY: proxy, NO_PROXY: new URL(rig.modelUrl).host };
    const manager = (await project.session()).on(await rig.secondOpenCode({ env }));
    rig.script(obedient);

    expect(await (await startTeam(rig, project, { manager })).ended()).toMatchObject({ status: "completed" });
  });
});
