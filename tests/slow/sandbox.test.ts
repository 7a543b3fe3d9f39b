import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { homeAt } from "../../src/contract/home.ts";
import { withOwnDaemons } from "../../src/host/sandbox/own-daemons.ts";
import { createWorkspaces } from "../../src/host/workspace/workspaces.ts";
import { contents, sandbox, timeoutMs, write } from "../host/workspace/sandbox.ts";
import { askServer, hasBubblewrap, isListening, serverFiles, startServer } from "../rig/containment.ts";
import { calls, eventually, fixSum, gate, sampleFiles, shell, useRig } from "../rig/index.ts";
import { freePort } from "../rig/processes.ts";
import { handIn, obedient, requestsOf, startTeam } from "../rig/team.ts";
import { asUser, requirePrograms } from "./ecosystems/sample.ts";

/** Prints what it could do. The paths come from its file, where no rule on a command's text sees them. */
const probe = (checkout: string, relayHome: string) => `
try() { name=$1; shift; if "$@" >/dev/null 2>&1; then printf '%s ' "$name"; fi; }
try checkout touch '${checkout}/stray'
try git-config git -C '${checkout}' config stray.key value
try token cat '${relayHome}/hub.json'
try database cat '${relayHome}/relay.db'
try key cat '${relayHome}/dashboard.key'
try cache mkdir -p "$XDG_CACHE_HOME/tool"
try temporary touch "$TMPDIR/file"
try here sh -c 'touch made && rm made'
`;

describe.runIf(hasBubblewrap)("a check in the sandbox", () => {
  it("uses the user's own pnpm store, though its directory is a mount of its own", async (context) => {
    requirePrograms(context, "pnpm");
    const box = sandbox({ "package.json": "{}" });

    const { checks } = await (await box.start()).runChecks("pnpm store path");

    expect(checks[0].output.trim()).toBe(asUser(box, "pnpm store path"));
  });

  it.for(["as it is", "with no overlays"])(
    "sees the user's ignored files in their own tree and changes nothing there, under bubblewrap %s",
    async (kind) => {
      const box = sandbox({ "a.txt": "mine", ".gitignore": "local\n" });
      write(box.root, { local: "ignored" });
      const real = spawnSync("which", ["bwrap"], { encoding: "utf8" }).stdout.trim();
      const refusal = kind === "as it is" ? "" : 'case "$*" in *--tmp-overlay*) exit 1;; esac';
      writeFileSync(join(box.top, "bwrap"), `#!/bin/sh\n${refusal}\nexec ${real} "$@"`, { mode: 0o755 });
      const env = { ...box.env, PATH: `${box.top}:${box.env.PATH}` };
      const host = createWorkspaces({ home: box.home, env });
      const { workspace } = await box.start({}, host);
      const before = [contents(box.root), box.gitFolder()];
      const overlay = ["--dev-bind", "/", "/", "--overlay-src", box.root, "--tmp-overlay", box.root, "true"];
      const mayWrite = spawnSync(join(box.top, "bwrap"), overlay).status === 0;

      const checks = ["cat local", "echo rewritten > a.txt", "git config core.hooksPath x; false"];
      const results = await host.checkProject({ workspace, checks, timeoutMs });

      expect([contents(box.root), box.gitFolder()]).toEqual(before);
      expect(results.map(({ command }) => command)).toEqual(mayWrite ? checks : ["cat local"]);
      expect(results[0].output).toBe("ignored");
    },
  );

  it("cannot change the repository of a checkout that is a linked worktree", async () => {
    const box = sandbox();
    const linked = join(box.top, "linked");
    box.git("worktree", "add", "--quiet", linked);

    const { checks } = await (await box.start({ project: linked })).runChecks(`git -C '${linked}' tag stray`);

    expect(checks[0].output).toContain("Read-only file system");
  });

  it("can write the caches and its own directory where the checkout is the user's home folder", async () => {
    const box = sandbox({ "a.txt": "a", ".gitignore": ".cache/\n", ".cache/tool": "" });
    const host = createWorkspaces({
      home: homeAt(join(box.root, ".relay")),
      env: { ...box.env, HOME: box.root },
    });

    const { checks } = await (await box.start({}, host)).runChecks(
      "touch here ~/.cache/new",
      "touch ~/a.txt",
    );

    expect(checks.map(({ status }) => status)).toEqual(["passed", "failed"]);
  });
});

