import { execFile } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { beforeAll } from "vitest";
import { startRegistry } from "./registry.ts";

const checkout = fileURLToPath(new URL("../..", import.meta.url));

export const sources = ["a tarball", "a git URL"] as const;

/** Packs the checkout as it stands. Gives the spec of each source, and the `env` with which to install it. */
export function useSources() {
  const packed = {
    specs: {} as Record<(typeof sources)[number] | "a folder", string>,
    env: {} as Record<string, string>,
  };

  beforeAll(async () => {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "team-relay-packed-")));
    const registry = await startRegistry(checkout);
    packed.env = {
      npm_config_registry: registry.url,
      npm_config_cache: join(root, "cache"),
      npm_config_audit: "false",
      npm_config_fund: "false",
      npm_config_update_notifier: "false",
    };
    const env = { ...packed.env, PATH: process.env.PATH, HOME: root, GIT_CONFIG_SYSTEM: devNull };
    const run = (cwd: string, program: string, ...args: string[]) =>
      promisify(execFile)(program, args, { cwd, env });

    const { stdout } = await run(root, "npm", "pack", "--silent", checkout);
    const tarball = join(root, stdout.trim());
    // The checkout's own repository would lack what is not committed yet.
    const repository = join(root, "package");
    await run(root, "tar", "-xzf", tarball);
    await run(repository, "git", "init", "--quiet", "--initial-branch=main");
    await run(repository, "git", "add", "--all");
    const author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    await run(repository, "git", ...author, "commit", "--quiet", "--message=Pack");
    // npm links a folder, as `npm link` does, so it must have its dependencies.
    packed.specs = {
      "a folder": checkout,
      "a tarball": `file:${tarball}`,
      "a git URL": `git+${pathToFileURL(repository)}`,
    };

    return async () => {
      await registry.stop();
      await rm(root, { recursive: true });
    };
  });
  return packed;
}
