import { readdirSync, readFileSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { projectFolders } from "../../../client/settings/files.ts";
import type { Environment } from "../../../contract/home.ts";
import { dependencyFolders } from "../../workspace/extras.ts";
import { Git } from "../../workspace/git.ts";

/** How deep a folder outside git is searched. */
const MAX_DEPTH = 5;

/** A folder of a project with the files that a worktree would have: what git ignores does not count. */
export class Folder {
  readonly root: string;
  /** Relative to the root, with forward slashes. The root's is empty. */
  readonly path: string;
  /** All files in it and below it, relative to it. */
  readonly files: readonly string[];
  readonly #all: readonly string[];

  private constructor(root: string, path: string, all: readonly string[]) {
    this.root = root;
    this.path = path;
    this.#all = all;
    this.files = path
      ? all.flatMap((file) => (file.startsWith(`${path}/`) ? file.slice(path.length + 1) : []))
      : all;
  }

  static async read(project: string, env: Environment): Promise<Folder> {
    const root = projectFolders(project).at(-1) ?? project;
    const files = await Git.in(root, env)
      .list(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
      .catch(() => walk(root, "", MAX_DEPTH));
    const own = files.filter((file) => !/(^|\/)node_modules\//.test(file));
    return new Folder(root, relative(root, project).replaceAll(sep, "/"), own);
  }

  get absolute(): string {
    return join(this.root, this.path);
  }

  /** The folder at that path from this one. */
  at(path: string): Folder {
    return new Folder(this.root, posix.join("/", this.path, path).slice(1).replace(/\/$/, ""), this.#all);
  }

  /** This folder, then each above it as far as the root. */
  upToRoot(): Folder[] {
    return this.path ? [this, ...this.at("..").upToRoot()] : [this];
  }

  /** The files that have one of these paths, or match one of these patterns. */
  find(...wanted: readonly (string | RegExp)[]): string[] {
    return wanted.flatMap((each) =>
      this.files.filter((file) => (typeof each === "string" ? file === each : each.test(file))),
    );
  }

  has(...wanted: readonly (string | RegExp)[]): boolean {
    return this.find(...wanted).length > 0;
  }

  /** Empty for a file that is missing or cannot be read. */
  text(name: string | undefined): string {
    try {
      return name ? readFileSync(join(this.absolute, name), "utf8").replace(/^\uFEFF/, "") : "";
    } catch {
      return "";
    }
  }

  /** A broken manifest is as good as none. Fixing it may be the task. */
  json(name: string): unknown {
    try {
      return JSON.parse(this.text(name));
    } catch {
      return undefined;
    }
  }
}

function walk(root: string, below: string, depth: number): string[] {
  let entries: { name: string; isDirectory(): boolean }[];
  try {
    entries = readdirSync(join(root, below), { withFileTypes: true });
  } catch {
    return [];
  }
  return entries.flatMap((entry) => {
    if (!entry.isDirectory()) return below + entry.name;
    const isSearched = depth > 0 && !entry.name.startsWith(".") && !dependencyFolders.has(entry.name);
    return isSearched ? walk(root, `${below}${entry.name}/`, depth - 1) : [];
  });
}
