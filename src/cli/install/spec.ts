import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve, win32 } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import manifest from "../../../package.json" with { type: "json" };

const ownDirectory = resolve(fileURLToPath(new URL("../../..", import.meta.url)));

/** A directory loads the same way whether it came from a registry, a tarball, a git URL or a clone. */
export const ownSpec: string = pathToFileURL(ownDirectory).href;

/**
 * What an entry names: this very installation, another copy of the package, a copy that is no longer on the
 * disk, a file in a copy, or some other plugin.
 */
export type Target = "this" | "copy" | "gone" | "file" | "other";

/** OpenCode 2 loads a folder or a package, and no single file. */
export function isLoadable(target: Target): boolean {
  return target === "this" || target === "copy";
}

const byName = new RegExp(`^(([^/]+@)?npm:)?${manifest.name}(@|$)`);
const entryFile = /[/\\]src[/\\](server\.js|plugin[/\\](server\.ts|tui\b.*))$/;
const byLocation = new RegExp(
  `[/\\\\:]${manifest.name}(\\.git|(-\\d[^/\\\\]*)?\\.(tgz|tar\\.gz))?[/\\\\]?(#.*)?$`,
);

/** `folder` holds the config, and is what a relative path starts from. */
export function targetOf(spec: string, folder: string): Target {
  if (byName.test(spec)) return "copy";
  const written = pathOf(spec);
  if (written === undefined) return !spec.startsWith("@") && byLocation.test(spec) ? "copy" : "other";

  const path = resolve(folder, written.replace(entryFile, ""));
  const name = packageNameAt(path);
  if (name === undefined && byLocation.test(path)) return existsSync(path) ? "copy" : "gone";
  if (name !== manifest.name) return "other";
  if (entryFile.test(written)) return "file";
  return realpathSync(path) === realpathSync(ownDirectory) ? "this" : "copy";
}

/** OpenCode 1 looks for its copy of a tarball or URL by the package's name, and so misses it if the spec has none. */
export function withName(spec: string): string {
  return /^(git\+|github:|https?:|file:(?!\/\/))/.test(spec) ? `${manifest.name}@${spec}` : spec;
}

function pathOf(spec: string): string | undefined {
  if (spec.startsWith(".") || win32.isAbsolute(spec)) return spec;
  const url = spec.replace(/^git\+/, "");
  if (!url.startsWith("file:")) return undefined;
  // npm also takes a plain path after the scheme: `file:../folder`.
  if (!url.startsWith("file:/")) return url.slice("file:".length);
  try {
    return fileURLToPath(url);
  } catch {
    return undefined;
  }
}

function packageNameAt(directory: string): unknown {
  try {
    return JSON.parse(readFileSync(join(directory, "package.json"), "utf8")).name;
  } catch {
    return undefined;
  }
}
