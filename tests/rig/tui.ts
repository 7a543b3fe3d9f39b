import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Sandbox } from "../../src/cli/demo/sandbox.ts";
import { eventually } from "./eventually.ts";
import { kill } from "./processes.ts";

export const hasTmux = () => spawnSync("tmux", ["-V"]).status === 0;

/** Runs a command in a terminal, on a tmux server of its own. */
export function openTerminal({ root, env }: Sandbox, directory: string, command: string[]) {
  const socket = join(root, `tmux-${randomBytes(3).toString("hex")}`);
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], {
      env,
      encoding: "utf8",
      stdio: "pipe",
    });
  // tmux hands a command of one word to a shell, which would split a path with spaces.
  const size = ["-x", "160", "-y", "50"];
  const pid = Number(
    tmux("new-session", "-dP", "-F", "#{pane_pid}", ...size, "-c", directory, "env", ...command),
  );

  const screen = () => tmux("capture-pane", "-p");
  /** Takes tmux's key names: `Enter`, `Escape`, `Tab`, `C-c`. */
  const press = (...keys: string[]) => void tmux("send-keys", ...keys);
  const type = (text: string) => press("-l", "--", text);
  const waitFor = (wanted: string | RegExp) =>
    eventually(
      () => {
        const shown = screen();
        if (typeof wanted === "string" ? shown.includes(wanted) : wanted.test(shown)) return shown;
        throw new Error(`The screen shows:\n${shown}`);
      },
      { what: `${wanted} on the screen` },
    );

  return {
    pid,
    screen,
    press,
    type,
    waitFor,
    /** Types a line, and presses Enter once it shows. */
    async submit(line: string) {
      type(line);
      await waitFor(line.slice(0, 40));
      press("Enter");
    },
    async stop() {
      spawnSync("tmux", ["-S", socket, "kill-server"]);
      await kill(pid);
    },
  };
}