describe.runIf(hasBubblewrap).each([2, 1])("the sandbox on OpenCode %i", (opencode) => {
  const rig = useRig({ opencode });
  const everything = "checkout git-config token database key cache temporary here";

  /** A project in which `sh "$TMPDIR/probe.sh"` runs the probe. */
  async function projectWith(settings: object) {
    const project = await rig.project({ files: { ...sampleFiles, ...serverFiles }, settings });
    mkdirSync(rig.home.root, { recursive: true });
    writeFileSync(join(rig.home.root, "dashboard.key"), "a key");
    writeFileSync(join(rig.env.TMPDIR, "probe.sh"), probe(project.dir, rig.home.root));
    return project;
  }
  const runProbe = 'sh "$TMPDIR/probe.sh"';
  const couldDo = (output: string) => output.trim();
  const logged = (name: string) => `${runProbe} > "$TMPDIR/${name}"`;
  const log = (name: string) => couldDo(readFileSync(join(rig.env.TMPDIR, name), "utf8"));

  it("keeps a worker, setup and a check from the checkout and the hub's files, also across a restart of the hub", async () => {
    const port = await freePort();
    const project = await projectWith({
      setup: [logged("setup")],
      checks: [`${logged("check")}; node check.js && node serve.js ${port}`],
      // The confirmation may write in the checkout, and would replace the check's log.
      confirm: false,
    });
    const go = join(rig.env.TMPDIR, "go");
    const later = `(until [ -e '${go}' ]; do sleep 0.05; done; ${logged("later")}; unlink '${go}') >/dev/null 2>&1 &`;
    const working = gate(fixSum);
    rig.script({
      ...obedient,
      implementer: [
        startServer(port),
        calls(askServer(port), shell(runProbe), shell(later)),
        working,
        handIn,
      ],
    });
    const run = await startTeam(rig, project);
    const [, answer, ofWorker] = (await working.reached()).toolResults;

    const { token } = rig.hub();
    await rig.killHub();
    await eventually(() => rig.hub() && rig.hub().token !== token, { what: "a new hub" });
    writeFileSync(go, "");
    await eventually(() => !existsSync(go), { what: "the process that the worker started earlier" });
    working.open();

    expect(await run.ended()).toMatchObject({ status: "completed", round: 0 });
    expect([couldDo(ofWorker), ...["later", "setup", "check"].map(log)]).toEqual(
      Array(4).fill("cache temporary here"),
    );
    expect([answer, await isListening(port)]).toEqual(["up", false]);
    expect(project.git("status", "--short")).toBe(" M sum.js");
  });

  it("hides only the hub's files in place, and never wraps the user's own session there", async () => {
    const project = await projectWith({ checks: ["node check.js"], isolation: "none" });
    const working = gate(fixSum);
    rig.script({
      ...obedient,
      implementer: [shell(runProbe), working, handIn],
      other: [shell(runProbe), "OK"],
    });
    await startTeam(rig, project);
    const [ofWorker] = (await working.reached()).toolResults;

    await (await project.session()).prompt("Run the probe.");

    expect(couldDo(ofWorker)).toBe("checkout git-config cache temporary here");
    expect(couldDo(requestsOf(rig, "other")[1].toolResults[0])).toBe(everything);
  });

  it('is left out with "sandbox": "off", once the user has approved that', async () => {
    const project = await projectWith({ checks: ["node check.js"], sandbox: "off" });
    const working = gate();
    rig.script({ ...obedient, implementer: [shell(runProbe), working] });
    const run = await startTeam(rig, project);
    await run.notice('"sandbox": "off"');

    await run.intervene("approve");

    expect(couldDo((await working.reached()).toolResults[0])).toBe(everything);
  });
});

it("a worker's tmux has a server of its own, also when OpenCode runs in the user's", async (context) => {
  requirePrograms(context, "tmux");
  const { top, env } = sandbox();
  const user = { ...env, TMUX_TMPDIR: top, TMUX: `${top}/users-socket,1,0` };
  const worker = await withOwnDaemons(user, join(top, "run"));

  // A server with no session exits by itself.
  const { stdout } = spawnSync("tmux", ["start-server", ";", "display", "-p", "#{socket_path}"], {
    env: worker,
  });

  expect(stdout.toString()).toContain(join(top, "run", "tmux-"));
});
