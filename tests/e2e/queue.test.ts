import { expect, test } from "vitest";
import { edit, gate, useRig, write } from "../rig/index.ts";
import { kill, processesOf } from "../rig/processes.ts";
import { handIn } from "../rig/team.ts";

const rig = useRig({ plugin: false });

test("`queue run` goes on after a kill -9 of it, its OpenCode and the hub, and each task builds on the last", async () => {
  const project = await rig.project({ settings: { checks: [], workflow: "solo" } });
  project.write("TODO.md", "# Today\n- [x] Write zero\n- [ ] Write one\n- [ ] Write two\n");
  const cli = (...args) => rig.cli(["queue", ...args], { cwd: project.dir });
  const second = gate(handIn);
  rig.script({ implementer: [write("count.txt", "one\n"), handIn, second] });

  const added = await cli("add", "--file", "TODO.md");
  expect(added.stdout, added.stderr).toMatch(/^Queued run-\w+: Write one\nQueued run-\w+: Write two\n$/);
  expect(rig.requests).toEqual([]);

  const killed = cli("run");
  await second.reached();
  for (const pid of [killed.child.pid, ...processesOf(rig.env, "--hostname")]) await kill(pid);
  await rig.killHub();
  rig.script({ implementer: [edit("count.txt", "one", "one, two"), handIn] });
  const { code, stdout, stderr } = await cli("run");

  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^The queue is done: 2 tasks \(landed: 2\)/m);
  expect(project.read("count.txt")).toBe("one, two\n");
  expect(rig.requests.filter(({ role }) => role === "other")).toEqual([]);
});
