import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { temporaryFolder } from "../../rig/files.ts";

/** A home folder and a git project, `app`, that last for one test. Paths are relative to their parent. */
export function folders(files: Record<string, string | Uint8Array | object> = {}) {
  const root = temporaryFolder();
  const path = (name: string) => join(root, name);
  const write = (name: string, content: string | Uint8Array | object) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(path(name), isRaw ? content : JSON.stringify(content));
  };
  mkdirSync(path("app/.git"), { recursive: true });
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    env: { HOME: path("home"), XDG_CONFIG_HOME: path("config") },
    project: path("app"),
    path,
    write,
    read: (name: string) => readFileSync(path(name), "utf8"),
  };
}

/** The error that a call throws. */
export function refusal(call: () => unknown) {
  try {
    call();
  } catch (error) {
    return error as Error & { code: string };
  }
  throw new Error("The call was not refused.");
}
