import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve, win32 } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import manifest from "../../../package.json" with { type: "json" };

const ownDirectory = resolve(fileURLToPath(new URL("../../..", import.meta.url)));

/** A directory loads the same way whether it came from a registry, a tarball, a git URL or a clone. */
export const ownSpec: string = pathToFileURL(ownDirectory).href;

/**
 * What a `plugin` entry names: this very installation, another copy of the package, a copy that is no longer
 * on the disk, or some other plugin.
 */
export type Target = "this" | "copy" | "gone" | "other";

const byName = new RegExp(`^(([^/]+@)?npm:)?${manifest.name}(@|$)`);
const byLocation = new RegExp(
  `[/\\\\:]${manifest.name}(\\.git|(-\\d[^/\\\\]*)?\\.(tgz|tar\\.gz))?[/\\\\]?(#.*)?$`,
);

/** `folder` holds the config, and is what a relative path starts from. */
export function targetOf(spec: string, folder: string): Target {
  if (byName.test(spec)) return "copy";
  const path = packagePathOf(spec, folder);
  if (path === undefined) return !spec.startsWith("@") && byLocation.test(spec) ? "copy" : "other";

  const name = packageNameAt(path);
  if (name === undefined && byLocation.test(path)) return existsSync(path) ? "copy" : "gone";
  if (name !== manifest.name) return "other";
  return realpathSync(path) === realpathSync(ownDirectory) ? "this" : "copy";
}

/** OpenCode looks for its copy of a tarball or URL by the package's name, and so misses it if the spec has none. */
export function withName(spec: string): string {
  return /^(git\+|github:|https?:|file:(?!\/\/))/.test(spec) ? `${manifest.name}@${spec}` : spec;
}

function packagePathOf(spec: string, folder: string): string | undefined {
  const path = pathOf(spec);
  // A spec may name the entry file instead of the package.
  return path && resolve(folder, path.replace(/[/\\]src[/\\]plugin[/\\](server\.ts|tui\b.*)$/, ""));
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
