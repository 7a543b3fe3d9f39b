import { delimiter } from "node:path";
import { describe, expect, it } from "vitest";
import { useRig } from "../rig/index.ts";
import { olderOpenCodes } from "../rig/older-opencodes.ts";
import { obedient, startTeam } from "../rig/team.ts";

const { oldest, tooOld } = olderOpenCodes;
/** Without the part of the sandbox's config that is for OpenCode 2, which an old one refuses. */
const rigOn = ({ bin }) =>
  useRig({ opencode: 1, env: { OPENCODE_CONFIG: undefined, PATH: [bin, process.env.PATH].join(delimiter) } });

describe(`OpenCode ${oldest.version}, the oldest that works,`, () => {
  const rig = rigOn(oldest);

  it("runs a team, whose task is text", async () => {
    const project = await rig.project({ settings: { checks: ["node check.js"] } });
    rig.script(obedient);

    const run = await startTeam(rig, project, { task: `In \`todo!\` touch ${project.dir}/nothing \`else\`` });

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(project.git("status", "--short")).toBe(" M sum.js");
    expect(await rig.request("GET", "/global/health")).toMatchObject({ version: oldest.version });
  });
});

describe(`on OpenCode ${tooOld.version}, which is too old,`, () => {
  const rig = rigOn(tooOld);
  const why = new RegExp(`${tooOld.version}.*OpenCode 2 .*${oldest.version} or later`, "s");

  it("chats work, no hub starts, and /team says why it is off", async () => {
    const project = await rig.project();
    const session = await project.session();
    rig.script({ other: "Hello to you." });

    expect((await session.prompt("Hello.")).text).toBe("Hello to you.");
    await session.command("team", `!\`touch ${project.dir}/made.txt\``, { wait: false });

    expect(rig.requests.at(-1).text).toMatch(why);
    expect(rig.requests.flatMap(({ tools }) => tools).filter((tool) => tool.startsWith("relay_"))).toEqual(
      [],
    );
    expect([rig.hub(), project.exists("made.txt")]).toEqual([undefined, false]);
  });

  it("the TUI says so too", async () => {
    const tui = await rig.tui(await rig.project());

    await tui.submit("/team fix the failing test");

    expect(await tui.waitFor("Team Relay is off, because")).toContain(tooOld.version);
  });

  it.each([["doctor"], ["install"], ["run", "fix it"]])(
    "`team-relay %s` names the versions that work",
    async (...args) => {
      const { stdout, stderr } = await rig.cli(args, { cwd: (await rig.project()).dir });

      expect(`${stdout}${stderr}`.replace(/\s+/g, " ")).toMatch(why);
    },
  );
});
