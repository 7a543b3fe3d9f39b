import { expect, test } from "vitest";
import { useRig } from "../rig/index.ts";

const rig = useRig({ plugin: false });

async function commandsIn(project) {
  await rig.restartOpenCode();
  return (await rig.request("GET", "/command", { directory: project.dir })).map(({ name }) => name);
}

test("OpenCode has /team after install, and not after uninstall", async () => {
  const project = await rig.project();
  expect(await rig.cli(["install"])).toMatchObject({ code: 0 });
  expect(await commandsIn(project)).toContain("team");
  expect(await rig.cli(["uninstall"])).toMatchObject({ code: 0 });
  expect(await commandsIn(project)).not.toContain("team");
});
