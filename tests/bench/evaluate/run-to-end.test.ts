import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { runToEnd } from "../../../bench/evaluate/run-to-end.ts";
import { probeSandbox } from "../../../src/client/sandbox.ts";
import { temporaryFolder } from "../../rig/files.ts";

const { command: sandbox } = await probeSandbox(process.env);

test.runIf(sandbox)(
  "an attempt in the sandbox ends when it is interrupted, with all that it started",
  async () => {
    const [cwd, interruption] = [temporaryFolder(), new AbortController()];
    const evaluation = { env: process.env, options: { attemptMs: 600_000 }, signal: interruption.signal };

    // It settles only when no process holds its output open.
    const attempt = runToEnd(evaluation, ["sh", "-c", "setsid sleep 600 & touch begun; wait"], {
      cwd,
      sandbox,
    });
    await vi.waitUntil(() => existsSync(join(cwd, "begun")), { timeout: 60_000 });
    interruption.abort();

    await expect(attempt).rejects.toThrow("aborted");
  },
);
