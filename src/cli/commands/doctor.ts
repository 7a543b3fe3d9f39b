import spawn from "cross-spawn";
import { readAddress } from "../../client/hub/address.ts";
import { messageOf } from "../../contract/errors.ts";
import { findHome } from "../../contract/home.ts";
import { inert } from "../../contract/inert.ts";
import { listed, oneLine, plural } from "../../contract/text.ts";
import { version } from "../../contract/version.ts";
import { type Context, hubOf } from "../context.ts";
import { describeChecks } from "../doctor/checks.ts";
import { checkCluster } from "../doctor/cluster.ts";
import { checkDisk } from "../doctor/disk.ts";
import { checkSettings, checkWorkflows } from "../doctor/files.ts";
import { type Finding, failed, ok, warning } from "../doctor/finding.ts";
import { checkPlugin } from "../doctor/plugin.ts";
import { checkSandbox } from "../doctor/sandbox.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { findProgram, type Program } from "../opencode/identify.ts";
import { wrapped } from "../terminal/layout.ts";
import { badge } from "../views/frame.ts";

const VERSION_TIMEOUT_MS = 30_000;

/** A probe that throws has failed, and its error says why. */
type Probe = (context: Context) => Finding | Promise<Finding>;

const tones = { ok: "good", warning: "warning", failed: "bad" } as const;

const probes = (program: Promise<Program>): Record<string, Probe> => ({
  async opencode() {
    const { version, executable } = await program;
    return ok(`${version} at ${executable}`);
  },

  git({ env }) {
    const options = { env, encoding: "utf8", timeout: VERSION_TIMEOUT_MS } as const;
    const { status, stdout, stderr, error } = spawn.sync("git", ["--version"], options);
    if (status === 0) return ok(stdout.trim());
    const reason = error?.message ?? stderr.trim();
    throw new Error(`\`git --version\` failed: ${reason}. Install git, or add its folder to PATH.`);
  },

  plugin: (context) =>
    program.then(
      (found) => checkPlugin(found, context),
      () => warning("Not checked, because that needs an OpenCode that works."),
    ),

  settings: checkSettings,

  workflows: checkWorkflows,

  checks: (context) =>
    describeChecks(context).catch((error: unknown) =>
      warning(`Not known: ${oneLine(messageOf(error), 200)}`),
    ),

  sandbox: checkSandbox,

  disk: checkDisk,

  async hub(context) {
    await hubOf(context).call("run_list", { limit: 0 });
    const home = findHome(context.env);
    const hub = readAddress(home);
    return ok(`${hub?.version} at ${hub?.url}, process ${hub?.pid}, with its data and logs in ${home.root}`);
  },
});

/** These run only if the hub answers. */
const probesOfHub: Record<string, Probe> = {
  async journals(context) {
    const { actors, faults } = await hubOf(context).call("journal_verify", {});
    if (faults.length === 0) return ok(`${actors} checked without an error.`);
    throw new Error(`Damaged: ${listed(faults.map(({ id }) => id))}. \`team-relay verify\` says how.`);
  },

  async runs(context) {
    const { runs, setAside, total } = await hubOf(context).call("run_list", { open: true });
    const storage = runs
      .flatMap(({ attentionItems }) => attentionItems)
      .find(({ kind }) => kind === "storage");
    if (storage) return failed(`${storage.reason} ${storage.advice}`);
    const waiting = runs
      .filter(({ attentionItems }) => attentionItems.length > 0)
      .map(({ runId }) => runId)
      .concat(setAside);
    if (waiting.length === 0) return ok(`${plural(total, "open run")}, and none needs attention.`);
    return warning(`In need of attention: ${listed(waiting)}. \`team-relay status <run>\` says why.`);
  },
};

export async function doctor(context: Context, { json }: { json?: boolean }): Promise<ExitCode> {
  const { out } = context;
  const checks = await examine(probes(findProgram(context.env)), context);
  if (checks.some(({ name, status }) => name === "hub" && status === "ok"))
    checks.push(...(await examine(probesOfHub, context)));
  if (context.env.TEAM_RELAY_CLUSTER) checks.push(...(await examine({ cluster: checkCluster }, context)));
  const healthy = checks.every(({ status }) => status !== "failed");

  if (json) out.json({ ok: healthy, version, checks });
  else {
    const canvas = { colors: out.colors, width: out.width(), now: 0 };
    const indent = " ".repeat("✓ workflows ".length);
    out.text(`Team Relay ${version} on ${process.platform}, Node ${process.versions.node}`);
    for (const { name, status, message } of checks) {
      const label = badge({ words: name.padEnd(indent.length - "✓ ".length), tone: tones[status] }, canvas);
      const [first = "", ...rest] = wrapped(inert(message), canvas.width, indent);
      out.view([label + first.trimStart(), ...rest]);
    }
  }
  return healthy ? exitCodes.ok : exitCodes.failed;
}

async function examine(
  chosen: Record<string, Probe>,
  context: Context,
): Promise<(Finding & { name: string })[]> {
  const findings = Object.entries(chosen).map(async ([name, probe]) => {
    try {
      return { name, ...(await probe(context)) };
    } catch (error) {
      return { name, status: "failed" as const, message: messageOf(error) };
    }
  });
  return Promise.all(findings);
}
