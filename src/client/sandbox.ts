import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { promisify } from "node:util";
import which from "which";
import type { Environment } from "../contract/home.ts";
import { oneLine } from "../contract/text.ts";

/** The start of bubblewrap's command line, or why there is no sandbox and how to get one. */
export type SandboxProbe = { readonly command: readonly string[] } | { readonly advice: string };

const PROBE_TIMEOUT_MS = 30_000;

/** The whole system as the user has it. Root loses only what would let it undo a mount or look behind one. */
const baseOptions = [
  ...["--dev-bind", "/", "/"],
  ...["CAP_SYS_ADMIN", "CAP_SYS_PTRACE", "CAP_DAC_READ_SEARCH"].flatMap((name) => ["--cap-drop", name]),
];

const probes = new Map<string | undefined, Promise<SandboxProbe>>();

/** Tries the sandbox out, since a system can have bubblewrap and forbid its use. It does so once in a process. */
export function probeSandbox({ PATH }: Environment): Promise<SandboxProbe> {
  const probe = probes.get(PATH) ?? tryBubblewrap(PATH);
  probes.set(PATH, probe);
  return probe;
}

async function tryBubblewrap(path: string | undefined): Promise<SandboxProbe> {
  if (process.platform !== "linux")
    return { advice: "It needs Linux. Run OpenCode in a Linux container or virtual machine, or in WSL 2." };
  const program = await which("bwrap", { path, nothrow: true });
  if (!program)
    return {
      advice:
        "Install bubblewrap (`apt install bubblewrap`, `dnf install bubblewrap`), and restart OpenCode.",
    };
  try {
    const trial = [...baseOptions, "--tmpfs", tmpdir(), "--", "/bin/sh", "-c", ":"];
    await promisify(execFile)(program, trial, { cwd: "/", env: { PATH: path }, timeout: PROBE_TIMEOUT_MS });
    return { command: [program, ...baseOptions] };
  } catch (error) {
    const reason = oneLine((error as { stderr?: string }).stderr || "It gave no reason", 300).replace(
      /\.$/,
      "",
    );
    return {
      advice: `${program} does not work here: ${reason}. Allow it to create user namespaces (on Ubuntu, with the AppArmor profile bwrap-userns-restrict; in a container, in its security options), and restart OpenCode.`,
    };
  }
}
