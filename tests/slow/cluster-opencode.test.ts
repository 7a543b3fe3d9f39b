import { join } from "node:path";
import { expect, test } from "vitest";
import { usePostgres } from "../rig/cluster/index.ts";
import { PASSWORD } from "../rig/cluster/postgres.ts";
import { eventually } from "../rig/eventually.ts";
import { fixSum, sampleFiles, shell, useRig } from "../rig/index.ts";
import { processesOf } from "../rig/processes.ts";

const postgres = usePostgres();
const rig = useRig({ config: { permission: { bash: { "touch *": "ask" } } } });

test("a worker does a run from /team --remote on the real OpenCode, and land brings it into the user's files", async () => {
  const env = { TEAM_RELAY_CLUSTER: await postgres().newDatabase() };
  const project = await rig.project({ files: sampleFiles });
  const remote = join(project.dir, "..", "remote.git");
  project.git("clone", "--quiet", "--bare", ".", remote);
  project.git("remote", "add", "origin", remote);
  rig.script({
    command: "OK",
    implementer: [shell("env"), fixSum, shell("touch unasked"), "[TEAM_DONE] It adds now."],
  });
  const cli = (...args) => rig.cli(args, { cwd: project.dir, env });

  // So the hub that talks to PostgreSQL is one that OpenCode started, on its own Bun.
  const session = await (await project.session()).on(await rig.secondOpenCode({ env }));
  await session.command("team", "--remote --workflow solo Fix the sum");
  const said = (await session.messages()).map(({ shown }) => shown).join("\n");
  expect(said).toContain("Submitted run-");
  const [runId] = /run-[0-9a-f]{12}/.exec(said);
  const worker = cli("worker", "--repo", remote);
  expect(await cli("resume", runId)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("rejected its permission"),
  });
  await cli("intervene", runId, "retry");
  expect(await cli("resume", runId)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("`npm test` passed"),
  });
  await eventually(
    async () => {
      const chat = (await session.messages()).map(({ shown }) => shown).join("\n");
      return /rejected its permission.*`npm test` passed/s.test(chat);
    },
    { what: "the run's block and its report in the chat" },
  );
  worker.child.kill();
  expect((await worker).code).toBe(0);

  const seen = JSON.stringify(rig.requests);
  expect(seen).toContain("TEAM_RELAY_PORT=");
  expect(seen).not.toContain(PASSWORD);
  expect(processesOf(rig.env, "worker")).toEqual([]);

  project.write("notes.txt", "The user's own.\n");
  const landed = await cli("land", runId);
  expect(landed, landed.stderr).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Confirmed in your directory"),
  });
  expect(project.git("status", "--porcelain")).toBe(" M sum.js\n?? notes.txt");
  expect(project.read("sum.js")).toContain("a + b");
});
