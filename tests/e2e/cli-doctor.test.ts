import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeEach, expect, test } from "vitest";
import { openCodeConfigFolder } from "../../src/contract/home.ts";
import { defaultVersion, gate, useRig } from "../rig/index.ts";
import { callHub, obedient } from "../rig/team.ts";

const rig = useRig({ plugin: false });

const configFile = () => join(openCodeConfigFolder(rig.env), "opencode.json");
const configure = (keys: object) =>
  writeFileSync(configFile(), JSON.stringify({ ...JSON.parse(readFileSync(configFile(), "utf8")), ...keys }));

beforeEach(() => configure({ plugin: undefined, plugins: undefined }));

async function doctor(cwd?: string) {
  const { code, stdout } = await rig.cli(["doctor", "--json"], { cwd });
  const { checks } = JSON.parse(stdout);
  return { code, checks, plugin: checks.find(({ name }) => name === "plugin") };
}

/** A package of our name, with this in place of the plugin. */
function copyWith(name: string, source: string) {
  const folder = join(rig.env.HOME, name);
  mkdirSync(folder);
  const manifest = { name: "opencode-team-relay", type: "module", exports: { "./server": "./server.js" } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  writeFileSync(join(folder, "server.js"), source);
  return pathToFileURL(folder).href;
}

test("is all ticks after install and not after uninstall, and asks no model", async () => {
  await rig.cli(["install"]);
  const installed = await doctor();
  // Whether there is a sandbox depends on the machine.
  expect(installed.checks.filter(({ name, status }) => status !== "ok" && name !== "sandbox")).toEqual([]);
  expect(installed.plugin.message).toContain("has /team");

  await rig.cli(["uninstall"]);
  expect(await doctor()).toMatchObject({ code: 0, plugin: { status: "warning" } });
  expect(rig.requests).toEqual([]);
});

test("fails for a plugin that cannot be imported, with the cause if OpenCode gives one", async () => {
  configure({ plugin: [copyWith("incomplete", 'import "./lost-file.js";')] });
  const { code, plugin } = await doctor();
  expect([code, plugin.status]).toEqual([1, "failed"]);
  expect(plugin.message).toContain("did not load the plugin");
  expect(plugin.message.includes("lost-file.js")).toBe(rig.version === 2);
});

test("fails for a plugin that loads and adds no /team", async () => {
  const source = 'export default { id: "opencode-team-relay", server: async () => ({}), setup() {} };';
  configure({ plugin: [copyWith("idle", source)] });
  expect(await doctor()).toMatchObject({ code: 1, plugin: { status: "failed" } });
});

test.runIf(defaultVersion === 1)(
  "fails for an entry that only OpenCode 2 reads, until install moves it",
  async () => {
    configure({ plugins: [{ package: rig.checkout }] });
    expect((await doctor()).plugin).toMatchObject({
      status: "failed",
      message: expect.stringContaining("Run `team-relay install`"),
    });
    await rig.cli(["install"]);
    expect((await doctor()).plugin.status).toBe("ok");
  },
);

test("names a broken config, and does not quote it", async () => {
  const project = await rig.project({ files: { "opencode.json": '{"apiKey": sk-private}' } });
  const { code, checks, plugin } = await doctor(project.dir);
  expect(code).toBe(1);
  expect(plugin.message).toContain(`cannot load its config in ${join(project.dir, "opencode.json")}.`);
  expect(JSON.stringify(checks)).not.toContain("sk-");
});

test("leaves alone a run that waits for an OpenCode", async () => {
  await rig.cli(["install"]);
  const project = await rig.project();
  const atWork = gate();
  rig.script({ ...obedient, planner: [atWork] });
  const running = rig.cli(["run", "Fix the sum"], { cwd: project.dir });
  await atWork.reached();
  running.child.kill("SIGINT");
  const [runId] = /run-\w+/.exec((await running).stderr);
  const latestSeq = async () => (await callHub(rig, "journal_events", { id: runId })).latestSeq;
  const needs = async () => (await callHub(rig, "team_status", { runId })).attentionItems;
  await expect
    .poll(needs, { timeout: 30_000 })
    .toContainEqual(expect.objectContaining({ kind: "host_away" }));
  const before = await latestSeq();

  expect((await doctor(project.dir)).plugin.status).toBe("ok");

  expect(await latestSeq()).toBe(before);
});
